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
    # Masks are mostly runs, so it is the runs that are sorted and counted.
    trues, predictions = truth.ravel(), predicted.ravel()
    changes = np.flatnonzero((trues[1:] != trues[:-1]) | (predictions[1:] != predictions[:-1])) + 1
    bounds = np.concatenate([[0], changes, [truth.size]])
    (true_ids, rows), (predicted_ids, columns) = (_compact(ids[bounds[:-1]]) for ids in (trues, predictions))
    if len(true_ids) * len(predicted_ids) > MAX_CELLS:
        raise InputError(f"{len(true_ids)} true ids against {len(predicted_ids)} predicted are too many to be masks")
    known = true_ids >= 0
    overlap, rows, columns = _lay_out(bounds, rows, columns, truth.shape[1], band_step)
    overlap = overlap[known]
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
    """The distinct ids, and the place of each of `ids` among them."""
    ordered = np.sort(ids := ids.astype(np.int64))
    distinct = ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])]
    return distinct, distinct.searchsorted(ids)


@compiled
def _lay_out(bounds: Counts, rows: Counts, columns: Counts, width: int, step: int) -> tuple[Counts, Counts, Counts]:
    """From the runs' rows and columns in the table: the overlaps, and the row and column of every `step`th pixel."""
    overlap = np.zeros((rows.max() + 1, columns.max() + 1), np.int64)
    for run in range(len(rows)):
        overlap[rows[run], columns[run]] += bounds[run + 1] - bounds[run]
    shape, run = (-(-(bounds[-1] // width) // step), -(-width // step)), 0
    row_map, column_map = np.empty(shape, np.int64), np.empty(shape, np.int64)
    for y, x in np.ndindex(shape):
        while bounds[run + 1] <= step * (y * width + x):
            run += 1
        row_map[y, x], column_map[y, x] = rows[run], columns[run]
    return overlap, row_map, column_map


@compiled
def _count_bands(rows: Counts, columns: Counts, known: NDArray[np.bool_], width: int) -> tuple[Counts, Counts, Counts]:
    both = np.zeros((len(known), width), np.int64)
    true_band, predicted_band = np.zeros(len(known), np.int64), np.zeros(width, np.int64)
    true_near, predicted_near = np.empty(9, np.int64), np.empty(9, np.int64)  # the distinct ids around a pixel
    for y, x in np.ndindex(rows.shape):
        top, bottom, left, right = max(y - 1, 0), min(y + 2, rows.shape[0]), max(x - 1, 0), min(x + 2, rows.shape[1])
        unlike = 0
        for v in (top, y, bottom - 1):
            for u in (left, x, right - 1):
                unlike |= (rows[v, u] ^ rows[y, x]) | (columns[v, u] ^ columns[y, x])
        if not (unlike and known[rows[y, x]]):
            continue
        true_near[0], predicted_near[0], trues, predictions = rows[y, x], columns[y, x], 1, 1
        for v in range(top, bottom):
            for u in range(left, right):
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
