"""Random, augmented batches from prepared shards. A batch depends on the seed, the step and the lessons alone."""

from collections import abc
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from psgnet.config import TrainingConfig
from psgnet.teachers.cache import Shard
from psgnet.teachers.records import NORMAL_UNIT
from psgnet.training.augment import Sample, crop, degrade, paste, recolour


class Batches:
    def __init__(self, shards: list[Shard], config: TrainingConfig, seed: int) -> None:
        self.shards, self.config, self.seed = shards, config, seed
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

    def onward(self, first: int) -> abc.Generator[Sample, None, None]:
        """The batches from step `first`, each made while the one before is in use."""
        with ThreadPoolExecutor(1) as pool:
            coming = pool.submit(self.__getitem__, first)
            for step in count(first + 1):
                batch, coming = coming.result(), pool.submit(self.__getitem__, step)
                yield batch

    def __getitem__(self, step: int) -> Sample:
        random = np.random.default_rng([self.seed, step])
        frames = self.alike[tuple(random.choice(self.shapes))]  # so each frame is drawn as often as any other
        plain = [self._draw(frame, random) for frame in random.choice(frames, self.config.batch_size).tolist()]
        samples = [
            paste(sample, plain[index - 1], random) if random.random() < self.config.augment.paste else sample
            for index, sample in enumerate(plain)
        ]
        if chance := self.config.augment.degrade:
            samples = [degrade(sample, chance, random) for sample in samples]
        return Sample(*map(np.stack, zip(*(vars(sample).values() for sample in samples), strict=True)))

    def _draw(self, frame: int, random: Generator) -> Sample:
        augment, record = self.config.augment, self.record(frame)
        before = self.record(frame - 1) if frame not in self.starts and random.random() >= augment.stills else record
        geometry = np.empty((*record["log_depth"].shape, 4), np.float32)
        geometry[..., 0], geometry[..., 1:] = record["log_depth"], record["normals"] / np.float32(NORMAL_UNIT)
        surfaces, objects = (self.lessons.get(frame, record[name]) for name in ("surfaces", "objects"))
        sample = Sample(record["rgb"], before["rgb"], geometry, surfaces, objects)
        return recolour(crop(sample, augment.zoom, random), augment.colour, random)
