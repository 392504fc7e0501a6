"""Inference on clips: frames are parsed side by side, and then tracked in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from psgnet.data.clip import Frame
from psgnet.graph.scene_graph import SceneGraph
from psgnet.model.network import Network
from psgnet.model.parsing import Parse, parse_frame
from psgnet.model.tracking import Tracker
from psgnet.threads import ordered_map

Job = tuple[int, Frame, Frame | None]


@dataclass(frozen=True)
class ParsedFrame:
    clip: int  # which of the clips it is from
    frame: Frame
    previous: Frame | None  # none for a still, a first frame, or one that follows a frame of another size
    graph: SceneGraph


def parse_clips(network: Network, clips: Iterable[Iterable[Frame]], stills: bool) -> Iterator[ParsedFrame]:
    """Every frame of every clip, in order. Only a few frames are held at a time."""

    def parse(job: Job) -> tuple[Job, Parse | None]:
        _, frame, previous = job
        repeated = previous is not None and np.array_equal(frame.rgb, previous.rgb)
        return job, None if repeated else parse_frame(network, frame, previous)

    tracker, tracked_clip = Tracker(), 0
    for (clip, frame, previous), found in ordered_map(parse, _jobs(clips, stills)):
        if stills or clip != tracked_clip:
            tracker, tracked_clip = Tracker(), clip
        if found:
            graph = found.graph.with_tracks(tracker.update(found.graph.objects, found.owners, found.back))
        else:
            graph = _at_rest(graph)
        yield ParsedFrame(clip, frame, previous, graph)


def _jobs(clips: Iterable[Iterable[Frame]], stills: bool) -> Iterator[Job]:
    for clip, frames in enumerate(clips):
        previous = None
        for frame in frames:
            yield clip, frame, previous if previous and previous.rgb.shape == frame.rgb.shape else None
            previous = None if stills else frame


def _at_rest(graph: SceneGraph) -> SceneGraph:
    """The graph of the same frame shown again."""
    levels = (replace(level, delta=0 * level.delta, velocity=0 * level.velocity) for level in graph.levels)
    return SceneGraph(tuple(levels), graph.pixels)
