"""P2, co-occurrence: a VAE learns how neighbouring nodes usually differ, and pairs that it can explain are joined."""

import numpy as np
import torch
from torch import nn

from psgnet.graph.texture import CHANNEL_COUNT, CHANNELS
from psgnet.model.affinities.base import Affinities
from psgnet.model.affinities.pair_vae import PairVAE, nearest_nodes, unit_variance
from psgnet.model.grid import Grid, to_numpy
from psgnet.model.vectorization import Nodes

ERROR_SCALE = 3.5
NEIGHBOURS = 32  # nearest nodes with which each is compared


class CooccurrenceAffinity(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.vae = PairVAE(features + CHANNEL_COUNT + 3)

    def forward(self, grid: Grid, below: Nodes) -> Affinities:
        return Affinities.of_frames([self._within(below, rows) for rows in below.frame_slices], below.frame_slices)

    def _within(self, nodes: Nodes, rows: slice) -> Affinities:
        means, centroids = nodes.ramp[rows, :, 0].detach(), nodes.centroid[rows]
        areas = means.new_tensor(nodes.area[rows, None])
        descriptors = torch.cat([unit_variance(nodes.features[rows]), means, centroids, areas], dim=1)
        place_and_colour = torch.cat([centroids, means[:, CHANNELS["rgb"]]], dim=1)
        nearest = nearest_nodes(centroids, NEIGHBOURS)
        differences = (descriptors[:, None] - descriptors[nearest]).abs()
        apart = (place_and_colour[:, None] - place_and_colour[nearest]).abs().sum(-1)
        strength = to_numpy((1 / (1 + self.vae.error(differences) / ERROR_SCALE) + 1 / (1 + apart)).flatten() / 2)

        # A pair that both of its nodes name still counts once.
        pairs = np.stack([np.arange(len(nearest)).repeat(nearest.shape[1]), nearest.flatten().cpu().numpy()], axis=1)
        _, once = np.unique(np.sort(pairs, axis=1) @ (len(nearest), 1), return_index=True)
        loss = self.vae.loss(differences[:, 0]) if self.training and len(pairs) else None
        return Affinities(pairs[once], strength[once], np.ones(len(once), np.float32), loss=loss)
