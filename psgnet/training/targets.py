"""A teacher's labels, restated as what the network predicts. Weight 0 is where the teacher abstains."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from psgnet.jit import compiled
from psgnet.model.affinities.base import Affinities
from psgnet.model.grid import LINK_OFFSETS, STRIDE
from psgnet.teachers.lesson import STILL, UNSURE
from psgnet.training.augment import Sample

Floats = NDArray[np.float32]
Labels = NDArray[np.int16]

BACKDROP_WEIGHT = 0.5
STILL_WEIGHT = 0.07  # low enough that a thing need move only now and then to be learned as a thing
BESIDE_WEIGHT, BESIDE_REACH = 0.4, 0.06  # for what is still within this share of the frame's side from a thing
TYPICAL_AREA = 0.03  # share of the frame at which a thing's pixels weigh 1
MAX_WEIGHT = 3.0


@dataclass(frozen=True)
class Target:
    values: Tensor
    weights: Tensor
    counts: tuple[float, ...]  # the weights' sum, or that of each part, known without asking a GPU

    def on(self, device: torch.device) -> tuple[Tensor, Tensor]:
        return self.values.to(device, non_blocking=True), self.weights.to(device, non_blocking=True)


@dataclass(frozen=True)
class DenseTensors:
    """The network's input [B, H, W, 3], and what it should read off each cell."""

    rgb: Tensor
    previous: Tensor
    links: Target  # [B, h, w, 24]
    backdrop: Target  # [B, h, w]
    geometry: Target  # [B, h, w, 4]


def dense_tensors(samples: Sample, pinned: bool) -> DenseTensors:
    """If `pinned`, a GPU can fetch them while it works."""
    weights, cells = np.stack(list(map(pixel_weights, samples.objects))), np.s_[:, ::STRIDE, ::STRIDE]
    return DenseTensors(
        _tensor(samples.rgb, pinned),
        _tensor(samples.previous, pinned),
        _weighted(*link_targets(samples.objects, weights), pinned),
        _weighted((samples.objects[cells] < 0).astype(np.float32), weights[cells].copy(), pinned),
        geometry_target(samples.geometry[cells], pinned),
    )


def geometry_target(geometry: Floats, pinned: bool = False) -> Target:
    """Of a `Sample`'s geometry [..., 4]. Its parts are depth and normals."""
    values, known = (each.reshape(geometry.shape) for each in _known_geometry(geometry.reshape(-1, 4)))
    counts = float(known[..., 0].sum()), 3 * float(known[..., 1].sum())
    return Target(_tensor(values, pinned), _tensor(known, pinned), counts)


@compiled
def _known_geometry(geometry: Floats) -> tuple[Floats, Floats]:
    values, known = geometry.copy(), np.empty_like(geometry)
    for pixel in range(len(values)):
        known[pixel, 0] = np.isfinite(values[pixel, 0])
        values[pixel, 0] = values[pixel, 0] if known[pixel, 0] else 0
        for axis in range(1, 4):
            known[pixel, axis] = (values[pixel, 1] != 0) | (values[pixel, 2] != 0) | (values[pixel, 3] != 0)
    return values, known


def _weighted(values: Floats, weights: Floats, pinned: bool = False) -> Target:
    return Target(_tensor(values, pinned), _tensor(weights, pinned), (float(weights.sum()),))


def _tensor(array: NDArray[np.generic], pinned: bool) -> Tensor:
    return torch.from_numpy(array).pin_memory() if pinned else torch.from_numpy(array)


def pixel_weights(objects: Labels) -> Floats:
    """[H, W]. Small things count for more a pixel, since scores are means over objects."""
    ids = objects.clip(0)
    weights = np.sqrt(TYPICAL_AREA * ids.size / np.bincount(ids.ravel()).clip(1)).clip(1, MAX_WEIGHT).astype(np.float32)
    weights[0] = BACKDROP_WEIGHT
    weights = weights[ids] * (objects != UNSURE)
    if (still := objects == STILL).any():  # what stays put beside a mover is firm evidence of where that ends
        window = np.ones((2 * round(BESIDE_REACH * np.sqrt(ids.size)) + 1,) * 2, np.uint8)
        weights[still] = np.where(cv2.dilate((ids > 0).view(np.uint8), window)[still], BESIDE_WEIGHT, STILL_WEIGHT)
    return weights


@compiled
def link_targets(objects: Labels, weights: Floats) -> tuple[Floats, Floats]:
    """For labels and weights [B, H, W]: whether each link stays on one object, and its weight, [B, h, w, 24] each."""
    frames, height, width = objects.shape
    same = np.zeros((frames, height // STRIDE, width // STRIDE, len(LINK_OFFSETS)), np.float32)
    weight = np.zeros_like(same)
    for frame, row, link in np.ndindex(frames, same.shape[1], len(LINK_OFFSETS)):
        y, (dy, dx) = STRIDE * row, LINK_OFFSETS[link]
        if not 0 <= y + dy < height:
            continue
        here, there = objects[frame, y], objects[frame, y + dy]
        for column in range(max(0, -(dx // STRIDE)), min(same.shape[2], (width - 1 - dx) // STRIDE + 1)):
            x = STRIDE * column
            known = (here[x] != UNSURE) & (there[x + dx] != UNSURE)
            same[frame, row, column, link] = here[x] == there[x + dx]
            weight[frame, row, column, link] = known * max(weights[frame, y, x], weights[frame, y + dy, x + dx])
    return same, weight


def pair_targets(nodes: NDArray[np.int64], pairs: Affinities, labels: Labels) -> Target:
    """Whether the two nodes of each pair have the same commonest label, [E]. `nodes` and `labels` are [B, h, w]."""
    lowest = int(labels.min())
    span = int(labels.max()) - lowest + 1
    counts = np.bincount((nodes * span + labels - lowest).ravel(), minlength=(nodes.max() + 1) * span)
    a, b = (counts.reshape(-1, span).argmax(1) + lowest)[pairs.edges.T]
    known = np.where((a == STILL) & (b == STILL), STILL_WEIGHT, (a != UNSURE) & (b != UNSURE))
    return _weighted((a == b).astype(np.float32), (known * np.sqrt(pairs.weight)).astype(np.float32))
