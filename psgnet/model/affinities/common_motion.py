"""P3, common motion: nodes that differ as little as neighbours usually do, in motion above all, are one thing.

It groups the nodes of two frames at once, and only in training, where it teaches P4.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from psgnet.graph.texture import CHANNELS
from psgnet.model.affinities.pair_vae import PairVAE, nearest_nodes, unit_variance
from psgnet.model.propagation import propagate_labels
from psgnet.model.vectorization import Nodes

NEIGHBOURS = 8  # nearest nodes from which the VAEs learn
MAX_ERROR = 2.5


class CommonMotion(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.spatial, self.temporal = (PairVAE(features + 3 + 2 + 3) for _ in range(2))

    def forward(self, frames: list[Nodes], motions: list[Tensor]) -> tuple[NDArray[np.int64], Tensor]:
        """A label for each node of the `frames`, in turn, and the VAEs' loss.

        `motions` are [N, 3] each: the node's velocity, less the camera's, and the logit that it moves.
        """
        centroids = torch.cat([nodes.centroid for nodes in frames])
        colours = torch.cat([nodes.ramp[:, CHANNELS["rgb"], 0].detach() for nodes in frames])
        features = unit_variance(torch.cat([nodes.features for nodes in frames]))
        descriptors = torch.cat([features, colours, centroids, torch.cat(motions)], dim=1)
        differences = descriptors[:, None] - descriptors

        counts = [len(nodes.area) for nodes in frames]
        same_frame = torch.block_diag(*(centroids.new_ones(count, count) for count in counts)).bool()
        error = torch.empty_like(differences[..., 0])
        error[same_frame] = self.spatial.error(differences[same_frame])
        error[~same_frame] = self.temporal.error(differences[~same_frame])
        joined = (torch.minimum(error, error.T) < MAX_ERROR).triu(1)
        labels = propagate_labels(len(descriptors), joined.nonzero().contiguous().cpu().numpy(), mutual=True)

        loss = self.temporal.loss(_nearby_differences(descriptors, centroids))
        within = torch.cat(list(map(_nearby_differences, descriptors.split(counts), centroids.split(counts))))
        return labels, loss + self.spatial.loss(within) if len(within) else loss


def _nearby_differences(descriptors: Tensor, centroids: Tensor) -> Tensor:
    return (descriptors[:, None] - descriptors[nearest_nodes(centroids, NEIGHBOURS)]).flatten(0, 1)
