"""Where training may use bfloat16. Inference never does, so a model's masks do not depend on it."""

from functools import cache

import torch


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in it. Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
