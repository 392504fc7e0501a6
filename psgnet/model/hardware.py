"""The device, and where it may multiply in bfloat16. Sums over segments, and the renderers, stay in float32."""

import os
from functools import cache

import torch
from torch import Tensor, nn

from psgnet.errors import InputError

ROW_MULTIPLE = 256


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a GPU, and otherwise the CPU. Under `torchrun`, processes take GPUs in turn."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["auto", "cpu", "cuda", *gpus] if gpus else ["auto", "cpu"]
    if name not in available:
        raise InputError(f"device '{name}' is not available here; choose from {', '.join(available)}")
    if name == "cpu" or not gpus:
        return torch.device("cpu")
    if name in gpus:
        return torch.device(name)
    return torch.device("cuda", int(os.environ.get("LOCAL_RANK", torch.cuda.current_device())) % len(gpus))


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
