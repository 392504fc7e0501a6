"""Where the network may multiply in bfloat16. Sums over segments, and the renderers, stay in float32."""

from functools import cache

import torch
from torch import Tensor, nn

ROW_MULTIPLE = 256


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in it. Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()


class RoughLinear(nn.Module):
    """A trained linear layer, in bfloat16. Rows are padded to a round number, as each number needs a new kernel."""

    def __init__(self, layer: nn.Module) -> None:
        super().__init__()
        self.layer = layer.bfloat16()

    def forward(self, rows: Tensor) -> Tensor:
        padded = rows.new_empty(len(rows) + -len(rows) % ROW_MULTIPLE, rows.shape[1], dtype=torch.bfloat16)
        padded[: len(rows)], padded[len(rows) :] = rows, 0
        return self.layer(padded)[: len(rows)].float()
