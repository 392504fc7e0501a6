"""The grid that grouping starts from, and the links that the network predicts on it.

A cell stands for one pixel of the working image: every second one, from the top left. A link is the chance
that a cell lies on the same object as the pixel at a fixed offset from it.
"""

from dataclasses import dataclass, fields
from functools import cached_property, lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from psgnet.graph.texture import pixel_positions
from psgnet.jit import compiled

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]

STRIDE = 2  # pixels a cell
DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
RINGS = (1, 3, 7, 14)  # cells
CELL_OFFSETS = np.concatenate([ring * DIRECTIONS for ring in RINGS])  # [16, 2], in cells
PIXEL_OFFSETS = np.concatenate([DIRECTIONS, -DIRECTIONS])  # [8, 2], in pixels: a cell's own neighbours
LINK_OFFSETS = np.concatenate([STRIDE * CELL_OFFSETS, PIXEL_OFFSETS])  # [24, 2], in pixels


@dataclass(frozen=True)
class Grid:
    """What the network reads off B frames, at each of their h x w cells."""

    texture: Tensor  # [B, h, w, 10], the channels that the renderer paints
    backdrop: Tensor  # [B, h, w], logit of being floor, wall or the like
    features: Tensor  # [B, h, w, F], learned
    first_pass: Tensor  # [B, h, w, C], the ConvRNN's state after one pass
    link_logits: Tensor  # [B, h, w, 24], in the order of LINK_OFFSETS

    def __getitem__(self, frames: slice) -> "Grid":
        return Grid(*(getattr(self, field.name)[frames] for field in fields(self)))

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.backdrop.shape)

    @cached_property
    def links(self) -> NDArray[np.float32]:
        return to_numpy(self.link_logits.detach().sigmoid().contiguous())

    @cached_property
    def values(self) -> Tensor:
        """[B, h, w, C], what nodes pool: the texture, the chance of backdrop, the features and position."""
        frames, height, width = self.shape
        positions = self.texture.new_tensor(pixel_positions(STRIDE * height, STRIDE * width)[::STRIDE, ::STRIDE])
        channels = self.texture, self.backdrop.sigmoid()[..., None], self.features, positions.expand(frames, -1, -1, -1)
        return torch.cat(channels, dim=-1)


def to_numpy(tensor: Tensor) -> NDArray[np.float32]:
    return tensor.detach().cpu().numpy()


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
    most = labels.size * rings * len(DIRECTIONS)
    pairs, totals = np.empty((most, 2), np.int64), np.empty((most, 2, len(RINGS)), np.float32)
    latest, earlier = np.full(labels.max() + 1, -1), np.empty(most, np.int64)  # each segment's pairs, as a chain
    crossing, ends = np.empty(len(CELL_OFFSETS) + 1, np.uint64), np.empty(len(CELL_OFFSETS) + 1, np.int64)
    count = 0
    for frame, y, x in np.ndindex(frames, height, width):
        here, crossings = labels[frame, y, x], 0
        for link in range(rings * len(DIRECTIONS)):  # without branching, since half of the guesses would be wrong
            v, u = y + CELL_OFFSETS[link, 0], x + CELL_OFFSETS[link, 1]
            there = labels[frame, v, u] if v < height and 0 <= u < width else here
            crossing[crossings], ends[crossings] = link, there
            crossings += there != here
        for slot in range(crossings):
            low, high, ring = min(here, ends[slot]), max(here, ends[slot]), crossing[slot] // np.uint64(len(DIRECTIONS))
            pair = latest[high]
            while pair >= 0 and pairs[pair, 0] != low:
                pair = earlier[pair]
            if pair < 0:
                pair, count = count, count + 1
                pairs[pair, 0], pairs[pair, 1], totals[pair] = low, high, 0
                earlier[pair], latest[high] = latest[high], pair
            totals[pair, 0, ring] += 1
            totals[pair, 1, ring] += links[frame, y, x, crossing[slot]]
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
