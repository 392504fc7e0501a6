"""Edges between cells, and between the segments that cells form."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled
from psgnet.model.grid import CELL_OFFSETS, DIRECTIONS, RINGS, Floats, Indices


@lru_cache(maxsize=8)
def offset_pairs(shape: tuple[int, ...], offsets: tuple[tuple[int, int], ...]) -> tuple[Indices, Indices]:
    """Every pair of cells [E, 2] that one of the offsets joins in frames of `shape`, and which offset [E] that is."""
    targets = np.indices(shape[1:]).reshape(2, -1).T[:, None] + np.array(offsets)
    cells, which = np.nonzero(((targets >= 0) & (targets < shape[1:])).all(-1))
    pairs = np.stack([cells, targets[cells, which] @ (shape[2], 1)], axis=1)
    return np.concatenate([pairs + frame * len(targets) for frame in range(shape[0])]), np.tile(which, shape[0])


@compiled
def pool_links(labels: Indices, links: Floats, rings: int) -> tuple[Indices, Floats]:
    """Gather the links of the nearest `rings` rings that run between the segments of `labels` [B, h, w].

    Gives the pairs of segments [E, 2], lower id first, and for each pair and ring the links' count and sum [E, 2, 4].
    """
    frames, height, width = labels.shape
    capacity = labels.size * rings * len(DIRECTIONS)
    pairs, totals = np.empty((capacity, 2), np.int64), np.empty((capacity, 2, len(RINGS)), np.float32)
    first_pair, next_pair = np.full(labels.max() + 1, -1), np.empty(capacity, np.int64)  # a chain for each segment
    crossing_links, ends = np.empty(len(CELL_OFFSETS) + 1, np.uint64), np.empty(len(CELL_OFFSETS) + 1, np.int64)
    count = 0
    for frame, y, x in np.ndindex(frames, height, width):
        here, crossings = labels[frame, y, x], 0
        for link in range(rings * len(DIRECTIONS)):  # without branching, since half of the guesses would be wrong
            v, u = y + CELL_OFFSETS[link, 0], x + CELL_OFFSETS[link, 1]
            there = labels[frame, v, u] if v < height and 0 <= u < width else here  # no offset points up
            crossing_links[crossings], ends[crossings] = link, there
            crossings += there != here
        for slot in range(crossings):
            low, high = min(here, ends[slot]), max(here, ends[slot])
            ring = crossing_links[slot] // np.uint64(len(DIRECTIONS))  # unsigned, or numba checks for a negative index
            pair = first_pair[high]
            while pair >= 0 and pairs[pair, 0] != low:
                pair = next_pair[pair]
            if pair < 0:
                pair, count = count, count + 1
                pairs[pair, 0], pairs[pair, 1], totals[pair] = low, high, 0
                next_pair[pair], first_pair[high] = first_pair[high], pair
            totals[pair, 0, ring] += 1
            totals[pair, 1, ring] += links[frame, y, x, crossing_links[slot]]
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
