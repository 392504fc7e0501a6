"""Muon for the ConvRNN's kernels, AdamW for the rest.

Muon (Jordan et al., 2024) steps along the momentum with its singular values evened out. PyTorch's own takes only
matrices and always works in bfloat16, which most CPUs emulate slowly.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from psgnet.model.network import Network
from psgnet.model.precision import has_fast_bfloat16

MOMENTUM = 0.9
QUINTIC = (3.4445, -4.7750, 2.0315)  # pulls singular values in (0, 1] toward 1
ITERATIONS = 4
MOMENTS = ("exp_avg", "exp_avg_sq")  # Adam's


def orthogonalise(matrix: Tensor) -> Tensor:
    """Keep the singular vectors, and bring the singular values near 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    a, b, c = QUINTIC
    matrix = (matrix / (matrix.norm() + 1e-12)).to(torch.bfloat16 if has_fast_bfloat16(matrix.device) else matrix.dtype)
    for _ in range(ITERATIONS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix.float()


class Optimiser:
    def __init__(self, network: Network, weight_decay: float) -> None:
        self.weight_decay = weight_decay
        self.kernels = [kernel for kernel in network.convrnn.parameters() if kernel.ndim == 4]
        self.momenta = [torch.zeros_like(kernel) for kernel in self.kernels]
        rest: Iterable[Tensor] = (p for p in network.parameters() if all(p is not kernel for kernel in self.kernels))
        self.adam = torch.optim.AdamW(rest, betas=(0.9, 0.99), weight_decay=0.01, fused=True)

    def state(self) -> dict[str, Tensor]:
        adam = self.adam.state_dict()["state"]
        moments = {f"adam.{index}.{name}": value for index, state in adam.items() for name, value in state.items()}
        return moments | {f"muon.{index}": momentum for index, momentum in enumerate(self.momenta)}

    def load(self, state: dict[str, Tensor]) -> None:
        for index, momentum in enumerate(self.momenta):
            momentum.copy_(state[f"muon.{index}"])
        for index, parameter in enumerate(self.adam.param_groups[0]["params"]):
            if f"adam.{index}.step" in state:  # fused Adam needs its moments laid out in memory as the parameter is
                moments = {name: torch.empty_like(parameter).copy_(state[f"adam.{index}.{name}"]) for name in MOMENTS}
                self.adam.state[parameter] = moments | {
                    "step": state[f"adam.{index}.step"].to(parameter.device, copy=True)
                }

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Apply the gradients, and clear them."""
        self.adam.param_groups[0]["lr"] = learning_rate
        self.adam.step()
        self.adam.zero_grad()
        for kernel, momentum in zip(self.kernels, self.momenta, strict=True):
            if kernel.grad is None:
                continue
            momentum.lerp_(kernel.grad, 1 - MOMENTUM)
            ahead = kernel.grad.lerp_(momentum, MOMENTUM).permute(0, 2, 3, 1)  # as it lies in memory
            direction = orthogonalise(ahead.flatten(1))
            size = 0.2 * max(direction.shape) ** 0.5  # that of a typical Adam step, so that one rate serves both
            kernel.mul_(1 - learning_rate * self.weight_decay)
            kernel.sub_(direction.reshape(ahead.shape).permute(0, 3, 1, 2), alpha=learning_rate * size)
            kernel.grad = None
