"""Paint by numbers: pictures from a level's table alone. The renderers have no parameters."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from psgnet.graph.level import Level, ObjectLevel
from psgnet.graph.shape import claims
from psgnet.graph.texture import paint, pixel_positions

Floats = NDArray[np.float32]

BLOCK = 1 << 16  # pixels handled at once


@dataclass(frozen=True)
class Rendering:
    """Each has the leading axes of the masks: [H, W] or [T, H, W]."""

    rgb: NDArray[np.uint8]  # [..., 3]
    delta: Floats  # [..., 3], RGB less that of the frame before, from -1 to 1
    depth: Floats | None  # [...], planar, in metres; None if the model was trained without depth
    normals: Floats | None  # [..., 3], unit; None if the model was trained without them


def render_textures(level: Level, owners: NDArray[np.integer]) -> Rendering:
    """Paint each pixel with the quadratics of the node that `owners` [..., H, W] names."""
    depth = normals = None
    if level.log_depth is not None:
        depth = np.exp(_paint(level, level.log_depth, owners)[..., 0])
    if level.normals is not None:
        normals = _paint(level, level.normals, owners)
        normals /= np.linalg.norm(normals, axis=-1, keepdims=True).clip(1e-6)
    rgb = np.rint(255 * _paint(level, level.rgb, owners).clip(0, 1)).astype(np.uint8)
    return Rendering(rgb, _paint(level, level.delta, owners).clip(-1, 1), depth, normals)


def _paint(level: Level, texture: Floats, owners: NDArray[np.integer]) -> Floats:
    positions = pixel_positions(*owners.shape[-2:]).flatten(0, 1)
    coefficients, centroid, spread = map(torch.from_numpy, (texture, level.centroid, level.spread))
    frames = torch.from_numpy(owners.reshape(-1, len(positions)))
    painted = torch.empty(*frames.shape, texture.shape[1])
    for frame, nodes in enumerate(frames):
        for start in range(0, len(positions), BLOCK):
            block = slice(start, start + BLOCK)
            painted[frame, block] = paint(coefficients, centroid, spread, nodes[block], positions[block])
    return painted.numpy().reshape(*owners.shape, -1)


def render_shapes(objects: ObjectLevel, size: tuple[int, ...]) -> NDArray[np.int32]:
    """The row that shows at each pixel of `size`, [H, W] or [T, H, W], going by the nodes' silhouettes."""
    positions = pixel_positions(size[-2], size[-1]).flatten(0, 1)
    log_depth = np.zeros(len(objects), np.float32) if objects.log_depth is None else objects.log_depth[:, 0, 0]
    columns = objects.shape, objects.centroid, objects.spread, log_depth, objects.background
    owners = []
    for frame in np.unique(objects.frame):
        rows = np.flatnonzero(objects.frame == frame)
        shape, centroid, spread, depth, background = (torch.from_numpy(column[rows]) for column in columns)
        for block in positions.split(BLOCK // len(rows) + 1):
            owners.append(rows[claims(shape, centroid, spread, depth, background, block).argmax(0).numpy()])
    return np.concatenate(owners).astype(np.int32).reshape(size)
