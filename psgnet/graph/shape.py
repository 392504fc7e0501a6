"""Quadratic shape rendering (QSR): a node's silhouette is the intersection of a few parabolic regions."""

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, pad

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
    angle, distance, curvature, shift = shape[..., None].unbind(2)  # [N, 8, 1]
    cos, sin = angle.cos(), angle.sin()
    places = pad((positions - centroid[:, None]) / spread[:, None], (0, 1), value=1).mT  # [N, 3, P]: u, v and 1
    inward, along = torch.cat([-cos, -sin, distance], 2) @ places, torch.cat([-sin, cos, -shift], 2) @ places
    inside = torch.addcmul(inward, curvature, along * along).amin(1)
    priority = BACKGROUND_PRIORITY * background - DEPTH_PRIORITY * log_depth
    return logsigmoid(SHARPNESS * inside) + priority[:, None]
