"""The background behind a frame's things, as new nodes that carry on the surfaces around them."""

from typing import Any

import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.graph.layers import Labels
from psgnet.graph.level import PAINTED, Floats, Level
from psgnet.graph.texture import TERM_COUNT, paint, pixel_positions

BAND, TILE = 0.05, 0.03  # of the frame's side: how far around a hole the background is read, and a new node's width
MAX_SAMPLES = 1500
RIDGE = 1e-6  # keeps a slope level where the samples say nothing about it
PROBES = np.array([(-1, 0), (1, 0), (0, -1), (0, 1)])  # in spreads


def continue_background(parts: Level, pixels: Labels, surface: Labels) -> tuple[Level, Labels]:
    """Add nodes to one frame's finest level, and give the pixels [H, W] that it would have without its things.

    `surface` [N] is each part's floor or wall, and -1 for the parts of things. Each hole is shared out among the
    nearest floors and walls, and each share is cut into tiles.
    """
    surfaces, side = surface[pixels], np.sqrt(pixels.size)
    hidden, positions = surfaces < 0, pixel_positions(*pixels.shape)
    nearest = surfaces[*scipy.ndimage.distance_transform_edt(hidden, return_distances=False, return_indices=True)]
    shares = np.where(hidden, scipy.ndimage.label(hidden)[0] * (surface.max() + 1) + nearest, 0)
    shares = np.searchsorted(np.union1d(0, shares), shares)
    tiles = np.tensordot((pixels.shape[1], 1), np.indices(pixels.shape) // (1 + round(TILE * side)), 1)

    behind, columns = pixels.copy(), {name: [values] for name, values in parts.rows().items()}
    for share, box in enumerate(scipy.ndimage.find_objects(shares), 1):
        inside = shares[box] == share
        region = surfaces == nearest[box][inside][0]
        window = _window(region, box, 1 + round(BAND * side))
        known = region[window]
        step = np.count_nonzero(known) // MAX_SAMPLES + 1
        tile = np.unique(tiles[box][inside], return_inverse=True)[1]
        behind[box][inside] = sum(map(len, columns["frame"])) + tile
        owners, samples = pixels[window][known][::step], positions[window][known][::step]
        for name, values in _tiles(parts, tile, positions[box][inside], owners, samples).items():
            columns[name].append(values)
    return parts.with_columns(**{name: np.concatenate(values) for name, values in columns.items()}), behind


def _window(region: NDArray[np.bool_], box: tuple[slice, ...], reach: int) -> tuple[slice, ...]:
    """The `box`, widened by at least `reach` pixels, and by enough to hold some of the `region`."""
    window = tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in box)
    return window if region[window].any() else _window(region, box, 2 * reach)


def _tiles(parts: Level, tile: NDArray[np.int64], hole: Floats, owners: Labels, samples: Floats) -> dict[str, Any]:
    """Rows for the pixels at `hole` [P, 2], from what the nodes `owners` [S] paint at `samples` [S, 2].

    They paint the plane that fits the samples, plus a blend of the nearby samples' departures from it.
    """
    centroid = np.stack([np.bincount(tile, axis) for axis in hole.T], axis=1) / np.bincount(tile)[:, None]
    spread = np.full_like(centroid, TILE / np.sqrt(3))
    nearest = owners[scipy.spatial.distance.cdist(centroid, samples).argmin(1)]
    rows = {name: values[nearest] for name, values in parts.rows().items()}
    probes, middle = (centroid[:, None] + PROBES * spread[:, None]).reshape(-1, 2), samples.mean(0)
    weights = (scipy.spatial.distance.cdist(probes, samples, "sqeuclidean") + TILE**2) ** -2.5
    weights /= weights.sum(1, keepdims=True)
    offsets = samples - middle
    for name in rows.keys() & PAINTED:
        arrays = getattr(parts, name), parts.centroid, parts.spread, owners, samples
        values = paint(*arrays)
        slopes = np.linalg.solve(offsets.T @ offsets + RIDGE * len(samples) * np.eye(2), offsets.T @ values)
        blend = (probes - middle) @ slopes + weights @ (values - offsets @ slopes)
        up, down, left, right = blend.reshape(len(centroid), len(PROBES), -1).swapaxes(0, 1)
        ramp = np.stack([(up + down + left + right) / 4, (down - up) / 2, (right - left) / 2], axis=-1)
        rows[name] = np.pad(ramp, ((0, 0), (0, 0), (0, TERM_COUNT - 3))).astype(np.float32)
    return rows | {"centroid": centroid.astype(np.float32), "spread": spread.astype(np.float32)}
