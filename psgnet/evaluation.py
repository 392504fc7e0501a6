"""Score a model, or any tool's masks, against the true masks of some clips."""

import logging
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, groupby, islice
from operator import attrgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Clip, Frame, check_shape
from psgnet.data.images import read_ids
from psgnet.errors import InputError
from psgnet.metrics.masks import Ids, MaskScorer, find_protocol
from psgnet.metrics.means import Means, Scores
from psgnet.metrics.pictures import score_rendering
from psgnet.model.network import Network
from psgnet.model.streaming import ParsedFrame, parse_clips
from psgnet.progress import progress_bar
from psgnet.team import ALONE, Team
from psgnet.threads import ordered_map

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Comparison:
    """One labelled frame."""

    clip: str
    truth: NDArray[np.int32]  # [H, W]
    predicted: NDArray[np.int32]  # [H, W]
    pictures: dict[str, float]  # rendering scores


@dataclass(frozen=True)
class Evaluation:
    overall: Scores
    clips: dict[str, Scores]


def labelled(clips: list[Clip], source: str | Path) -> list[Clip]:
    """Those of a source's clips that have true masks."""
    has_masks = [bool(clip.labelled_frames) for clip in clips]
    if not any(has_masks):
        raise InputError(f"{source}: has no true masks to score against; they go in <clip>/masks/<frame>.png")
    if left := has_masks.count(False):
        first = clips[has_masks.index(False)].name
        log.warning(
            "%s: %d of %d clips have no true masks and are not scored, such as %s", source, left, len(clips), first
        )
    return list(compress(clips, has_masks))


def evaluate_network(
    network: Network, clips: list[Clip], stills: bool, protocol: str, team: Team = ALONE, progress: bool = False
) -> Evaluation:
    """Mask scores of the top level, and rendering scores of level 1."""
    stills = stills or find_protocol(protocol).first_only

    def comparisons(own: list[Clip]) -> Iterator[Comparison]:
        wanted = [set(_scored_frames(clip, protocol)) for clip in own]

        def compare(parsed: ParsedFrame) -> Comparison:
            clip = own[parsed.clip]
            graph = parsed.graph_for(clip)
            pictures = score_rendering(graph.render(), parsed.frame, parsed.previous)
            return Comparison(clip.name, clip.true_ids(parsed.frame.name), graph.masks(), pictures)

        every = parse_clips(network, map(frames, own, wanted), stills)
        return ordered_map(compare, (parsed for parsed in every if parsed.frame.name in wanted[parsed.clip]))

    def frames(clip: Clip, names: set[str]) -> Iterator[Frame]:
        """Unlabelled frames are parsed too, where motion and tracking need them."""
        every = clip.frames(geometry=True)
        return islice((frame for frame in every if frame.name in names), len(names)) if stills else every

    return _score(comparisons, clips, protocol, team, progress)


def evaluate_predictions(folder: Path, clips: list[Clip], protocol: str, team: Team, progress: bool) -> Evaluation:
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

    def comparisons(own: list[Clip]) -> Iterator[Comparison]:
        return (compare(clip, frame) for clip in own for frame in _scored_frames(clip, protocol))

    return _score(comparisons, clips, protocol, team, progress)


def _scored_frames(clip: Clip, protocol: str) -> list[str]:
    return clip.labelled_frames[: 1 if find_protocol(protocol).first_only else None]


def _score(
    comparisons: Callable[[list[Clip]], Iterator[Comparison]],
    clips: list[Clip],
    protocol: str,
    team: Team,
    progress: bool,
) -> Evaluation:
    """Clips are shared out, and their sums added in order, so that a team's scores are those of one process."""
    own, sums = [clips[number] for number in team.share(list(map(len, clips)))], {}

    def mask_pairs(frames: Iterable[Comparison], pictures: Means) -> Iterator[tuple[Ids, Ids]]:
        for frame in frames:
            pictures.add(**frame.pictures)
            yield frame.truth, frame.predicted

    with progress_bar("Scoring", progress and team.leads) as report:
        for name, frames in groupby(comparisons(own), attrgetter("clip")):
            masks, pictures = sums[name] = MaskScorer(protocol), Means()
            masks.add_clip(mask_pairs(frames, pictures))
            report(len(sums) / len(own), name)

    everyones, all_masks, all_pictures, rows = ChainMap(*team.gather(sums)), MaskScorer(protocol), Means(), {}
    for name in (clip.name for clip in clips if clip.name in everyones):
        masks, pictures = everyones[name]
        rows[name] = masks.result() | pictures.result()
        all_masks.absorb(masks)
        all_pictures.absorb(pictures)
    return Evaluation(all_masks.result() | all_pictures.result(), rows)
