"""Random, augmented batches from prepared shards. A batch depends on the seed, the step and the lessons alone."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray

from psgnet.config import TrainingConfig
from psgnet.teachers.cache import Shard
from psgnet.teachers.records import NORMAL_UNIT
from psgnet.team import ALONE, Team
from psgnet.training.augment import Sample, crop, degrade, paste, recolour
from psgnet.training.targets import DenseTensors, dense_tensors

RENDERED_PIXELS = 1024  # of each frame that is grouped


@dataclass(frozen=True)
class Batch:
    """One process's frames for one step. The first G are also grouped and rendered."""

    samples: Sample
    dense: DenseTensors
    pixels: NDArray[np.int64]  # [G, RENDERED_PIXELS], drawn at random, and numbered within the frame


class Batches:
    """A team's batches, side by side, are those of one process with as many times the `batch_size`."""

    def __init__(self, shards: list[Shard], config: TrainingConfig, seed: int, team: Team = ALONE) -> None:
        self.shards, self.config, self.seed, self.team = shards, config, seed, team
        self.frames_a_step = config.batch_size * team.size
        self.starts = np.cumsum([0, *(shard.frames for shard in shards)])
        self.shapes = np.repeat([(shard.height, shard.width) for shard in shards], np.diff(self.starts), axis=0)
        self.alike = {  # the frames of each shape
            tuple(shape): np.flatnonzero((self.shapes == shape).all(1)) for shape in np.unique(self.shapes, axis=0)
        }
        self.motion_frames = [
            int(start) + frame
            for start, shard in zip(self.starts, shards, strict=False)
            for frame in shard.motion_frames
        ]
        self.lessons: dict[int, NDArray[np.int16]] = {}  # objects [H, W] that stand in for a frame's stored labels

    def record(self, frame: int) -> np.void:
        """Frames are numbered through all of the shards."""
        which = np.searchsorted(self.starts, frame, side="right") - 1
        return self.shards[which].read(int(frame - self.starts[which]))

    def make(self, step: int, device: torch.device) -> Batch:
        size, augment = self.config.batch_size, self.config.augment
        shared = np.random.default_rng([self.seed, step])
        shape = tuple(shared.choice(self.shapes))  # so each frame is drawn as often as any other
        frames, streams = shared.choice(self.alike[shape], self.frames_a_step), shared.spawn(self.frames_a_step)
        own = range(self.team.rank * size, (self.team.rank + 1) * size)
        donors = [(slot - 1) % self.frames_a_step for slot in own]
        plain = {slot: self._draw(int(frames[slot]), streams[slot]) for slot in {*own, *donors}}

        grouped, others, pixels = [], [], []
        for slot, donor in zip(own, donors, strict=True):
            sample, random = plain[slot], streams[slot]
            sample = paste(sample, plain[donor], random) if random.random() < augment.paste else sample
            sample = degrade(sample, augment.degrade, random) if augment.degrade else sample
            if self._is_grouped(step * self.frames_a_step + slot):
                grouped.append(sample)
                pixels.append(random.integers(sample.objects.size, size=RENDERED_PIXELS))
            else:
                others.append(sample)
        samples = Sample(*map(np.stack, zip(*(vars(sample).values() for sample in grouped + others), strict=True)))
        with torch.cuda.device(device if device.type == "cuda" else -1):  # or pinning would claim the first GPU
            return Batch(samples, dense_tensors(samples, pinned=device.type == "cuda"), np.array(pixels, np.int64))

    def _is_grouped(self, drawn: int) -> bool:
        """Whether the frame that follows so many is among the `graph_share`, which are evenly spaced."""
        return math.ceil((drawn + 1) * self.config.graph_share) > math.ceil(drawn * self.config.graph_share)

    def _draw(self, frame: int, random: Generator) -> Sample:
        augment, record = self.config.augment, self.record(frame)
        before = self.record(frame - 1) if frame not in self.starts and random.random() >= augment.stills else record
        geometry = np.empty((*record["log_depth"].shape, 4), np.float32)
        geometry[..., 0], geometry[..., 1:] = record["log_depth"], record["normals"] / np.float32(NORMAL_UNIT)
        surfaces, objects = (self.lessons.get(frame, record[name]) for name in ("surfaces", "objects"))
        sample = Sample(record["rgb"], before["rgb"], geometry, surfaces, objects)
        return recolour(crop(sample, augment.zoom, random), augment.colour, random)
