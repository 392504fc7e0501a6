"""Scores of predicted masks: means over a frame's true objects, and then over frames."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.errors import InputError, suggest
from psgnet.metrics.contingency import Table, tabulate
from psgnet.metrics.davis import TrackScorer
from psgnet.metrics.means import Means, Scores

Ids = NDArray[np.integer]

PAPER_SIZE = 64
MASK_SCORES = ("recall", "miou", "mbo", "boundf", "ari", "fg_ari", "video_fg_ari", "segments")
TRACK_SCORES = ("j", "f", "j_and_f")


@dataclass(frozen=True)
class Protocol:
    size: int | None  # both maps are first strided down to this many pixels a side
    empty_boundf: float  # where neither mask has a boundary
    tracks: bool = False  # whether DAVIS's J and F are given too
    first_only: bool = False  # whether a clip is scored on its first labelled frame alone, taken as a still


PROTOCOLS = {
    "default": Protocol(size=None, empty_boundf=0.0),
    "paper": Protocol(size=PAPER_SIZE, empty_boundf=1.0),
    "davis": Protocol(size=None, empty_boundf=0.0, tracks=True),
    "eisen": Protocol(size=None, empty_boundf=0.0, first_only=True),
}


def find_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise InputError(f"no protocol is called '{name}'; {suggest(name, PROTOCOLS)}")
    return PROTOCOLS[name]


class MaskScorer:
    """Takes clips one at a time, and keeps only sums."""

    def __init__(self, protocol: str = "default") -> None:
        self.protocol = find_protocol(protocol)
        self.means = Means()
        self.frames = self.skipped = 0

    def add_clip(self, frames: Iterable[tuple[Ids, Ids]]) -> None:
        """Each frame is (truth, predicted), both [H, W]. True id 0 is background, and negative ids are void."""
        whole_clip: Counter[tuple[int, int]] = Counter()
        tracks = TrackScorer()
        for truth, predicted in islice(frames, 1 if self.protocol.first_only else None):
            table = self._tabulate(truth, predicted)
            if self.protocol.tracks:
                tracks.add(truth, predicted, table)
            objects = table.true_ids > 0
            if not objects.any():
                self.skipped += 1
                continue
            self.frames += 1
            self.means.add(**score_frame(table, self.protocol.empty_boundf))
            rows, columns = np.nonzero(table.overlap * objects[:, None])
            pairs = zip(table.true_ids[rows].tolist(), table.predicted_ids[columns].tolist(), strict=True)
            whole_clip.update(dict(zip(pairs, table.overlap[rows, columns].tolist(), strict=True)))
        if whole_clip:
            self.means.add(video_fg_ari=_sparse_rand_index(whole_clip))
        for j, f in tracks.result():
            self.means.add(j=j, f=f, j_and_f=(j + f) / 2)

    def absorb(self, other: "MaskScorer") -> None:
        self.means.absorb(other.means)
        self.frames, self.skipped = self.frames + other.frames, self.skipped + other.skipped

    def result(self) -> Scores:
        """Scores are None if no frame showed an object."""
        means, names = self.means.result(), MASK_SCORES + TRACK_SCORES * self.protocol.tracks
        return {name: means.get(name) for name in names} | {"frames": self.frames, "frames_skipped": self.skipped}

    def _tabulate(self, truth: Ids, predicted: Ids) -> Table:
        if size := self.protocol.size:
            kept = np.ix_(*(np.arange(size) * side // size for side in truth.shape))
            truth, predicted = truth[kept], predicted[kept]
        return tabulate(truth, predicted, band_step=max(1, round(min(truth.shape) / PAPER_SIZE)))


def score_frame(table: Table, empty_boundf: float) -> dict[str, float]:
    overlap, objects = table.overlap, np.flatnonzero(table.true_ids > 0)
    true_areas, predicted_areas = overlap.sum(1), overlap.sum(0)
    shared = overlap[objects]
    iou = shared / (true_areas[objects, None] + predicted_areas - shared)
    best, closest = iou.max(1), iou.argmax(1)
    bands = table.true_band[objects] + table.predicted_band[closest]
    boundf = np.where(bands > 0, 2 * table.band_overlap[objects, closest] / np.maximum(bands, 1), empty_boundf)
    return {
        "recall": np.count_nonzero(best >= 0.5) / len(objects),
        "miou": iou[scipy.optimize.linear_sum_assignment(iou, maximize=True)].sum() / len(objects),
        "mbo": best.sum() / len(objects),
        "boundf": boundf.sum() / len(objects),
        "ari": rand_index(overlap[overlap > 0].tolist(), true_areas.tolist(), predicted_areas.tolist()),
        "fg_ari": rand_index(shared[shared > 0].tolist(), true_areas[objects].tolist(), shared.sum(0).tolist()),
        "segments": len(table.predicted_ids),
    }


def rand_index(cells: list[int], rows: list[int], columns: list[int]) -> float:
    """The adjusted Rand index from a table's entries and its sums, in Python's integers, which cannot overflow."""
    both, true, predicted, total = (sum(n * (n - 1) for n in counts) for counts in (cells, rows, columns, [sum(cells)]))
    room = (true + predicted) * total - 2 * true * predicted
    return 2 * (both * total - true * predicted) / room if room else 1.0


def _sparse_rand_index(cells: Counter[tuple[int, int]]) -> float:
    rows: Counter[int] = Counter()
    columns: Counter[int] = Counter()
    for (row, column), count in cells.items():
        rows[row] += count
        columns[column] += count
    return rand_index(list(cells.values()), list(rows.values()), list(columns.values()))


def score(truth: Ids, predicted: Ids, protocol: str = "default") -> Scores:
    """Score integer ids, [H, W] or one clip's [T, H, W]. True id 0 is background; negative true ids are void.

    Gives recall, miou, mbo, boundf, ari, fg_ari, video_fg_ari, segments, frames and frames_skipped.
    The protocol `davis` adds j, f and j_and_f.
    """
    truth, predicted = np.asarray(truth), np.asarray(predicted)
    if truth.shape != predicted.shape or truth.ndim not in (2, 3) or truth.size == 0:
        raise InputError(f"masks must share one shape, [H, W] or [T, H, W], not {truth.shape} and {predicted.shape}")
    if truth.dtype.kind not in "iub" or predicted.dtype.kind not in "iub":
        raise InputError(f"masks must hold integer ids, not {truth.dtype} and {predicted.dtype}")
    scorer, frames = MaskScorer(protocol), (-1, *truth.shape[-2:])
    scorer.add_clip(zip(truth.reshape(frames), predicted.reshape(frames), strict=True))
    return scorer.result()
