"""Score a model, or any tool's masks, against the true masks of some clips."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Clip
from psgnet.data.images import check_shape, read_ids
from psgnet.errors import InputError
from psgnet.metrics.masks import MaskScorer
from psgnet.metrics.means import Means, Scores
from psgnet.metrics.pictures import score_rendering
from psgnet.model.network import Network
from psgnet.model.parsing import Parser
from psgnet.progress import progress_bar

Pairs = Iterator[tuple[NDArray[np.int32], NDArray[np.int32]]]


def labelled(clips: list[Clip], source: str | Path) -> list[Clip]:
    """Those of a source's clips that have true masks."""
    if found := [clip for clip in clips if clip.labelled_frames]:
        return found
    raise InputError(f"{source}: has no true masks to score against; they go in <clip>/masks/<frame>.png")


def evaluate_network(network: Network, clips: list[Clip], stills: bool, protocol: str, progress: bool) -> Scores:
    """Mask scores of the top level, and rendering scores of level 1."""
    pictures = Means()

    def pairs(clip: Clip) -> Pairs:
        wanted, parse, previous = set(clip.labelled_frames), Parser(network, stills), None
        for frame in clip.frames(geometry=True):
            graph = parse(frame.rgb)
            if frame.name in wanted:
                pictures.add(**score_rendering(graph.render(), frame, None if stills else previous))
                yield clip.true_ids(frame.name), graph.masks()
            previous = frame

    return _score(clips, pairs, protocol, progress) | pictures.result()


def evaluate_predictions(folder: Path, clips: list[Clip], protocol: str, progress: bool) -> Scores:
    """`folder` holds <clip>/<frame>.png for every true mask."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")

    def pairs(clip: Clip) -> Pairs:
        for frame in clip.labelled_frames:
            path = folder / clip.name / f"{frame}.png"
            if not path.is_file():
                raise InputError(f"{path}: this prediction is missing")
            truth, predicted = clip.true_ids(frame), read_ids(path)
            check_shape(path, predicted.shape, truth.shape)
            yield truth, predicted

    return _score(clips, pairs, protocol, progress)


def _score(clips: list[Clip], pairs: Callable[[Clip], Pairs], protocol: str, progress: bool) -> Scores:
    scorer = MaskScorer(protocol)
    with progress_bar("Scoring", progress) as report:
        for done, clip in enumerate(clips, 1):
            scorer.add_clip(pairs(clip))
            report(done / len(clips), clip.name)
    return scorer.result()
