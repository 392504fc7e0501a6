"""Muon for the ConvRNN's kernels, AdamW for the rest.

Muon (Jordan et al., 2024) steps along the momentum with its singular values evened out. PyTorch's own takes only
matrices and always works in bfloat16, which most CPUs emulate slowly.
"""

from typing import Any

import torch
from torch import Tensor
from torch.optim.adamw import adamw

from psgnet.model.hardware import has_fast_bfloat16
from psgnet.model.network import Network

MOMENTUM = 0.9
QUINTIC = (3.4445, -4.7750, 2.0315)  # pulls singular values in (0, 1] toward 1
ITERATIONS = 4
MOMENTS = ("exp_avg", "exp_avg_sq")  # Adam's
ADAM: dict[str, Any] = {
    "beta1": 0.9,
    "beta2": 0.99,
    "weight_decay": 0.01,
    "eps": 1e-8,
    "fused": True,
    "amsgrad": False,
    "maximize": False,
}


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
        self.rest = [p for p in network.parameters() if all(p is not kernel for kernel in self.kernels)]
        self.adam = [{name: torch.zeros_like(p) for name in MOMENTS} | {"step": p.new_zeros(())} for p in self.rest]

    def state(self) -> dict[str, Tensor]:
        adam = {f"adam.{index}.{name}": value for index, own in enumerate(self.adam) for name, value in own.items()}
        return adam | {f"muon.{index}": momentum for index, momentum in enumerate(self.momenta)}

    def load(self, state: dict[str, Tensor]) -> None:
        for name, value in self.state().items():
            value.copy_(state.get(name, value))  # stored runs may lack a parameter that has had no gradient

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """Apply the gradients, and clear them."""
        self._step_adam(learning_rate)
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

    def _step_adam(self, learning_rate: float) -> None:
        """By the function, since PyTorch's class takes two seconds to import its compiler."""
        used = [(p, p.grad, *own.values()) for p, own in zip(self.rest, self.adam, strict=True) if p.grad is not None]
        if used:
            parameters, gradients, means, squares, steps = map(list, zip(*used, strict=True))
            adamw(parameters, gradients, means, squares, [], steps, lr=learning_rate, **ADAM)
        for parameter in self.rest:
            parameter.grad = None
