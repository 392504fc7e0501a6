"""Parse a source, or a sample of a large one, and score it for the HTML report."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, islice
from operator import attrgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Clip, Frame
from psgnet.graph.scene_graph import SceneGraph
from psgnet.metrics.masks import MaskScorer, score
from psgnet.metrics.means import Scores
from psgnet.model.network import Network
from psgnet.model.streaming import ParsedFrame, parse_clips
from psgnet.progress import progress_bar
from psgnet.report.page import Entry, as_json, write_page
from psgnet.report.sampling import evenly, share_out
from psgnet.report.sheet import frame_sheet

MAX_PARSED, LEAST_PARSED = 1000, 100  # frames in all, and in a row from one clip
MAX_SHOWN, LEAST_SHOWN = 100, 10  # frames in all, and from one clip
WORST = 10  # frames that are shown besides


@dataclass(frozen=True)
class Stretch:
    """The first `length` frames of a `piece` of a `clip`."""

    clip: Clip
    piece: Clip
    length: int | None

    def frames(self) -> Iterator[Frame]:
        return islice(self.piece.frames(geometry=True), self.length)


@dataclass(frozen=True)
class Seen:
    stretch: Stretch
    parsed: ParsedFrame
    graph: SceneGraph
    masks: tuple[NDArray[np.int32], NDArray[np.int32]] | None  # true and predicted, if the frame is labelled
    scores: Scores | None

    def entry(self) -> Entry:
        frame, clip = self.parsed.frame, self.stretch.clip
        numbered = frame.time is None or self.stretch.piece.settings == clip.settings  # a piece of video counts anew
        name = frame.name if numbered else f"{float(frame.time or 0):.2f} s"
        sheet = as_json(frame_sheet(self.graph, frame, self.parsed.previous, self.masks[0] if self.masks else None))
        return Entry(clip.name, name, self.scores, sheet)


def report_clips(network: Network, clips: list[Clip], title: str, out: Path, stills: bool, progress: bool) -> None:
    pieces = [(clip, piece) for clip in clips for piece in clip.pieces()]
    lengths = [len(piece) for _, piece in pieces]
    taken = share_out(lengths, MAX_PARSED, LEAST_PARSED)
    stretches = [Stretch(*pieces[index], count if count < lengths[index] else None) for index, count in taken.items()]
    counts = list(taken.values())
    shown = {index: evenly(counts[index], count) for index, count in share_out(counts, MAX_SHOWN, LEAST_SHOWN).items()}

    entries: dict[tuple[int, int], Entry] = {}
    worst: list[tuple[float, tuple[int, int], Seen]] = []
    scorer, parsed = MaskScorer("default"), 0

    def mask_pairs(index: int, frames: Iterator[ParsedFrame]) -> Iterator[tuple[NDArray[np.int32], NDArray[np.int32]]]:
        nonlocal parsed
        for number, seen in enumerate(_look(stretches[index], frames)):
            parsed += 1
            report(parsed / sum(counts), seen.stretch.clip.name)
            if number in shown.get(index, ()):
                entries[index, number] = seen.entry()
            if seen.scores and (miou := seen.scores["miou"]) is not None:
                (heapq.heappush if len(worst) < WORST else heapq.heappushpop)(worst, (-miou, (index, number), seen))
            if seen.masks:
                yield seen.masks

    with progress_bar("Reporting", progress) as report:
        for index, frames in groupby(parse_clips(network, map(Stretch.frames, stretches), stills), attrgetter("clip")):
            scorer.add_clip(mask_pairs(index, frames))
    for _, place, seen in worst:
        entries[place] = replace(entries.get(place) or seen.entry(), among_worst=True)
    total = parsed if sum(counts) == sum(lengths) else sum(map(len, clips))
    write_page(
        out, title, [entries[place] for place in sorted(entries)], parsed, total, scorer.result() if worst else None
    )


def _look(stretch: Stretch, frames: Iterator[ParsedFrame]) -> Iterator[Seen]:
    clip, labelled = stretch.clip, set(stretch.clip.labelled_frames)
    for parsed in frames:
        graph = parsed.graph_for(clip)
        masks = (clip.true_ids(parsed.frame.name), graph.masks()) if parsed.frame.name in labelled else None
        yield Seen(stretch, parsed, graph, masks, score(*masks) if masks else None)
