"""Frames as a clip folder, with depth in millimetres."""

import json
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.export.masks import write_mask
from psgnet.graph.pictures import normals_picture


def write_frame(clip: Path, frame: Frame, camera: Camera, ids: NDArray[np.int32] | None = None) -> None:
    passes: dict[str, NDArray[np.unsignedinteger]] = {"rgb": frame.rgb}
    if frame.depth is not None:
        passes["depth"] = np.rint(1000 * frame.depth).clip(0, 65535).astype(np.uint16)
    if frame.normals is not None:
        passes["normals"] = normals_picture(frame.normals)
    for name, pixels in passes.items():
        (clip / name).mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(clip / name / f"{frame.name}.png", compress_level=1)
    if ids is not None:
        write_mask(ids, clip / "masks" / f"{frame.name}.png")
    (clip / "camera.json").write_text(
        json.dumps({"fov_y_degrees": camera.fov_y_degrees, "depth_units_per_metre": 1000})
    )
