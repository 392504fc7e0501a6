"""Means, variances and spatial moments of the grid's values over each segment, its boundary and its quadrants."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import embedding_bag

from psgnet.jit import compiled

Indices = NDArray[np.int64]

REGIONS = ("whole", "boundary", "top left", "top right", "bottom left", "bottom right")
REGION_COUNT = len(REGIONS)


@dataclass(frozen=True)
class Statistics:
    """Of C channels, in each of the 6 regions of N segments. An empty region has zeros."""

    cells: Tensor  # [N, 6], how many cells the region has
    mean: Tensor  # [N, 6, C]
    variance: Tensor  # [N, 6, C]
    moments: Tensor  # [N, 6, 2, C], covariance with position (down, across)


def products(values: Tensor) -> Tensor:
    """What is averaged, [P, 4C], for `values` [P, C] whose last two channels are position. All levels share it."""
    return torch.cat([values, values * values, values * values[:, -2:-1], values * values[:, -1:]], dim=1)


def region_statistics(table: Tensor, labels: Indices) -> Statistics:
    """Pool a `table` of products over the segments 0..N-1 of `labels` [h, w]."""
    members, starts = (torch.from_numpy(array).to(table.device) for array in _region_members(labels))
    cells = starts.diff().view(-1, REGION_COUNT).to(table.dtype)
    sums = embedding_bag(members, table, starts, mode="sum", include_last_offset=True)
    means = sums.view(len(cells), REGION_COUNT, 4, -1) / cells.clamp(min=1)[..., None, None]
    mean, square, weighted = means.split([1, 1, 2], dim=2)
    moments = weighted - mean * mean[..., -2:].transpose(2, 3).detach()
    return Statistics(cells, mean.squeeze(2), (square - mean * mean).squeeze(2), moments)


@compiled
def _region_members(labels: Indices) -> tuple[Indices, Indices]:
    """Region r of segment n holds the cells members[starts[6n + r]:starts[6n + r + 1]]."""
    height, width = labels.shape
    sums = np.zeros((labels.max() + 1, 3), np.int64)  # cells, rows, columns
    for y in range(height):
        for x in range(width):
            sums[labels[y, x], 0] += 1
            sums[labels[y, x], 1] += y
            sums[labels[y, x], 2] += x

    regions, starts = np.full((labels.size, 3), -1), np.zeros(len(sums) * REGION_COUNT + 1, np.int64)
    for y in range(height):
        for x in range(width):
            label, cell = labels[y, x], y * width + x
            whole = label * REGION_COUNT
            below, right = y * sums[label, 0] >= sums[label, 1], x * sums[label, 0] >= sums[label, 2]
            regions[cell, 0], regions[cell, 1] = whole, whole + 2 + 2 * below + right
            interior = 0 < y < height - 1 and 0 < x < width - 1
            if not (interior and label == labels[y - 1, x] == labels[y + 1, x] == labels[y, x - 1] == labels[y, x + 1]):
                regions[cell, 2] = whole + 1

    for region in regions.ravel():
        starts[region + 1] += region >= 0
    for region in range(1, len(starts)):
        starts[region] += starts[region - 1]
    members, filled = np.empty(starts[-1], np.int64), starts.copy()
    for slot, region in enumerate(regions.ravel()):
        if region >= 0:
            members[filled[region]] = slot // 3
            filled[region] += 1
    return members, starts
