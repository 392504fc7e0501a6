"""P1, feature similarity: a cell follows each nearby cell that is more like it than the frame's mean is."""

from itertools import product

import numpy as np
from torch import nn

from psgnet.model.affinities.base import Affinities
from psgnet.model.edges import offset_pairs, squared_distances
from psgnet.model.grid import Grid, to_numpy

WINDOW = tuple((dy, dx) for dy, dx in product(range(-3, 4), repeat=2) if dy or dx)


class SimilarityAffinity(nn.Module):
    def forward(self, grid: Grid, below: None) -> Affinities:
        features = to_numpy(grid.first_pass.float().flatten(1, 2).contiguous())
        edges, _ = offset_pairs(grid.shape, WINDOW)
        to_mean = ((features - features.mean(1, keepdims=True)) ** 2).sum(2).ravel()[edges[:, 0]] + np.float32(1e-12)
        features = features.reshape(-1, features.shape[2])
        strength = to_mean / (to_mean + squared_distances(features, edges))  # 0.5 is the paper's threshold
        return Affinities(edges, strength, np.ones_like(strength), mutual=False)
