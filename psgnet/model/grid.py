"""The grid that grouping starts from, and the links that the network predicts on it.

A cell stands for one pixel of the working image: every second one, from the top left. A link is the chance
that a cell lies on the same object as the pixel at a fixed offset from it.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from psgnet.graph.texture import CHANNEL_COUNT, pixel_positions

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]

STRIDE = 2  # pixels a cell
DIRECTIONS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])
RINGS = (1, 3, 7, 14)  # cells
CELL_OFFSETS = np.concatenate([ring * DIRECTIONS for ring in RINGS])  # [16, 2], in cells
PIXEL_OFFSETS = np.concatenate([DIRECTIONS, -DIRECTIONS])  # [8, 2], in pixels: a cell's own neighbours
LINK_OFFSETS = np.concatenate([STRIDE * CELL_OFFSETS, PIXEL_OFFSETS])  # [24, 2], in pixels

# The channels of `Grid.values`.
TEXTURE, BACKDROP, FEATURES, POSITION = (
    slice(0, CHANNEL_COUNT),
    CHANNEL_COUNT,
    slice(CHANNEL_COUNT + 1, -2),
    slice(-2, None),
)
OWN_CHANNELS = CHANNEL_COUNT + 1 + 2  # all but the features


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
