"""Means, variances and spatial moments of the grid's values over each segment, its boundary and its quadrants."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from psgnet.jit import compiled
from psgnet.model.grid import Floats, Indices, to_numpy

Regions = NDArray[np.int8]

WHOLE, BOUNDARY, QUADRANTS, REGIONS = 0, 1, 2, 6  # the quadrants run from top left to bottom right
NOWHERE = -1
SLOTS = 3  # a cell lies in the whole, perhaps in the boundary, and in a quadrant

# The loops see a segment's row of the table as a stack of rows of C numbers, the last of which is padded.
MEANS, VARIANCES, MOMENTS, SIZES = 0, REGIONS, 2 * REGIONS, 4 * REGIONS  # where each begins in the stack


@dataclass(frozen=True)
class Statistics:
    """Of C channels, in each of the 6 regions of N segments. An empty region has zeros.

    A row of `table` holds the means [6, C], the variances [6, C], the moments [6, 2, C] and the log sizes [6].
    A moment is the covariance with position (down, across), in units of the segment's spread.
    """

    table: Tensor  # [N, table_width(C)]
    mean: Tensor  # [N, C], of the whole segment
    moments: Tensor  # [N, 2, C], likewise
    area: Floats  # [N], share of the frame
    spread: Floats  # [N, 2], standard deviation of position


def table_width(channels: int) -> int:
    return SIZES * channels + REGIONS


def region_statistics(values: Tensor, labels: Indices, boundary: bool = True, quadrants: bool = True) -> Statistics:
    """Pool `values` [B, h, w, C], which end with position, over the segments 0..N-1 of `labels` [B, h, w]."""
    regions, cells = _find_regions(labels, boundary, quadrants)
    stacks, spread = _Pooling.apply(values, labels, regions, cells, quadrants)
    area = (cells[:, WHOLE] / labels[0].size).astype(np.float32)
    table = stacks.flatten(1)[:, : table_width(values.shape[3])]
    return Statistics(table, stacks[:, MEANS], stacks[:, MOMENTS : MOMENTS + 2], area, spread)


class _Pooling(torch.autograd.Function):
    """One compiled pass each way, several times as fast as the same sums in tensors. Position gets no gradient."""

    @staticmethod
    def forward(
        context: Any, values: Tensor, labels: Indices, regions: Regions, cells: Indices, quadrants: bool
    ) -> tuple[Tensor, Floats]:
        stacks = _add_up(to_numpy(values), labels, regions, len(cells), quadrants)
        spread = _average(stacks, cells, labels.shape[1:])
        context.arrays = to_numpy(values), labels, regions, cells, stacks, spread
        return torch.from_numpy(stacks).to(values.device), spread

    @staticmethod
    def backward(context: Any, gradient: Tensor, _: None) -> tuple[Tensor, None, None, None, None]:
        by_cell = _share_out(to_numpy(gradient.contiguous()), *context.arrays)
        return torch.from_numpy(by_cell).to(gradient.device), None, None, None, None


@compiled
def _find_regions(labels: Indices, boundary: bool, quadrants: bool) -> tuple[Regions, Indices]:
    """The regions [B, h, w, 3] of its segment that each cell lies in, and how many cells [N, 6] each region has."""
    _, height, width = labels.shape
    sums = np.zeros((labels.max() + 1, 3), np.int64)  # cells, rows, columns
    for frame, y, x in np.ndindex(labels.shape):
        sums[labels[frame, y, x], 0] += 1
        sums[labels[frame, y, x], 1] += y
        sums[labels[frame, y, x], 2] += x
    regions, cells = np.empty((*labels.shape, SLOTS), np.int8), np.zeros((len(sums), REGIONS), np.int64)
    for frame, y, x in np.ndindex(labels.shape):
        label = labels[frame, y, x]
        below, right = y * sums[label, 0] >= sums[label, 1], x * sums[label, 0] >= sums[label, 2]
        inner = 0 < y < height - 1 and 0 < x < width - 1
        inner = inner and label == labels[frame, y - 1, x] == labels[frame, y + 1, x]
        inner = inner and label == labels[frame, y, x - 1] == labels[frame, y, x + 1]
        regions[frame, y, x, 0] = WHOLE
        regions[frame, y, x, 1] = BOUNDARY if boundary and not inner else NOWHERE
        regions[frame, y, x, 2] = QUADRANTS + 2 * below + right if quadrants else NOWHERE
        for slot in range(SLOTS):
            cells[label, regions[frame, y, x, slot]] += regions[frame, y, x, slot] != NOWHERE
    return regions, cells


@compiled
def _add_up(values: Floats, labels: Indices, regions: Regions, nodes: int, quadrants: bool) -> Floats:
    """Each segment's stack, with each statistic's sum of products in its place."""
    channels = values.shape[3]
    stacks = np.zeros((nodes, SIZES + (REGIONS + channels - 1) // channels, channels), values.dtype)
    rows, owners, places = values.reshape(-1, channels), labels.ravel(), regions.reshape(-1, SLOTS)
    for slot in range(1 if quadrants else 0, SLOTS):  # quadrants add up to the whole
        for cell in range(len(rows)):
            node, region, down, across = owners[cell], places[cell, slot], rows[cell, -2], rows[cell, -1]
            if region != NOWHERE:
                for channel in range(channels):
                    value = rows[cell, channel]
                    stacks[node, MEANS + region, channel] += value
                    stacks[node, VARIANCES + region, channel] += value * value
                    stacks[node, MOMENTS + 2 * region, channel] += value * down
                    stacks[node, MOMENTS + 2 * region + 1, channel] += value * across
    for whole, quadrant in np.ndindex(nodes, REGIONS - QUADRANTS):
        part = QUADRANTS + quadrant
        for channel in range(channels):
            stacks[whole, MEANS, channel] += stacks[whole, MEANS + part, channel]
            stacks[whole, VARIANCES, channel] += stacks[whole, VARIANCES + part, channel]
            stacks[whole, MOMENTS, channel] += stacks[whole, MOMENTS + 2 * part, channel]
            stacks[whole, MOMENTS + 1, channel] += stacks[whole, MOMENTS + 2 * part + 1, channel]
    return stacks


@compiled
def _average(stacks: Floats, cells: Indices, shape: tuple[int, int]) -> Floats:
    """Turn the sums into statistics, and give the spreads."""
    channels, number, spread = stacks.shape[2], stacks.dtype.type, np.empty((len(cells), 2), stacks.dtype)
    for node in range(len(cells)):
        for axis in range(2):
            total, squares = stacks[node, MEANS, axis - 2], stacks[node, VARIANCES, axis - 2]
            variance = max(squares - total * total / cells[node, WHOLE], 0) / cells[node, WHOLE]
            spread[node, axis] = np.sqrt(variance + (2 / shape[axis]) ** 2 / 12)  # a cell has its own
        per_down, per_across = number(1 / spread[node, 0]), number(1 / spread[node, 1])
        for region in range(REGIONS):
            if not cells[node, region]:
                continue
            share, moment = number(1 / cells[node, region]), MOMENTS + 2 * region
            down, across = stacks[node, MEANS + region, -2] * share, stacks[node, MEANS + region, -1] * share
            for channel in range(channels):
                mean = stacks[node, MEANS + region, channel] * share
                square = stacks[node, VARIANCES + region, channel] * share
                by_down, by_across = stacks[node, moment, channel] * share, stacks[node, moment + 1, channel] * share
                stacks[node, MEANS + region, channel] = mean
                stacks[node, VARIANCES + region, channel] = square - mean * mean
                stacks[node, moment, channel] = (by_down - mean * down) * per_down
                stacks[node, moment + 1, channel] = (by_across - mean * across) * per_across
            stacks[node, SIZES + region // channels, region % channels] = np.log(number(1 + cells[node, region])) / 4
    return spread


@compiled
def _share_out(
    gradient: Floats, values: Floats, labels: Indices, regions: Regions, cells: Indices, stacks: Floats, spread: Floats
) -> Floats:
    """From the stacks' gradient to that of the values."""
    by_cell = np.zeros_like(values)
    for frame, y, x, slot in np.ndindex(regions.shape):
        node, region = labels[frame, y, x], regions[frame, y, x, slot]
        if region == NOWHERE:
            continue
        share = values.dtype.type(1 / cells[node, region])
        down = (values[frame, y, x, -2] - stacks[node, MEANS + region, -2]) / spread[node, 0]
        across = (values[frame, y, x, -1] - stacks[node, MEANS + region, -1]) / spread[node, 1]
        for channel in range(values.shape[3] - 2):
            apart = values[frame, y, x, channel] - stacks[node, MEANS + region, channel]
            by_cell[frame, y, x, channel] += share * (
                gradient[node, MEANS + region, channel]
                + gradient[node, VARIANCES + region, channel] * (apart + apart)
                + gradient[node, MOMENTS + 2 * region, channel] * down
                + gradient[node, MOMENTS + 2 * region + 1, channel] * across
            )
    return by_cell
