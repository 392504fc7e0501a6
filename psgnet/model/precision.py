"""Where the ConvRNN may work in bfloat16. All that follows it works in float32."""

from functools import cache

import torch


@cache
def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in it. Where it is only emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
