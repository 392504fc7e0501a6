"""The grid that grouping starts from, and the links that the network predicts on it.

A cell stands for one pixel of the working image: every second one, from the top left. A link is the chance
that a cell lies on the same object as the pixel at a fixed offset from it.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from psgnet.jit import compiled

Indices = NDArray[np.int64]

STRIDE = 2  # pixels a cell
DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
RINGS = (1, 3, 7, 14)  # cells
CELL_OFFSETS = np.concatenate([ring * DIRECTIONS for ring in RINGS])  # [16, 2], in cells
PIXEL_OFFSETS = np.concatenate([DIRECTIONS, -DIRECTIONS])  # [8, 2], in pixels: a cell's own neighbours
LINK_OFFSETS = np.concatenate([STRIDE * CELL_OFFSETS, PIXEL_OFFSETS])  # [24, 2], in pixels


@dataclass(frozen=True)
class Grid:
    """What the network reads off one frame, at each of its h x w cells."""

    texture: Tensor  # [h, w, 10], the channels that the renderer paints
    backdrop: Tensor  # [h, w], logit of being floor, wall or the like
    features: Tensor  # [h, w, F], learned
    first_pass: Tensor  # [h, w, C], the ConvRNN's state after one pass
    link_logits: Tensor  # [h, w, 24], in the order of LINK_OFFSETS

    @property
    def shape(self) -> tuple[int, int]:
        return self.backdrop.shape[0], self.backdrop.shape[1]

    @cached_property
    def links(self) -> NDArray[np.float32]:
        return to_numpy(self.link_logits.detach().sigmoid().contiguous())


def to_numpy(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().cpu().numpy()


@lru_cache(maxsize=16)
def offset_pairs(shape: tuple[int, int], offsets: tuple[tuple[int, int], ...]) -> tuple[Indices, Indices]:
    """Every pair of cells [E, 2] that one of the offsets joins, and which offset [E] that is."""
    targets = np.indices(shape).reshape(2, -1).T[:, None] + np.array(offsets)
    cells, which = np.nonzero(((targets >= 0) & (targets < shape)).all(-1))
    return np.stack([cells, targets[cells, which] @ (shape[1], 1)], axis=1), which


@compiled
def pool_links(labels: Indices, links: NDArray[np.float32], rings: int) -> tuple[Indices, NDArray[np.float32]]:
    """Gather the links of the nearest `rings` rings that run between the segments of `labels` [h, w].

    Gives the pairs of segments [E, 2], lower id first, and for each pair and ring the links' count and sum [E, 2, 4].
    """
    height, width = labels.shape
    most = labels.size * rings * len(DIRECTIONS)
    pairs, totals = np.empty((most, 2), np.int64), np.empty((most, 2, len(RINGS)), np.float32)
    latest, earlier = np.full(labels.max() + 1, -1), np.empty(most, np.int64)  # each segment's pairs, as a chain
    count = 0
    for y in range(height):
        for x in range(width):
            for link in range(rings * len(DIRECTIONS)):
                v, u = y + CELL_OFFSETS[link, 0], x + CELL_OFFSETS[link, 1]
                if v >= height or u < 0 or u >= width or labels[y, x] == labels[v, u]:
                    continue
                low, high = min(labels[y, x], labels[v, u]), max(labels[y, x], labels[v, u])
                pair = latest[high]
                while pair >= 0 and pairs[pair, 0] != low:
                    pair = earlier[pair]
                if pair < 0:
                    pair, count = count, count + 1
                    pairs[pair, 0], pairs[pair, 1], totals[pair] = low, high, 0
                    earlier[pair], latest[high] = latest[high], pair
                totals[pair, 0, link // len(DIRECTIONS)] += 1
                totals[pair, 1, link // len(DIRECTIONS)] += links[y, x, link]
    return pairs[:count].copy(), totals[:count].copy()


@compiled
def squared_distances(features: NDArray[np.float32], edges: Indices) -> NDArray[np.float32]:
    """Between the rows of `features` [N, C] at the two ends of each edge."""
    distances = np.empty(len(edges), np.float32)
    for edge in range(len(edges)):
        total = np.float32(0)
        for channel in range(features.shape[1]):
            total += (features[edges[edge, 0], channel] - features[edges[edge, 1], channel]) ** 2
        distances[edge] = total
    return distances
