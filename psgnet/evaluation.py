"""Score a model, or any tool's masks, against the true masks of some clips."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Clip, Frame
from psgnet.data.images import check_shape, read_ids
from psgnet.errors import InputError
from psgnet.metrics.masks import MaskScorer
from psgnet.metrics.means import Means, Scores
from psgnet.metrics.pictures import score_rendering
from psgnet.model.network import Network
from psgnet.model.streaming import ParsedFrame, parse_clips
from psgnet.progress import progress_bar
from psgnet.threads import ordered_map


@dataclass(frozen=True)
class Comparison:
    """One labelled frame."""

    clip: str
    truth: NDArray[np.int32]  # [H, W]
    predicted: NDArray[np.int32]  # [H, W]
    pictures: dict[str, float]  # rendering scores


def labelled(clips: list[Clip], source: str | Path) -> list[Clip]:
    """Those of a source's clips that have true masks."""
    if found := [clip for clip in clips if clip.labelled_frames]:
        return found
    raise InputError(f"{source}: has no true masks to score against; they go in <clip>/masks/<frame>.png")


def evaluate_network(network: Network, clips: list[Clip], stills: bool, protocol: str, progress: bool) -> Scores:
    """Mask scores of the top level, and rendering scores of level 1."""

    wanted = [set(clip.labelled_frames) for clip in clips]

    def frames(clip: Clip, names: set[str]) -> Iterator[Frame]:
        """Unlabelled frames are parsed too, where motion and tracking need them."""
        return (frame for frame in clip.frames(geometry=True) if frame.name in names or not stills)

    def compare(parsed: ParsedFrame) -> Comparison:
        clip = clips[parsed.clip]
        pictures = score_rendering(parsed.graph.render(), parsed.frame, parsed.previous)
        return Comparison(clip.name, clip.true_ids(parsed.frame.name), parsed.graph.masks(), pictures)

    every = parse_clips(network, map(frames, clips, wanted), stills)
    scored = (parsed for parsed in every if parsed.frame.name in wanted[parsed.clip])
    return _score(ordered_map(compare, scored), len(clips), protocol, progress)


def evaluate_predictions(folder: Path, clips: list[Clip], protocol: str, progress: bool) -> Scores:
    """`folder` holds <clip>/<frame>.png for every true mask."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")

    def compare(clip: Clip, frame: str) -> Comparison:
        path = folder / clip.name / f"{frame}.png"
        if not path.is_file():
            raise InputError(f"{path}: this prediction is missing")
        truth, predicted = clip.true_ids(frame), read_ids(path)
        check_shape(path, predicted.shape, truth.shape)
        return Comparison(clip.name, truth, predicted, {})

    comparisons = (compare(clip, frame) for clip in clips for frame in clip.labelled_frames)
    return _score(comparisons, len(clips), protocol, progress)


def _score(comparisons: Iterable[Comparison], clips: int, protocol: str, progress: bool) -> Scores:
    masks, pictures = MaskScorer(protocol), Means()

    def mask_pair(frame: Comparison) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        pictures.add(**frame.pictures)
        return frame.truth, frame.predicted

    with progress_bar("Scoring", progress) as report:
        for done, (name, frames) in enumerate(groupby(comparisons, attrgetter("clip")), 1):
            masks.add_clip(map(mask_pair, frames))
            report(done / clips, name)
    return masks.result() | pictures.result()
