"""Between a source's size and the size that the network works at."""

import math
from typing import TypeVar

import cv2
import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value", bound=np.generic)
Size = int | tuple[int, int]  # pixels a side: exactly, or the least and the most

SIDE_MULTIPLE = 16


def working_size(shape: tuple[int, ...], size: Size) -> int:
    """A frame's own size, as the side of a square of its area, brought within `size`."""
    return round(float(np.clip(math.sqrt(shape[0] * shape[1]), np.min(size), np.max(size))))


def working_shape(shape: tuple[int, ...], size: Size) -> tuple[int, int]:
    """About `working_size` squared pixels, in nearly the proportions of `shape`."""
    size = working_size(shape, size)
    stretch = min(max(math.sqrt(shape[0] / shape[1]), SIDE_MULTIPLE / size), size / SIDE_MULTIPLE)
    height, width = (round(side / SIDE_MULTIPLE) * SIDE_MULTIPLE for side in (size * stretch, size / stretch))
    return height, width


def shape_within(shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """Scaled down, if need be, to have no side longer than `side`."""
    factor = min(side / max(shape[:2]), 1)
    return max(round(shape[0] * factor), 1), max(round(shape[1] * factor), 1)


def resize_rgb(rgb: NDArray[np.uint8], shape: tuple[int, ...]) -> NDArray[np.uint8]:
    method = cv2.INTER_AREA if shape[0] < len(rgb) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(rgb, (shape[1], shape[0]), interpolation=method), np.uint8)


def resize_nearest(values: NDArray[Value], shape: tuple[int, ...]) -> NDArray[Value]:
    """For ids and depth, which must never be blended. `values` is [H, W, ...]."""
    for axis in (0, 1):
        if values.shape[axis] != shape[axis]:
            values = values.take((2 * np.arange(shape[axis]) + 1) * values.shape[axis] // (2 * shape[axis]), axis)
    return values
