"""From labels on the grid to labels on pixels, with edges where the picture has them."""

import numpy as np
from numpy.typing import NDArray

from psgnet.data.resize import resize_nearest
from psgnet.jit import compiled
from psgnet.model.grid import CELL_OFFSETS, PIXEL_OFFSETS, STRIDE

Image = NDArray[np.uint8]
Labels = NDArray[np.int32]

COLOUR_COST = 1e-3  # link strength given up for each step of RGB distance
COLOUR_TOLERANCE = 300.0  # squared RGB distance that halves a vote


@compiled
def cells_to_pixels(labels: NDArray[np.int64], links: NDArray[np.float32], rgb: Image) -> Labels:
    """Each pixel of the working image joins the neighbouring cell that links to it best. Colour settles close calls."""
    height, width = rgb.shape[:2]
    owners, best = np.zeros((height, width), np.int32), np.full((height, width), -np.inf, np.float32)
    for row in range(labels.shape[0]):
        for column in range(labels.shape[1]):
            y, x = STRIDE * row, STRIDE * column
            owners[y, x] = labels[row, column]
            for link in range(len(PIXEL_OFFSETS)):
                v, u = y + PIXEL_OFFSETS[link, 0], x + PIXEL_OFFSETS[link, 1]
                if 0 <= v < height and 0 <= u < width:
                    score = links[row, column, len(CELL_OFFSETS) + link] - COLOUR_COST * np.sqrt(
                        _contrast(rgb, y, x, rgb, v, u)
                    )
                    if score > best[v, u]:
                        owners[v, u], best[v, u] = labels[row, column], score
    return owners


def to_source_size(labels: Labels, working: Image, source: Image) -> Labels:
    """Labels on the `working` image, carried over to the `source` that it was scaled from."""
    if source.size <= working.size:
        return resize_nearest(labels, source.shape)
    return _enlarge(labels, working, source)


@compiled
def _enlarge(labels: Labels, working: Image, source: Image) -> Labels:
    """The four working pixels around each source pixel vote, by nearness and by likeness of colour."""
    height, width = source.shape[:2]
    owners = np.empty((height, width), np.int32)
    candidates, votes = np.empty(4, np.int32), np.empty(4)
    for y in range(height):
        top, bottom, down = _straddle(y, height, labels.shape[0])
        for x in range(width):
            left, right, across = _straddle(x, width, labels.shape[1])
            owners[y, x] = labels[top, left]
            if labels[top, left] == labels[top, right] == labels[bottom, left] == labels[bottom, right]:
                continue
            for corner in range(4):
                v, u = bottom if corner >> 1 else top, right if corner & 1 else left
                nearness = (down if corner >> 1 else 1 - down) * (across if corner & 1 else 1 - across)
                candidates[corner] = labels[v, u]
                votes[corner] = nearness / (COLOUR_TOLERANCE + _contrast(source, y, x, working, v, u))
            most = 0.0
            for corner in range(4):
                total = 0.0
                for other in range(4):
                    total += votes[other] * (candidates[other] == candidates[corner])
                if total > most:
                    owners[y, x], most = candidates[corner], total
    return owners


@compiled
def _straddle(index: int, fine: int, coarse: int) -> tuple[int, int, float]:
    """The coarse indices on each side of a fine one, and how far it is from the first to the second."""
    position = min(max((index + 0.5) * (coarse / fine) - 0.5, 0.0), coarse - 1.0)
    return int(position), min(int(position) + 1, coarse - 1), position - int(position)


@compiled
def _contrast(a: Image, y: int, x: int, b: Image, v: int, u: int) -> float:
    """Squared RGB distance between a[y, x] and b[v, u]."""
    total = 0.0
    for channel in range(3):
        total += (float(a[y, x, channel]) - float(b[v, u, channel])) ** 2
    return total
