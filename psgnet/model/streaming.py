"""Inference on clips: frames are parsed side by side, and then tracked in order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby, islice

import numpy as np

from psgnet.data.clip import Clip, Frame
from psgnet.data.resize import working_size
from psgnet.graph.scene_graph import SceneGraph
from psgnet.model.network import Network
from psgnet.model.parsing import Parse, parse_frames
from psgnet.model.tracking import Tracker, number_by_size
from psgnet.threads import ordered_map

Job = tuple[int, Frame, Frame | None]

BATCH_PIXELS = {"cpu": 6 * 128 * 128, "cuda": 64 * 128 * 128}  # of the frames that are parsed at once


@dataclass(frozen=True)
class ParsedFrame:
    clip: int  # which of the clips it is from
    frame: Frame
    previous: Frame | None  # none for a still, a first frame, or one that follows a frame of another size
    graph: SceneGraph

    def graph_for(self, clip: Clip) -> SceneGraph:
        """With ids as the clip's data set has them: some count each floor and wall as an object."""
        return self.graph if clip.has_background else self.graph.all_objects()


def parse_clips(network: Network, clips: Iterable[Iterable[Frame]], stills: bool) -> Iterator[ParsedFrame]:
    """Every frame of every clip, in order. Only a few batches are held at a time."""

    def parse(batch: list[Job]) -> list[tuple[Job, Parse | None]]:
        repeated = [bool(previous and np.array_equal(frame.rgb, previous.rgb)) for _, frame, previous in batch]
        new = [job[1:] for job, again in zip(batch, repeated, strict=True) if not again]
        found = iter(parse_frames(network, new) if new else ())
        return [(job, None if again else next(found)) for job, again in zip(batch, repeated, strict=True)]

    tracker, tracked_clip = Tracker(), 0
    for (clip, frame, previous), found in chain.from_iterable(ordered_map(parse, _batches(network, clips, stills))):
        if clip != tracked_clip:
            tracker, tracked_clip = Tracker(), clip
        if found:
            objects = found.graph.objects
            ids = number_by_size(objects) if stills else tracker.update(objects, found.working.owners(), found.back)
            graph = found.graph.with_tracks(ids)
        else:
            graph = _at_rest(graph)
        yield ParsedFrame(clip, frame, previous, graph)


def _batches(network: Network, clips: Iterable[Iterable[Frame]], stills: bool) -> Iterator[list[Job]]:
    """A batch stays within a clip, so that not even the rounding of a clip's results depends on the others."""
    for clip, frames in enumerate(clips):
        for shape, run in groupby(frames, lambda frame: frame.rgb.shape):
            pixels = max(shape[0] * shape[1], working_size(shape, network.config.image_size) ** 2)
            jobs = _jobs(clip, run, stills)
            while batch := list(islice(jobs, max(BATCH_PIXELS[network.device.type] // pixels, 1))):
                yield batch


def _jobs(clip: int, frames: Iterator[Frame], stills: bool) -> Iterator[Job]:
    previous = None
    for frame in frames:
        yield clip, frame, previous
        previous = None if stills else frame


def _at_rest(graph: SceneGraph) -> SceneGraph:
    """The graph of the same frame shown again."""
    levels = (replace(level, delta=0 * level.delta, velocity=0 * level.velocity) for level in graph.levels)
    return SceneGraph(tuple(levels), graph.pixels)
