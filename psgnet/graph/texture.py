"""Quadratic texture rendering (QTR): each node paints its own pixels with a quadratic in position.

Positions are (down, across), from -1 to 1 between the frame's edges, so a graph renders at any size.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled

Floats = NDArray[np.float32]
Labels = NDArray[np.int32]

# What is painted. RGB is from 0 to 1, delta is RGB less the frame before, and depth is the log of metres.
CHANNELS = {"rgb": slice(0, 3), "delta": slice(3, 6), "depth": slice(6, 7), "normals": slice(7, 10)}
CHANNEL_COUNT = 10
TERM_COUNT = 6  # 1, u, v, u^2, uv, v^2


def pixel_positions(height: int, width: int) -> Floats:
    """The centre of each pixel, [H, W, 2]."""
    down, across = ((2 * np.arange(side, dtype=np.float32) + 1) / side - 1 for side in (height, width))
    return np.stack(np.broadcast_arrays(down[:, None], across), axis=-1)


@compiled
def paint(texture: Floats, centroid: Floats, spread: Floats, owners: Labels, positions: Floats) -> Floats:
    """Values [P, C] at `positions` [P, 2], each from the node that `owners` [P] names.

    `texture` is [N, C, 6]. Its terms are in (u, v): the offset from `centroid` [N, 2] in units of `spread` [N, 2].
    """
    painted = np.empty((len(owners), texture.shape[1]), texture.dtype)
    for pixel, node in enumerate(owners):
        terms = _terms(centroid, spread, node, positions, pixel)
        for channel in range(texture.shape[1]):
            value = np.float32(0)
            for term in range(TERM_COUNT):
                value += texture[node, channel, term] * terms[term]
            painted[pixel, channel] = value
    return painted


@compiled
def paint_gradient(by_pixel: Floats, centroid: Floats, spread: Floats, owners: Labels, positions: Floats) -> Floats:
    """From the gradient of what `paint` gave, [P, C], to that of its `texture`."""
    by_term = np.zeros((len(centroid), by_pixel.shape[1], TERM_COUNT), by_pixel.dtype)
    for pixel, node in enumerate(owners):
        terms = _terms(centroid, spread, node, positions, pixel)
        for channel, term in np.ndindex(by_pixel.shape[1], TERM_COUNT):
            by_term[node, channel, term] += by_pixel[pixel, channel] * terms[term]
    return by_term


@compiled
def _terms(centroid: Floats, spread: Floats, node: int, positions: Floats, pixel: int) -> tuple[Any, ...]:
    u = (positions[pixel, 0] - centroid[node, 0]) / spread[node, 0]
    v = (positions[pixel, 1] - centroid[node, 1]) / spread[node, 1]
    return np.float32(1), u, v, u * u, u * v, v * v
