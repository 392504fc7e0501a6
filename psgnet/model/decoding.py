"""From a node's attributes to the numbers that the renderers take."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import pad

from psgnet.graph.shape import SIDES, plain_shape
from psgnet.graph.texture import CHANNEL_COUNT, TERM_COUNT, paint, paint_gradient
from psgnet.model.grid import Floats, to_numpy
from psgnet.model.vectorization import Nodes


class Correction(nn.Linear):
    """A small change to a sound first guess. It starts at nothing."""

    def reset_parameters(self) -> None:
        nn.init.zeros_(self.weight)
        nn.init.zeros_(self.bias)


class TextureDecoder(nn.Module):
    """Each channel's quadratic [N, 10, 6]: the segment's own ramp, bent and mended from its attributes."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.correction = Correction(attributes, CHANNEL_COUNT * TERM_COUNT)

    def forward(self, nodes: Nodes) -> Tensor:
        change: Tensor = self.correction(nodes.attributes).view(-1, CHANNEL_COUNT, TERM_COUNT)
        return pad(nodes.ramp, (0, TERM_COUNT - nodes.ramp.shape[2])) + change / 50


class Painting(torch.autograd.Function):
    """`texture.paint` for training: from quadratics [N, 10, 6] to values [P, 10]."""

    @staticmethod
    def forward(context: Any, texture: Tensor, nodes: Nodes, owners: NDArray[np.int32], positions: Floats) -> Tensor:
        context.places = to_numpy(nodes.centroid).copy(), to_numpy(nodes.spread), owners, positions
        return texture.new_tensor(paint(to_numpy(texture.contiguous()), *context.places))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return gradient.new_tensor(paint_gradient(to_numpy(gradient.contiguous()), *context.places)), None, None, None


class ShapeDecoder(nn.Module):
    """Each node's parabolas [N, 8, 4]: an ellipse of its own spread, reshaped from its attributes."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.correction = Correction(attributes, SIDES * 4)

    def forward(self, nodes: Nodes) -> Tensor:
        change: Tensor = self.correction(nodes.attributes).view(-1, SIDES, 4)
        return plain_shape().to(change) + change / 5
