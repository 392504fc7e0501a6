"""P4, static grouping: an MLP learns from P3 which nodes would move together, and sees only how they look."""

import numpy as np
import torch
from torch import Tensor, nn

from psgnet.model.affinities.base import Affinities
from psgnet.model.affinities.common_motion import CommonMotion
from psgnet.model.grid import Grid, to_numpy
from psgnet.model.vectorization import Nodes

HIDDEN = 100


class StaticAffinity(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.teacher = CommonMotion(features)
        hidden = (
            layer for width in (features + 3 + 2, HIDDEN, HIDDEN) for layer in (nn.Linear(width, HIDDEN), nn.ELU())
        )
        self.mlp = nn.Sequential(*hidden, nn.Linear(HIDDEN, 1))

    def forward(self, grid: Grid, below: Nodes) -> Affinities:
        return Affinities.of_frames(list(map(self._within, below.looks.split(below.counts))), below.frame_slices)

    def _within(self, looks: Tensor) -> Affinities:
        """Every pair of a frame's nodes, at the higher of its two directions. The logits are of all ordered pairs."""
        logits = self.mlp(looks[:, None] - looks).squeeze(-1)
        first, second = np.triu_indices(len(logits), 1)
        strength = to_numpy(torch.maximum(logits, logits.T).sigmoid())[first, second]
        return Affinities(np.stack([first, second], axis=1), strength, np.ones_like(strength), logits=logits.flatten())
