"""Vectorization: from segments to nodes, by pooled statistics, an MLP and a graph convolution."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import torch
from torch import Tensor, nn

from psgnet.config import ModelConfig
from psgnet.graph.texture import CHANNELS
from psgnet.model.edges import pool_links
from psgnet.model.grid import BACKDROP, FEATURES, OWN_CHANNELS, POSITION, TEXTURE, Floats, Grid, Indices
from psgnet.model.statistics import region_statistics, table_width


@dataclass(frozen=True)
class Nodes:
    """One level of B frames, inside the network. Positions run from -1 to 1, as (down, across)."""

    counts: list[int]  # of each frame's nodes, which are in order of frame
    labels: Indices  # [B, h, w], each cell's node
    parents: Indices  # for each node of the level below (or each cell), its node here
    edges: Indices  # [E, 2], nodes that touch
    edge_links: Floats  # [E, 2, 4], count and sum of the links across each edge; only ring 0 is filled
    area: Floats  # [N], share of the frame
    centroid: Tensor  # [N, 2]
    spread: Tensor  # [N, 2], standard deviation of position
    backdrop: Tensor  # [N], mean chance of backdrop
    features: Tensor  # [N, F], mean of the learned channels
    ramp: Tensor  # [N, 10, 3], each painted channel's least-squares plane, in the renderer's first three terms
    attributes: Tensor  # [N, A], learned from its statistics, its children and its neighbours

    @property
    def frame_slices(self) -> list[slice]:
        """The rows of each frame."""
        return [slice(*ends) for ends in pairwise(accumulate(self.counts, initial=0))]

    @property
    def looks(self) -> Tensor:
        """[N, F + 5], what a still shows of each node: its features, colour and centroid."""
        return torch.cat([self.features, self.ramp[:, CHANNELS["rgb"], 0], self.centroid], dim=1)


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


class GraphConvolution(nn.Module):
    """Each node gains the mean of the messages from the nodes that it touches."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.receiver, self.sender, self.output = (nn.Linear(width, width) for _ in range(3))

    def forward(self, attributes: Tensor, edges: Tensor) -> Tensor:
        receivers, senders = edges.T.flatten(), edges.T.flip(0).flatten()
        messages = self.receiver(attributes).index_select(0, receivers)
        messages += self.sender(attributes).index_select(0, senders)
        return attributes + self.output(group_mean(messages.relu_(), receivers, len(attributes)))


def group_mean(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """Means [count, C] of `values` [M, C] by `groups` [M]; zeros for an empty group."""
    sums = values.new_zeros(count, values.shape[1]).scatter_add_(0, groups[:, None].expand_as(values), values)
    return sums / torch.bincount(groups, minlength=count).clamp(min=1)[:, None]


class Vectorizer(nn.Module):
    def __init__(self, config: ModelConfig, has_children: bool) -> None:
        super().__init__()
        self.regions, width = config.statistics, config.attributes
        self.mlp = mlp(table_width(OWN_CHANNELS + config.features) + has_children * width, 2 * width, width)
        self.convolution = GraphConvolution(width)
        self.norm = nn.LayerNorm(width)

    def forward(self, grid: Grid, below: Nodes | None, parents: Indices) -> Nodes:
        """Make a node of each group that `parents` forms from the nodes `below`, or from the cells."""
        device = grid.values.device
        labels = parents.reshape(grid.shape) if below is None else parents[below.labels]
        edges, edge_links = pool_links(labels, grid.links, 1)
        pooled = region_statistics(grid.values, labels, self.regions.boundary, self.regions.quadrants)
        inputs, spread = pooled.table, torch.from_numpy(pooled.spread).to(device)
        if below is not None:
            children = group_mean(below.attributes, torch.from_numpy(parents).to(device), len(inputs))
            inputs = torch.cat([inputs, children], dim=1)
        return Nodes(
            counts=np.diff(labels.max((1, 2)), prepend=-1).tolist(),
            labels=labels,
            parents=parents,
            edges=edges,
            edge_links=edge_links,
            area=pooled.area,
            centroid=pooled.mean[:, POSITION].detach(),
            spread=spread,
            backdrop=pooled.mean[:, BACKDROP],
            features=pooled.mean[:, FEATURES],
            ramp=_fit_ramp(pooled.mean, pooled.moments, spread),
            attributes=self.norm(self.convolution(self.mlp(inputs), torch.from_numpy(edges).to(device))),
        )


def _fit_ramp(mean: Tensor, moments: Tensor, spread: Tensor) -> Tensor:
    """Solve the normal equations, whose matrix is the correlation of the two axes."""
    correlation = (moments[:, :1, -1:] / spread[:, None, 1:]).detach().clamp(-0.95, 0.95)
    moments = moments[..., TEXTURE]
    slopes = (moments - correlation * moments.flip(1)) / (1 - correlation * correlation)
    return torch.cat([mean[:, None, TEXTURE], slopes], dim=1).mT
