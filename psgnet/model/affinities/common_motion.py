"""P3, common motion: nodes that differ as little as neighbours usually do, in motion above all, are one thing.

It groups the nodes of two frames at once, and only in training, where it teaches P4.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from psgnet.model.affinities.pair_vae import PairVAE, nearest_nodes, unit_variance
from psgnet.model.propagation import propagate_labels

NEIGHBOURS = 8  # nearest nodes from which the VAEs learn
MAX_ERROR = 2.5


class CommonMotion(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.spatial, self.temporal = (PairVAE(features + 3 + 2 + 3) for _ in range(2))

    def forward(self, looks: list[Tensor], motions: list[Tensor]) -> tuple[NDArray[np.int32], Tensor]:
        """A label for each node of some frames, in turn, and the VAEs' loss.

        `looks` are each frame's `Nodes.looks`. `motions` are [N, 3] each: the node's velocity, less the camera's, and
        the logit that it moves.
        """
        features, colours, centroids = torch.cat(looks).detach().tensor_split([-5, -2], dim=1)
        descriptors = torch.cat([unit_variance(features), colours, centroids, torch.cat(motions)], dim=1)
        differences = descriptors[:, None] - descriptors

        counts = list(map(len, looks))
        same_frame = torch.block_diag(*(centroids.new_ones(count, count) for count in counts)).bool()
        error = torch.empty_like(differences[..., 0])
        error[same_frame] = self.spatial.error(differences[same_frame])
        error[~same_frame] = self.temporal.error(differences[~same_frame])
        joined = (torch.minimum(error, error.T) < MAX_ERROR).triu(1)
        labels = propagate_labels([sum(counts)], joined.nonzero().contiguous().cpu().numpy(), mutual=True)

        loss = self.temporal.loss(_nearby_differences(descriptors, centroids))
        within = torch.cat(list(map(_nearby_differences, descriptors.split(counts), centroids.split(counts))))
        return labels, loss + self.spatial.loss(within) if len(within) else loss


def _nearby_differences(descriptors: Tensor, centroids: Tensor) -> Tensor:
    return (descriptors[:, None] - descriptors[nearest_nodes(centroids, NEIGHBOURS)]).flatten(0, 1)
