"""From a node's attributes to the numbers that the renderers take."""

from torch import Tensor, nn
from torch.nn.functional import pad

from psgnet.graph.shape import SIDES, plain_shape
from psgnet.graph.texture import CHANNEL_COUNT, TERM_COUNT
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


class ShapeDecoder(nn.Module):
    """Each node's parabolas [N, 8, 4]: an ellipse of its own spread, reshaped from its attributes."""

    def __init__(self, attributes: int) -> None:
        super().__init__()
        self.correction = Correction(attributes, SIDES * 4)

    def forward(self, nodes: Nodes) -> Tensor:
        change: Tensor = self.correction(nodes.attributes).view(-1, SIDES, 4)
        return plain_shape().to(change) + change / 5
