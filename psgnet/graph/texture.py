"""Quadratic texture rendering (QTR): each node paints its own pixels with a quadratic in position.

Positions are (down, across), from -1 to 1 between the frame's edges, so a graph renders at any size.
"""

import torch
from torch import Tensor

# What is painted. RGB is from 0 to 1, delta is RGB less the frame before, and depth is the log of metres.
CHANNELS = {"rgb": slice(0, 3), "delta": slice(3, 6), "depth": slice(6, 7), "normals": slice(7, 10)}
CHANNEL_COUNT = 10
TERM_COUNT = 6  # 1, u, v, u^2, uv, v^2


def pixel_positions(height: int, width: int, device: torch.device | None = None) -> Tensor:
    """The centre of each pixel, [H, W, 2]."""
    down, across = ((2 * torch.arange(side, device=device) + 1) / side - 1 for side in (height, width))
    return torch.stack(torch.meshgrid(down, across, indexing="ij"), dim=-1)


def paint(texture: Tensor, centroid: Tensor, spread: Tensor, owners: Tensor, positions: Tensor) -> Tensor:
    """Values [P, C] at `positions` [P, 2], each from the node that `owners` [P] names.

    `texture` is [N, C, 6]. Its terms are in (u, v): the offset from `centroid` [N, 2] in units of `spread` [N, 2].
    """
    u, v = ((positions - centroid[owners]) / spread[owners]).unbind(-1)
    terms = torch.stack([torch.ones_like(u), u, v, u * u, u * v, v * v], dim=-1)
    return (texture.index_select(0, owners) * terms[:, None]).sum(-1)
