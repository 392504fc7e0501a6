"""The ConvRNN: layers of gated cells, swept from fine to coarse and back on each pass over one frame."""

from itertools import pairwise
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate
from torch.nn.utils import fuse_conv_bn_eval

from psgnet.config import ConvRNNConfig


class ConvUnit(nn.Module):
    """Convolve, normalise, rectify. Passes share the kernel, but each has its own statistics."""

    def __init__(self, inputs: int, outputs: int, passes: int, stride: int = 1) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.norms = nn.ModuleList(nn.BatchNorm2d(outputs) for _ in range(passes))

    def forward(self, x: Tensor, step: int) -> Tensor:
        return torch.relu_(self.norms[step](self.conv(x)))


class FoldedUnit(nn.Module):
    """A trained `ConvUnit`, with each pass's normalisation folded into a kernel of its own."""

    def __init__(self, unit: ConvUnit) -> None:
        super().__init__()
        self.convs = nn.ModuleList(fuse_conv_bn_eval(unit.conv, cast(nn.BatchNorm2d, norm)) for norm in unit.norms)

    def forward(self, x: Tensor, step: int) -> Tensor:
        return torch.relu_(self.convs[step](x))


class GatedCell(nn.Module):
    """Adds to a layer's state, as far as a gate allows, what it makes of that state and of the layer above."""

    def __init__(self, width: int, width_above: int, passes: int) -> None:
        super().__init__()
        self.feedback = nn.Conv2d(width_above, width, 1, bias=False)
        self.candidate = ConvUnit(width, width, passes)
        self.gate = nn.Conv2d(width, width, 1)

    def forward(self, state: Tensor, above: Tensor | None, step: int) -> Tensor:
        if above is not None:
            state = state + interpolate(self.feedback(above), size=state.shape[2:])
        return torch.addcmul(state, torch.sigmoid_(self.gate(state)), self.candidate(state, step))


class ConvRNN(nn.Module):
    def __init__(self, config: ConvRNNConfig, inputs: int) -> None:
        super().__init__()
        self.config = config
        widths, passes = config.widths, config.passes
        self.stem = ConvUnit(inputs, widths[0], 1, stride=2)
        self.shrink = nn.ModuleList(ConvUnit(below, width, passes, stride=2) for below, width in pairwise(widths))
        self.refine = nn.ModuleList(ConvUnit(width, width, passes) for width in widths[1:])
        self.cells = nn.ModuleList(GatedCell(width, above, passes) for width, above in pairwise([*widths, widths[-1]]))

    def forward(self, images: Tensor) -> list[Tensor]:
        """[B, inputs, H, W] to the finest layer's state after each pass, [B, widths[0], H / 2, W / 2]."""
        states = [self.stem(images, 0)]
        outputs = []
        for step in range(self.config.passes):
            states = self._sweep_up(states, step)
            above = states[-1].mean((2, 3), keepdim=True)  # the whole scene
            for layer in reversed(range(len(states))):
                above = states[layer] = self.cells[layer](states[layer], above if self.config.feedback else None, step)
            outputs.append(states[0])
        return outputs

    def fold(self) -> None:
        """Make inference faster, and training impossible."""
        for name, module in list(self.eval().named_modules()):
            if isinstance(module, ConvUnit):
                self.set_submodule(name, FoldedUnit(module))

    def _sweep_up(self, before: list[Tensor], step: int) -> list[Tensor]:
        states = before[:1]
        for layer, (shrink, refine) in enumerate(zip(self.shrink, self.refine, strict=True), 1):
            state = shrink(states[-1], step)
            if step:
                state = state + before[layer]
            states.append(state + refine(state, step))
        return states
