"""Scores of a rendering against the frame that it was parsed from."""

import numpy as np

from psgnet.data.clip import Frame
from psgnet.graph.rendering import Rendering


def score_rendering(rendering: Rendering, frame: Frame, previous: Frame | None) -> dict[str, float]:
    """Whichever of these both sides have. The delta's errors are root mean squares, on a scale of 0 to 1."""
    rgb = frame.rgb.astype(np.float32)
    error = max(float(np.mean((rendering.rgb - rgb) ** 2)), 1 / 12)  # no less than that of rounding to 8 bits
    scores = {"psnr": 10 * np.log10(255**2 / error)}
    if rendering.depth is not None and frame.depth is not None and (known := frame.depth > 0).any():
        scores["depth_error"] = np.mean(np.abs(rendering.depth[known] / frame.depth[known] - 1))
    if rendering.normals is not None and frame.normals is not None and frame.normals.any():
        cosine = (rendering.normals * frame.normals).sum(-1)[frame.normals.any(-1)]
        scores["normal_error_degrees"] = np.degrees(np.arccos(cosine.clip(-1, 1))).mean()
    if previous is not None:
        delta = (rgb - previous.rgb) / 255
        scores["delta_error"] = np.sqrt(np.mean((rendering.delta - delta) ** 2))
        scores["delta_error_of_zero"] = np.sqrt(np.mean(delta**2))
    return scores
