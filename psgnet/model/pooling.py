"""Graph pooling, one level's worth: affinities, threshold, clustering, vectorization."""

import numpy as np
from torch import nn

from psgnet.config import LevelConfig, ModelConfig
from psgnet.model.affinities.base import Affinities
from psgnet.model.affinities.cooccurrence import CooccurrenceAffinity
from psgnet.model.affinities.learned import CellAffinity, NodeAffinity
from psgnet.model.affinities.similarity import SimilarityAffinity
from psgnet.model.affinities.static import StaticAffinity
from psgnet.model.grid import Floats, Grid, Indices
from psgnet.model.merging import merge_by_mean
from psgnet.model.propagation import propagate_labels
from psgnet.model.vectorization import Nodes, Vectorizer


class GraphPooling(nn.Module):
    def __init__(self, model: ModelConfig, index: int) -> None:
        super().__init__()
        self.config = model.levels[index]
        self.affinity = _build_affinity(model, index)
        self.vectorizer = Vectorizer(model, has_children=index > 0)

    def forward(self, grid: Grid, below: Nodes | None) -> tuple[Nodes, Affinities]:
        """Group the nodes `below`, or the cells. Gives the new nodes, and the affinities that formed them."""
        affinities = self.affinity(grid, below)
        if below is None:
            frames, height, width = grid.shape
            counts, areas = (
                [height * width] * frames,
                np.full(frames * height * width, 1 / (height * width), np.float32),
            )
        else:
            counts, areas = below.counts, below.area
        return self.vectorizer(grid, below, cluster(affinities, counts, areas, self.config)), affinities


def cluster(affinities: Affinities, counts: list[int], areas: Floats, level: LevelConfig) -> Indices:
    """Each node's group, numbered from 0 through frames that have `counts` nodes. No gradient passes through this."""
    if level.clustering == "propagation":
        strong = affinities.edges.compress(affinities.strength > level.threshold, axis=0)
        labels = propagate_labels(counts, strong, affinities.mutual).astype(np.int64)
    else:
        labels = merge_by_mean(
            affinities.edges, affinities.strength, affinities.weight, areas, level.threshold, level.min_area
        )
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def _build_affinity(model: ModelConfig, index: int) -> nn.Module:
    level = model.levels[index]
    if level.affinity == "similarity":
        return SimilarityAffinity()
    if level.affinity == "cooccurrence":
        return CooccurrenceAffinity(model.features)
    if level.affinity == "static":
        return StaticAffinity(model.features)
    return NodeAffinity(model.attributes, distant=level.target == "objects") if index else CellAffinity()
