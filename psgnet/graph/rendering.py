"""Paint by numbers: pictures from a level's table alone. The renderers have no parameters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from psgnet.graph.level import Level, ObjectLevel
from psgnet.graph.shape import claims
from psgnet.graph.texture import paint, pixel_positions

Floats = NDArray[np.float32]

BLOCK = 1 << 15  # pixels times nodes, handled at once


@dataclass(frozen=True)
class Rendering:
    """Each has the leading axes of the masks: [H, W] or [T, H, W]."""

    rgb: NDArray[np.uint8]  # [..., 3]
    delta: Floats  # [..., 3], RGB less that of the frame before, from -1 to 1
    depth: Floats | None  # [...], planar, in metres; None if the model was trained without depth
    normals: Floats | None  # [..., 3], unit; None if the model was trained without them


def render_textures(level: Level, owners: NDArray[np.int32]) -> Rendering:
    """Paint each pixel with the quadratics of the node that `owners` [..., H, W] names."""
    positions = pixel_positions(*owners.shape[-2:]).reshape(-1, 2)
    centroid, spread = map(np.ascontiguousarray, (level.centroid, level.spread))

    def painted(texture: Floats, finish: Callable[[Floats], NDArray[Any]], kind: type = np.float32) -> NDArray[Any]:
        """A frame at a time, so that nothing but the result is as large as a clip."""
        texture, frames = np.ascontiguousarray(texture), owners.reshape(-1, len(positions))
        pictures: NDArray[Any] = np.empty((*frames.shape, texture.shape[1]), kind)
        for picture, nodes in zip(pictures, frames, strict=True):
            picture[:] = finish(paint(texture, centroid, spread, nodes, positions))
        return pictures.reshape(*owners.shape, -1)

    return Rendering(
        rgb=painted(level.rgb, lambda rgb: np.rint(255 * rgb.clip(0, 1)), np.uint8),
        delta=painted(level.delta, lambda delta: delta.clip(-1, 1)),
        depth=None if level.log_depth is None else painted(level.log_depth, np.exp)[..., 0],
        normals=None if level.normals is None else painted(level.normals, _unit),
    )


def _unit(vectors: Floats) -> Floats:
    return vectors / np.sqrt(np.einsum("pc,pc->p", vectors, vectors)).clip(1e-6)[:, None]


def render_shapes(objects: ObjectLevel, size: tuple[int, ...]) -> NDArray[np.int32]:
    """The row that shows at each pixel of `size`, [H, W] or [T, H, W], going by the nodes' silhouettes."""
    positions = torch.from_numpy(pixel_positions(size[-2], size[-1])).flatten(0, 1)
    log_depth = np.zeros(len(objects), np.float32) if objects.log_depth is None else objects.log_depth[:, 0, 0]
    columns = objects.shape, objects.centroid, objects.spread, log_depth, objects.background
    owners = []
    for frame in np.unique(objects.frame):
        rows = np.flatnonzero(objects.frame == frame)
        shape, centroid, spread, depth, background = (torch.from_numpy(column[rows]) for column in columns)
        for block in positions.split(BLOCK // len(rows) + 1):
            owners.append(rows[claims(shape, centroid, spread, depth, background, block).numpy().argmax(0)])
    return np.concatenate(owners).astype(np.int32).reshape(size)
