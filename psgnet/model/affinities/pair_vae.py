"""A VAE that learns how the nodes of a pair usually differ. P2 and P3 join the pairs that one can explain."""

import torch
from torch import Tensor, nn

from psgnet.model.vectorization import mlp

HIDDEN, LATENT = 50, 5
KL_WEIGHT = 10.0


class PairVAE(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.encoder, self.decoder = mlp(width, HIDDEN, 2 * LATENT), mlp(LATENT, HIDDEN, width)

    @torch.no_grad()
    def error(self, differences: Tensor) -> Tensor:
        """How far `differences` [..., width] lie from what the latent's mean rebuilds, [...]."""
        latent, _ = self.encoder(differences).chunk(2, dim=-1)
        return (((differences - self.decoder(latent)) ** 2).sum(-1) + 1e-3).sqrt()

    def loss(self, differences: Tensor) -> Tensor:
        mean, log_deviation = self.encoder(differences).chunk(2, dim=-1)
        rebuilt = self.decoder(mean + log_deviation.exp() * torch.randn_like(mean))
        divergence = (mean**2 + (2 * log_deviation).exp() - 1) / 2 - log_deviation
        return (((rebuilt - differences) ** 2).sum(-1) + KL_WEIGHT * divergence.sum(-1)).mean()


def nearest_nodes(centroids: Tensor, count: int) -> Tensor:
    """For each of `centroids` [N, 2], the nearest others [N, K]: `count` of them, or all that there are."""
    distances = torch.cdist(centroids, centroids).fill_diagonal_(torch.inf)
    return distances.topk(min(count, len(distances) - 1), largest=False).indices


def unit_variance(features: Tensor) -> Tensor:
    """Features [N, F] as constants with a total variance of 1. Their own scale drifts in training."""
    features = features.detach()
    return features / (features.var(0, correction=0).sum() + 1e-6).sqrt()
