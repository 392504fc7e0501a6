"""Before the first step: read the clips, run the teachers, and see that there is something to learn."""

from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import torch

from psgnet.config import AugmentConfig, ModelConfig
from psgnet.data.clip import Clip
from psgnet.errors import InputError
from psgnet.model.network import Network
from psgnet.progress import progress_bar
from psgnet.teachers.cache import Shard, prepare
from psgnet.training.budget import Budget

WITHOUT_TEACHER = "this recipe learns its affinities from depth. To learn from RGB alone, use --config psgnet-s"


def prepare_clips(
    clips: list[Clip], name: str, model: ModelConfig, rgb_only: bool, budget: Budget, progress: bool
) -> list[Shard]:
    """The clips' shards. If time runs short, those of a random part of them. `name` is for messages."""
    if model.needs_teacher and (rgb_only or not any(clip.has_depth for clip in clips)):
        raise InputError(f"{name}: {'--rgb-only hides depth' if rgb_only else 'has no depth'}, and {WITHOUT_TEACHER}")
    shards: list[list[Shard]] = [[] for _ in clips]
    abandoned = Event()

    def must_stop() -> bool:
        return abandoned.is_set() or (budget.teachers_must_stop() and any(shards))

    def read(index: int) -> None:
        coming = prepare(clips[index], model.image_size, geometry=not rgb_only)
        while not must_stop() and (shard := next(coming, None)):
            shards[index].append(shard)

    with progress_bar("Teaching", progress) as report, ThreadPoolExecutor(torch.get_num_threads()) as pool:
        try:
            for done, _ in enumerate(pool.map(read, np.random.default_rng(0).permutation(len(clips))), 1):
                report(done / len(clips), f"{done} of {len(clips)} clips")
        finally:
            abandoned.set()  # after a bad file or Ctrl-C, do not wait for a long clip
    ready = [shard for clip in shards for shard in clip]
    if model.needs_teacher and not any(shard.has_objects for shard in ready):
        raise InputError(f"{name}: nothing stands out from the backdrop in its depth, and {WITHOUT_TEACHER}")
    return ready


def note_what_is_taught(network: Network, shards: list[Shard], augment: AugmentConfig) -> None:
    """Record which outputs this data trains, and centre depth on the data's own scale."""
    if log_depths := [shard.log_depth for shard in shards if shard.log_depth is not None]:
        network.log_depth_origin.fill_(float(np.median(log_depths)))
        network.taught.add("depth")
    if any(shard.has_normals for shard in shards):
        network.taught.add("normals")
    if augment.stills < 1 and any(shard.frames > 1 for shard in shards):
        network.taught.add("delta")
    if network.config.needs_teacher:
        network.taught.add("backdrop")
