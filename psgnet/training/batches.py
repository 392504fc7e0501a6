"""Random, augmented batches from prepared shards. A batch depends on the seed and the step alone."""

from collections import Counter

import numpy as np
from numpy.random import Generator

from psgnet.config import TrainingConfig
from psgnet.teachers.cache import NORMAL_UNIT, Shard
from psgnet.training.augment import Sample, crop, paste, recolour


class Batches:
    def __init__(self, shards: list[Shard], config: TrainingConfig, seed: int) -> None:
        self.shards, self.config, self.seed = shards, config, seed
        self.starts = np.cumsum([0, *(shard.frames for shard in shards)])
        self.shape = Counter((shard.height, shard.width) for shard in shards).most_common(1)[0][0]

    def __getitem__(self, step: int) -> Sample:
        random = np.random.default_rng([self.seed, step])
        plain = [self._draw(random) for _ in range(self.config.batch_size)]
        samples = [
            paste(sample, plain[index - 1], random) if random.random() < self.config.augment.paste else sample
            for index, sample in enumerate(plain)
        ]
        return Sample(*map(np.stack, zip(*(vars(sample).values() for sample in samples), strict=True)))

    def _draw(self, random: Generator) -> Sample:
        augment = self.config.augment
        frame = random.integers(self.starts[-1])
        which = np.searchsorted(self.starts, frame, side="right") - 1
        shard, index = self.shards[which], int(frame - self.starts[which])
        record = shard.read(index)
        before = shard.read(index - 1) if index and random.random() >= augment.stills else record
        geometry = np.empty((*record["log_depth"].shape, 4), np.float32)
        geometry[..., 0], geometry[..., 1:] = record["log_depth"], record["normals"] / np.float32(NORMAL_UNIT)
        sample = Sample(record["rgb"], before["rgb"], geometry, record["surfaces"], record["objects"])
        return recolour(crop(sample, self.shape, augment.zoom, random), augment.colour, random)
