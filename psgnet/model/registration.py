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

_PIXEL_LINKS = np.zeros((3, 3), np.int64)  # which link leads from a cell to each pixel around it
_PIXEL_LINKS[*(PIXEL_OFFSETS.T + 1)] = len(CELL_OFFSETS) + np.arange(len(PIXEL_OFFSETS))


def cells_to_pixels(labels: NDArray[np.int64], links: NDArray[np.float32], rgb: Image) -> Labels:
    """Each pixel of the working images [B, H, W, 3] joins the neighbouring cell that links to it best."""
    return np.stack(list(map(_join_cells, labels, links, rgb)))


@compiled
def _join_cells(labels: NDArray[np.int64], links: NDArray[np.float32], rgb: Image) -> Labels:
    """Colour settles close calls."""
    height, width = rgb.shape[:2]
    owners = np.empty((height, width), np.int32)
    for y in range(height):
        top, bottom = y // STRIDE, min((y + 1) // STRIDE, len(labels) - 1)
        for x in range(width):
            left, right = x // STRIDE, min((x + 1) // STRIDE, labels.shape[1] - 1)
            owners[y, x], best = labels[top, left], -np.inf
            if labels[top, left] == labels[top, right] == labels[bottom, left] == labels[bottom, right]:
                continue
            for row in range(top, bottom + 1):
                for column in range(left, right + 1):
                    v, u = STRIDE * row, STRIDE * column
                    link = links[row, column, _PIXEL_LINKS[y - v + 1, x - u + 1]]
                    score = link - COLOUR_COST * np.sqrt(_contrast(rgb, y, x, rgb, v, u))
                    if score > best:
                        owners[y, x], best = labels[row, column], score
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
    columns = [_straddle(x, width, labels.shape[1]) for x in range(width)]
    for y in range(height):
        top, bottom, down = _straddle(y, height, labels.shape[0])
        for x in range(width):
            left, right, across = columns[x]
            a, b, c, d = labels[top, left], labels[top, right], labels[bottom, left], labels[bottom, right]
            owners[y, x] = a
            if a == b == c == d:
                continue
            for_a = (1 - down) * (1 - across) / (COLOUR_TOLERANCE + _contrast(source, y, x, working, top, left))
            for_b = (1 - down) * across / (COLOUR_TOLERANCE + _contrast(source, y, x, working, top, right))
            for_c = down * (1 - across) / (COLOUR_TOLERANCE + _contrast(source, y, x, working, bottom, left))
            for_d = down * across / (COLOUR_TOLERANCE + _contrast(source, y, x, working, bottom, right))
            most = 0.0
            for label in (a, b, c, d):
                votes = for_a * (a == label) + for_b * (b == label) + for_c * (c == label) + for_d * (d == label)
                owners[y, x], most = label if votes > most else owners[y, x], max(votes, most)
    return owners


@compiled
def _straddle(index: int, fine: int, coarse: int) -> tuple[int, int, float]:
    """The coarse indices on each side of a fine one, and how far it is from the first to the second."""
    position = min(max((index + 0.5) * (coarse / fine) - 0.5, 0.0), coarse - 1.0)
    return int(position), min(int(position) + 1, coarse - 1), position - int(position)


@compiled
def _contrast(a: Image, y: int, x: int, b: Image, v: int, u: int) -> int:
    """Squared RGB distance between a[y, x] and b[v, u]."""
    total = 0
    for channel in range(3):
        step = np.int64(a[y, x, channel]) - np.int64(b[v, u, channel])
        total += int(step * step)
    return total
