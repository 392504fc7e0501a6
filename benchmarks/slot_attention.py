"""A Slot Attention autoencoder (Locatello et al., 2020), narrowed so that a CPU takes thousands of steps in minutes."""

import time
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import interpolate, mse_loss

from psgnet.model.hardware import has_fast_bfloat16

SIDE, SLOTS, ITERATIONS, WIDTH = 64, 7, 3, 64
WARMUP = 0.05  # of the run


@dataclass(frozen=True)
class Settings:
    learning_rate: float
    batch_size: int
    decoded_side: int  # at which slots paint the frame


def _mlp(*widths: int) -> nn.Sequential:
    layers = [layer for pair in pairwise(widths) for layer in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1])


def _positions(side: int) -> Tensor:
    """[side * side, 4], the distance to each edge."""
    grid = torch.cartesian_prod(*[torch.linspace(0, 1, side)] * 2)
    return torch.cat([grid, 1 - grid], dim=1)


class SlotAutoencoder(nn.Module):
    def __init__(self, decoded_side: int) -> None:
        super().__init__()
        self.side = decoded_side
        layers = (nn.Conv2d(inputs, 32, 3, stride, 1) for inputs, stride in [(3, 2), (32, 1), (32, 2), (32, 1)])
        self.encoder = nn.Sequential(*(each for layer in layers for each in (layer, nn.ReLU())))
        self.place_in, self.place_out = nn.Linear(4, 32), nn.Linear(4, WIDTH)
        self.tokens = nn.Sequential(nn.LayerNorm(32), _mlp(32, WIDTH, WIDTH), nn.LayerNorm(WIDTH))
        self.first_slots = nn.Parameter(torch.randn(SLOTS, WIDTH))  # learned starts converge sooner than random ones
        self.keys_and_values = nn.Linear(WIDTH, 2 * WIDTH, bias=False)
        self.queries = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, WIDTH, bias=False))
        self.update = nn.GRUCell(WIDTH, WIDTH)
        self.refine = nn.Sequential(nn.LayerNorm(WIDTH), _mlp(WIDTH, 2 * WIDTH, WIDTH))
        self.spread, self.decoder = nn.Linear(WIDTH, WIDTH), nn.Sequential(nn.ReLU(), _mlp(WIDTH, WIDTH, 32, 4))

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """From [B, 3, 64, 64], each slot's colours [B, S, 3, side, side] and its logits [B, S, side, side]."""
        features = self.encoder(images).flatten(2).mT + self.place_in(_positions(SIDE // 4))
        keys, values = self.keys_and_values(self.tokens(features)).chunk(2, dim=-1)
        slots = self.first_slots.expand(len(images), -1, -1)
        for _ in range(ITERATIONS):
            attention = (self.queries(slots) @ keys.mT / WIDTH**0.5).float().softmax(dim=1) + 1e-8
            gathered = attention / attention.sum(2, keepdim=True) @ values
            slots = self.update(gathered.flatten(0, 1).float(), slots.flatten(0, 1)).view(-1, SLOTS, WIDTH).float()
            slots = slots + self.refine(slots)
        painted = self.decoder(self.spread(slots)[:, :, None] + self.place_out(4 * _positions(self.side) - 2))
        painted = painted.float().mT.unflatten(3, (self.side, self.side))
        return painted[:, :, :3], painted[:, :, 3]

    @torch.no_grad()
    def masks(self, rgb: NDArray[np.uint8]) -> NDArray[np.int64]:
        return interpolate(self(as_input(rgb)[None])[1], rgb.shape[:2], mode="bilinear")[0].argmax(0).numpy()


def as_input(rgb: NDArray[np.uint8]) -> Tensor:
    return interpolate(torch.tensor(rgb).permute(2, 0, 1)[None] / 127.5 - 1, (SIDE, SIDE), mode="area")[0]


def train(images: Tensor, settings: Settings, seconds: float) -> tuple[SlotAutoencoder, int]:
    """The model, and its number of steps."""
    torch.manual_seed(0)
    model, steps, started = SlotAutoencoder(settings.decoded_side), 0, time.perf_counter()
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    while (spent := (time.perf_counter() - started) / seconds) < 1:
        batch = images[torch.randint(len(images), (settings.batch_size,))]
        batch = (batch.flip(3) if steps % 2 else batch).contiguous(memory_format=torch.channels_last)
        with torch.autocast("cpu", torch.bfloat16, has_fast_bfloat16(torch.device("cpu"))):
            colours, logits = model(batch)
        rebuilt = (colours * logits.softmax(1)[:, :, None]).sum(1)
        mse_loss(rebuilt, interpolate(batch, rebuilt.shape[2:], mode="area")).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * min(spent / WARMUP, 1, 2 * (1 - spent))
        optimiser.step()
        optimiser.zero_grad()
        steps += 1
    return model.eval(), steps
