"""Vectorization: from segments to nodes, by pooled statistics, an MLP and a graph convolution."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from psgnet.graph.texture import CHANNEL_COUNT, pixel_positions
from psgnet.model.grid import STRIDE, Grid, pool_links
from psgnet.model.statistics import REGION_COUNT, products, region_statistics

Indices = NDArray[np.int64]

# The pooled channels: those that are painted, the chance of backdrop, the learned features, and position.
TEXTURE, BACKDROP, FEATURES, POSITION = (
    slice(0, CHANNEL_COUNT),
    CHANNEL_COUNT,
    slice(CHANNEL_COUNT + 1, -2),
    slice(-2, None),
)


@dataclass(frozen=True)
class Nodes:
    """One level of one frame, inside the network. Positions run from -1 to 1, as (down, across)."""

    labels: Indices  # [h, w], each cell's node
    parents: Indices  # for each node of the level below (or each cell), its node here
    edges: Indices  # [E, 2], nodes that touch
    edge_links: NDArray[np.float32]  # [E, 2, 4], count and sum of the shortest links across each edge
    area: Tensor  # [N], share of the frame
    centroid: Tensor  # [N, 2]
    spread: Tensor  # [N, 2], standard deviation of position
    backdrop: Tensor  # [N], mean chance of backdrop
    features: Tensor  # [N, F], mean of the learned channels
    ramp: Tensor  # [N, 10, 3], each painted channel's least-squares plane, in the renderer's first three terms
    attributes: Tensor  # [N, A], learned from all of the above


def mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.SiLU(), nn.Linear(hidden, outputs))


def pooling_table(grid: Grid) -> Tensor:
    """The products that every level of this frame averages."""
    height, width = grid.shape
    positions = pixel_positions(STRIDE * height, STRIDE * width, grid.texture.device)[::STRIDE, ::STRIDE]
    values = torch.cat([grid.texture, grid.backdrop.sigmoid()[..., None], grid.features, positions], dim=-1)
    return products(values.flatten(0, 1))


class GraphConvolution(nn.Module):
    """Each node gains the mean of the messages from the nodes that it touches."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.receiver, self.sender, self.output = (nn.Linear(width, width) for _ in range(3))

    def forward(self, attributes: Tensor, edges: Tensor) -> Tensor:
        receivers, senders = edges.T.flatten(), edges.flip(1).T.flatten()
        messages = self.receiver(attributes).index_select(0, receivers) + self.sender(attributes).index_select(
            0, senders
        )
        return attributes + self.output(group_mean(messages.relu_(), receivers, len(attributes)))


def group_mean(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """Means [count, C] of `values` [M, C] by `groups` [M]; zeros for an empty group."""
    sums = values.new_zeros(count, values.shape[1]).scatter_add_(0, groups[:, None].expand_as(values), values)
    return sums / torch.bincount(groups, minlength=count).clamp(min=1)[:, None]


class Vectorizer(nn.Module):
    def __init__(self, features: int, attributes: int, has_children: bool) -> None:
        super().__init__()
        channels = CHANNEL_COUNT + 1 + features + 2
        self.mlp = mlp(REGION_COUNT * (4 * channels + 1) + has_children * attributes, 2 * attributes, attributes)
        self.convolution = GraphConvolution(attributes)
        self.norm = nn.LayerNorm(attributes)

    def forward(self, grid: Grid, table: Tensor, below: Nodes | None, parents: Indices) -> Nodes:
        """Make a node of each group that `parents` forms from the nodes `below`, or from the cells."""
        labels = parents.reshape(grid.shape) if below is None else parents[below.labels]
        edges, edge_links = pool_links(labels, grid.links, 1)
        pooled = region_statistics(table, labels)
        mean = pooled.mean[:, 0]

        cell_variance = (2 / table.new_tensor(grid.shape)) ** 2 / 12
        spread = (pooled.variance[:, 0, POSITION].detach().clamp(min=0) + cell_variance).sqrt()
        moments = pooled.moments / spread[:, None, :, None]
        inputs = [pooled.mean.flatten(1), pooled.variance.flatten(1), moments.flatten(1), pooled.cells.log1p() / 4]
        if below is not None:
            inputs.append(group_mean(below.attributes, torch.from_numpy(parents).to(table.device), len(mean)))
        attributes = self.convolution(self.mlp(torch.cat(inputs, dim=1)), torch.from_numpy(edges).to(table.device))

        return Nodes(
            labels=labels,
            parents=parents,
            edges=edges,
            edge_links=edge_links,
            area=pooled.cells[:, 0] / labels.size,
            centroid=mean[:, POSITION].detach(),
            spread=spread,
            backdrop=mean[:, BACKDROP],
            features=mean[:, FEATURES],
            ramp=_fit_ramp(mean, moments[:, 0], spread),
            attributes=self.norm(attributes),
        )


def _fit_ramp(mean: Tensor, moments: Tensor, spread: Tensor) -> Tensor:
    """Solve the normal equations, whose matrix is the correlation of the two axes."""
    correlation = (moments[:, 0, -1:] / spread[:, 1:]).detach().clamp(-0.95, 0.95)
    down, across = moments[..., TEXTURE].unbind(1)
    determinant = 1 - correlation**2
    slopes = (down - correlation * across) / determinant, (across - correlation * down) / determinant
    return torch.stack([mean[:, TEXTURE], *slopes], dim=-1)
