"""COCO's run-length encoding: a mask is scanned column by column, into runs that begin with one of zeros."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Encoded:
    segmentation: dict[str, Any]  # size and counts
    bbox: list[int]  # left, top, width, height
    area: int


def encode_objects(ids: NDArray[np.int32]) -> Iterator[tuple[int, Encoded]]:
    """Each id but 0 of `ids` [H, W], from one scan."""
    height, width = ids.shape
    scan = ids.ravel("F")
    bounds = np.concatenate([[0], np.flatnonzero(scan[1:] != scan[:-1]) + 1, [scan.size]])
    owners = scan[bounds[:-1]]
    for number in np.unique(owners[owners > 0]).tolist():
        starts, stops = bounds[:-1][owners == number], bounds[1:][owners == number]
        runs = np.diff(np.stack([starts, stops], axis=1).ravel(), prepend=0, append=scan.size)
        (lefts, tops), (rights, bottoms) = np.divmod(starts, height), np.divmod(stops - 1, height)
        top, bottom = (0, height - 1) if (lefts != rights).any() else (tops.min(), bottoms.max())
        box = [int(side) for side in (lefts[0], top, rights[-1] - lefts[0] + 1, bottom - top + 1)]
        segmentation = {"size": [height, width], "counts": compress_runs(np.trim_zeros(runs, "b").tolist())}
        yield number, Encoded(segmentation, box, int((stops - starts).sum()))


def compress_runs(runs: list[int]) -> str:
    """From the fourth on, a run is its difference from the one two before. Five bits go in each character."""
    characters = []
    for index, run in enumerate(runs):
        value, more = run - runs[index - 2] if index > 2 else run, True
        while more:
            value, bits = divmod(value, 32)
            more = value != (-1 if bits >= 16 else 0)
            characters.append(48 + bits + 32 * more)
    return bytes(characters).decode()
