"""Affinities that a teacher trains, as the paper's P4 is trained: on cells, and on nodes."""

import numpy as np
import torch
from torch import nn

from psgnet.graph.texture import CHANNELS
from psgnet.model.affinities.base import Affinities
from psgnet.model.grid import DIRECTIONS, RINGS, Grid, offset_pairs, pool_links, squared_distances, to_numpy
from psgnet.model.vectorization import Nodes, mlp

COLOUR_SCALE = 0.25  # the RGB distance that halves an affinity between cells


class CellAffinity(nn.Module):
    """The network's shortest links, weakened across changes of colour so that each group is simple to paint."""

    def forward(self, grid: Grid, below: None) -> Affinities:
        edges, direction = offset_pairs(grid.shape, tuple(map(tuple, DIRECTIONS)))
        colours = to_numpy(grid.texture[..., CHANNELS["rgb"]].flatten(0, 1).contiguous())
        links = grid.links.reshape(len(colours), -1)[edges[:, 0], direction]
        strength = np.divide(links, 1 + squared_distances(colours, edges) / COLOUR_SCALE**2, dtype=np.float32)
        return Affinities(edges, strength, np.ones_like(strength))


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
