"""Quadratic shape rendering (QSR): a node's silhouette is the intersection of a few parabolic regions."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

SIDES = 8
SHARPNESS = 6.0  # logits for each unit of spread
DEPTH_PRIORITY = 4.0  # logits for each unit of log depth
BACKGROUND_PRIORITY = -4.0


def plain_shape() -> Tensor:
    """[8, 4] of (angle, distance, curvature, shift): the octagon round an ellipse of unit spread."""
    shape = torch.zeros(SIDES, 4)
    shape[:, 0], shape[:, 1] = torch.arange(SIDES) * 2 * torch.pi / SIDES, 2.0
    return shape


def claims(
    shape: Tensor, centroid: Tensor, spread: Tensor, log_depth: Tensor, background: Tensor, positions: Tensor
) -> Tensor:
    """Logits [N, P] that each node shows at each of `positions` [P, 2]: inside its `shape` [N, 8, 4], and in front."""
    u, v = ((positions - centroid[:, None]) / spread[:, None])[:, None].unbind(-1)  # [N, 1, P]
    angle, distance, curvature, shift = shape[..., None].unbind(2)  # [N, 8, 1]
    outward, along = u * angle.cos() + v * angle.sin(), v * angle.cos() - u * angle.sin()
    inside = (distance - outward + curvature * (along - shift) ** 2).amin(1)
    priority = BACKGROUND_PRIORITY * background - DEPTH_PRIORITY * log_depth
    return logsigmoid(SHARPNESS * inside) + priority[:, None]
