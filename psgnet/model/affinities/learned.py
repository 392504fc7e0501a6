"""Affinities that a teacher trains, as the paper's P4 is trained: on cells, and on nodes."""

import numpy as np
import torch
from torch import nn

from psgnet.jit import compiled
from psgnet.model.affinities.base import Affinities
from psgnet.model.edges import offset_pairs, pool_links
from psgnet.model.grid import DIRECTIONS, RINGS, Floats, Grid, Indices, to_numpy
from psgnet.model.vectorization import Nodes, mlp

NEAREST = tuple(map(tuple, DIRECTIONS.tolist()))
COLOUR_SCALE = 0.25  # the RGB distance that halves an affinity between cells


class CellAffinity(nn.Module):
    """The network's shortest links, weakened across changes of colour so that each group is simple to paint."""

    def forward(self, grid: Grid, below: None) -> Affinities:
        edges, directions = offset_pairs(grid.shape, NEAREST)
        strength = _weakened(grid.links, to_numpy(grid.values), edges, directions)
        return Affinities(edges, strength, np.ones_like(strength))


@compiled
def _weakened(links: Floats, values: Floats, edges: Indices, directions: Indices) -> Floats:
    """One pass, which takes a fifth of the time of gathering links and colours apart."""
    links, values = links.reshape(-1, links.shape[3]), values.reshape(-1, values.shape[3])
    strength = np.empty(len(edges), np.float32)
    for edge in range(len(edges)):
        here, there, contrast = edges[edge, 0], edges[edge, 1], np.float32(0)
        for channel in range(3):  # RGB comes first
            contrast += (values[here, channel] - values[there, channel]) ** 2
        strength[edge] = links[here, directions[edge]] / (1 + contrast / COLOUR_SCALE**2)
    return strength


class NodeAffinity(nn.Module):
    """The mean of the links between two nodes, corrected by an MLP that sees both nodes' attributes."""

    def __init__(self, attributes: int, distant: bool) -> None:
        """With `distant`, nodes need not touch: an object may show on both sides of another."""
        super().__init__()
        self.distant = distant
        self.correction = mlp(2 * attributes + 2 * len(RINGS) + 1, attributes, 1)
        for parameter in self.correction[-1].parameters():
            nn.init.zeros_(parameter)

    def forward(self, grid: Grid, below: Nodes) -> Affinities:
        edges, links = (
            pool_links(below.labels, grid.links, len(RINGS)) if self.distant else (below.edges, below.edge_links)
        )
        device = below.attributes.device
        counts, sums = torch.from_numpy(links).to(device).unbind(1)  # [E, rings]
        weight = counts.sum(1)
        prior = torch.logit(sums.sum(1) / weight, eps=1e-3)
        a, b = (below.attributes.index_select(0, ends) for ends in torch.from_numpy(edges).to(device).T)
        evidence = [(2 * sums - counts) / counts.clamp(min=1), counts.log1p() / 3, prior[:, None] / 3]
        logits = prior + self.correction(torch.cat([(a - b).abs(), a + b, *evidence], dim=1)).squeeze(1)
        return Affinities(edges, to_numpy(logits.sigmoid()), to_numpy(weight), logits=logits)
