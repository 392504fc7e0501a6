"""P2, co-occurrence: a VAE learns how neighbouring nodes usually differ, and pairs that it can explain are joined."""

import numpy as np
import torch
from torch import Tensor, nn

from psgnet.graph.texture import CHANNEL_COUNT, CHANNELS
from psgnet.model.affinities.base import Affinities
from psgnet.model.grid import Grid, to_numpy
from psgnet.model.vectorization import Nodes, mlp

HIDDEN, LATENT = 50, 5
KL_WEIGHT = 10.0
ERROR_SCALE = 3.5
NEIGHBOURS = 32  # nearest nodes with which each is compared


class CooccurrenceAffinity(nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        width = features + CHANNEL_COUNT + 3
        self.encoder, self.decoder = mlp(width, HIDDEN, 2 * LATENT), mlp(LATENT, HIDDEN, width)

    def forward(self, grid: Grid, below: Nodes) -> Affinities:
        means = below.ramp[..., 0].detach()
        features = below.features.detach()
        features = features / (features.var(0, correction=0).sum() + 1e-6).sqrt()  # their scale drifts in training
        descriptors = torch.cat([features, means, below.centroid, below.area[:, None]], dim=1)
        place_and_colour = torch.cat([below.centroid, means[:, CHANNELS["rgb"]]], dim=1)
        distances = torch.cdist(below.centroid, below.centroid).fill_diagonal_(torch.inf)
        nearest = distances.topk(min(NEIGHBOURS, len(distances) - 1), largest=False).indices  # [N, K]
        differences = (descriptors[:, None] - descriptors[nearest]).abs()

        with torch.no_grad():
            latent, _ = self.encoder(differences).chunk(2, dim=-1)
            error = (((differences - self.decoder(latent)) ** 2).sum(-1) + 1e-3).sqrt()
            apart = (place_and_colour[:, None] - place_and_colour[nearest]).abs().sum(-1)
            strength = to_numpy((1 / (1 + error / ERROR_SCALE) + 1 / (1 + apart)).flatten() / 2)

        # A pair that both of its nodes name still counts once.
        pairs = np.stack([np.arange(len(nearest)).repeat(nearest.shape[1]), nearest.flatten().cpu().numpy()], axis=1)
        _, once = np.unique(np.sort(pairs, axis=1) @ (len(nearest), 1), return_index=True)
        loss = self._loss(differences[:, 0]) if self.training and len(pairs) else None
        return Affinities(pairs[once], strength[once], np.ones(len(once), np.float32), loss=loss)

    def _loss(self, differences: Tensor) -> Tensor:
        mean, log_deviation = self.encoder(differences).chunk(2, dim=-1)
        rebuilt = self.decoder(mean + log_deviation.exp() * torch.randn_like(mean))
        divergence = (mean**2 + (2 * log_deviation).exp() - 1) / 2 - log_deviation
        loss: Tensor = ((rebuilt - differences) ** 2).sum(1) + KL_WEIGHT * divergence.sum(1)
        return loss.mean()
