"""Before the first step: read the clips, run the teachers, and see that there is something to learn."""

import logging
from concurrent.futures import ThreadPoolExecutor
from itertools import count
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

MIN_READ = 100  # frames that are looked at, however late it is, before giving up
FEW_LESSONS = 20  # frames

log = logging.getLogger(__name__)


def prepare_clips(
    clips: list[Clip], name: str, model: ModelConfig, rgb_only: bool, budget: Budget, progress: bool
) -> list[Shard]:
    """The clips' shards. If time runs short, those of a random part of them. `name` is for messages."""
    depth = any(clip.has_depth for clip in clips)
    geometry_teaches = depth and not rgb_only and not model.needs_motion
    taught = model.needs_teacher or model.needs_motion
    hint = "leave out --rgb-only, or " if depth and rgb_only and not model.needs_motion else ""
    advice = f"{hint}give video in which things move, or learn from appearance alone with --config psgnet-s"
    if taught and not geometry_teaches and all(len(clip) == 1 for clip in clips):
        raise InputError(f"{name}: single frames show no motion to learn from; {advice}")

    shards = _read(clips, model.image_size, not rgb_only, taught, budget, progress)
    useful = [shard for shard in shards if (shard.has_motion if model.needs_motion else shard.has_objects)]
    lessons = sum(shard.frames for shard in useful)
    if taught and not lessons:
        where = " in the frames that there was time to read" if budget.teachers_must_stop() else ""
        also = ", and nothing stands out in its depth" if geometry_teaches else ""
        raise InputError(f"{name}: nothing moves apart from the camera{where}{also}; {advice}")
    if taught and lessons < FEW_LESSONS:
        log.warning(
            "%s: only %d frames have anything to teach, so expect a poor model; more clips would help", name, lessons
        )
    return shards


def _read(clips: list[Clip], size: int, geometry: bool, motion: bool, budget: Budget, progress: bool) -> list[Shard]:
    shards: list[list[Shard]] = [[] for _ in clips]
    abandoned, frames_read, expected = Event(), count(1), sum(map(len, clips))

    with progress_bar("Teaching", progress) as report, ThreadPoolExecutor(torch.get_num_threads()) as pool:

        def go_on() -> bool:
            done = next(frames_read)
            report(done / expected, "")
            return not (abandoned.is_set() or (budget.teachers_must_stop() and (done > MIN_READ or any(shards))))

        def read(index: int) -> None:
            if not (abandoned.is_set() or (budget.teachers_must_stop() and any(shards))):
                for shard in prepare(clips[index], size, geometry, motion, go_on):
                    shards[index].append(shard)

        try:
            list(pool.map(read, np.random.default_rng(0).permutation(len(clips))))
        finally:
            abandoned.set()  # after a bad file or Ctrl-C, do not wait for a long clip
    return [shard for clip in shards for shard in clip]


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
    if network.config.needs_motion or any(shard.motion_frames for shard in shards):
        network.taught.add("motion")
