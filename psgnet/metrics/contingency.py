"""The contingency table of true against predicted ids, from which every mask score follows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from psgnet.errors import InputError
from psgnet.jit import compiled

Counts = NDArray[np.int64]

MAX_CELLS = 25_000_000  # 5,000 true ids against 5,000 predicted


@dataclass(frozen=True)
class Table:
    """Rows are true ids and columns predicted ones, both ascending. Void pixels are in none of the counts.

    A mask's band is the pixels whose 3x3 neighbourhood is partly inside it and partly outside.
    """

    true_ids: Counts  # [R]
    predicted_ids: Counts  # [C]
    overlap: Counts  # [R, C], pixels in both masks
    band_overlap: Counts  # [R, C], pixels in both bands
    true_band: Counts  # [R]
    predicted_band: Counts  # [C]


def tabulate(truth: NDArray[np.integer], predicted: NDArray[np.integer], band_step: int = 1) -> Table:
    """Of two [H, W] maps; negative true ids are void. Bands are taken on every `band_step`th pixel."""
    true_ids, rows = _compact(truth)
    predicted_ids, columns = _compact(predicted)
    if len(true_ids) * len(predicted_ids) > MAX_CELLS:
        raise InputError(f"{len(true_ids)} true ids against {len(predicted_ids)} predicted are too many to be masks")
    known = true_ids >= 0
    overlap = np.bincount((rows * len(predicted_ids) + columns).ravel(), minlength=len(true_ids) * len(predicted_ids))
    overlap = overlap.reshape(len(true_ids), -1)[known]
    rows, columns = (np.ascontiguousarray(ids[::band_step, ::band_step]) for ids in (rows, columns))
    bands, true_band, predicted_band = _count_bands(rows, columns, known, len(predicted_ids))
    seen = overlap.any(0)
    return Table(
        true_ids[known],
        predicted_ids[seen],
        overlap[:, seen],
        bands[known][:, seen],
        true_band[known],
        predicted_band[seen],
    )


def _compact(ids: NDArray[np.integer]) -> tuple[Counts, Counts]:
    """The distinct ids, and each pixel's place among them. Masks are mostly runs, so only the runs are sorted."""
    flat = ids.ravel()
    bounds = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1, [flat.size]])
    distinct, places = np.unique(flat[bounds[:-1]], return_inverse=True)
    return distinct.astype(np.int64), places.repeat(bounds[1:] - bounds[:-1]).reshape(ids.shape)


@compiled
def _count_bands(rows: Counts, columns: Counts, known: NDArray[np.bool_], width: int) -> tuple[Counts, Counts, Counts]:
    both = np.zeros((len(known), width), np.int64)
    true_band, predicted_band = np.zeros(len(known), np.int64), np.zeros(width, np.int64)
    true_near, predicted_near = np.empty(9, np.int64), np.empty(9, np.int64)  # the distinct ids around a pixel
    for y, x in np.ndindex(rows.shape):
        if not known[rows[y, x]]:
            continue
        true_near[0], predicted_near[0], trues, predictions = rows[y, x], columns[y, x], 1, 1
        for v in range(max(y - 1, 0), min(y + 2, rows.shape[0])):
            for u in range(max(x - 1, 0), min(x + 2, rows.shape[1])):
                if (rows[v, u] != rows[y, x] or columns[v, u] != columns[y, x]) and known[rows[v, u]]:
                    trues = _include(true_near, trues, rows[v, u])
                    predictions = _include(predicted_near, predictions, columns[v, u])
        trues, predictions = trues * (trues > 1), predictions * (predictions > 1)  # one id alone is no edge
        for i in range(trues):
            true_band[true_near[i]] += 1
            for j in range(predictions):
                both[true_near[i], predicted_near[j]] += 1
        for j in range(predictions):
            predicted_band[predicted_near[j]] += 1
    return both, true_band, predicted_band


@compiled
def _include(members: Counts, count: int, value: int) -> int:
    """Add `value` to the set members[:count], and give its new size."""
    for index in range(count):
        if members[index] == value:
            return count
    members[count] = value
    return count + 1
