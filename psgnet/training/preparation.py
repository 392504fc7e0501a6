"""Before the first step: read the clips, run the teachers, and see that there is something to learn."""

import logging
import math
from collections import ChainMap
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from threading import Event

import numpy as np
import torch

from psgnet.config import AugmentConfig
from psgnet.data.clip import Clip
from psgnet.errors import InputError
from psgnet.model.network import Network
from psgnet.progress import progress_bar
from psgnet.teachers.cache import Shard, cache_folder, prepare, store
from psgnet.team import Team
from psgnet.training.budget import Budget
from psgnet.training.checkpoint import Job

MIN_READ = 100  # frames that are looked at, however late it is, before giving up
FEW_LESSONS = 20  # frames

log = logging.getLogger(__name__)


def prepare_clips(
    clips: list[Clip], name: str, job: Job, budget: Budget, earlier: int, team: Team, progress: bool
) -> list[Shard]:
    """The clips' shards. If time runs short, those of a random part of them. `name` is for messages.

    If a run on the clock had `earlier` frames before it stopped, no process prepares more than that.
    """
    model, rgb_only = job.config.model, job.rgb_only
    depth = any(clip.has_depth for clip in clips)
    geometry_teaches = depth and not rgb_only and not model.needs_motion
    taught = model.needs_teacher or model.needs_motion
    hint = "leave out --rgb-only, or " if depth and rgb_only and not model.needs_motion else ""
    advice = f"{hint}give video in which things move, or learn from appearance alone with --config psgnet-s"
    motion = model.needs_motion or (taught and job.config.training.motion_teacher)
    if taught and not (geometry_teaches or motion):
        raise InputError(f"{name}: gives no depth to learn from, and the config turns training.motion_teacher off")
    if taught and not geometry_teaches and all(len(clip) == 1 for clip in clips):
        raise InputError(f"{name}: single frames show no motion to learn from; {advice}")

    pieces = [piece for clip in clips for piece in clip.pieces()]
    enough = earlier if earlier and budget.steps is None else math.inf
    teach = partial(prepare, size=model.image_size, geometry=not rgb_only, motion=motion)
    shards = _pool(_read(pieces, teach, budget, enough, team, progress), team)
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


def _read(
    clips: list[Clip], teach: Callable[..., Iterator[Shard]], budget: Budget, enough: float, team: Team, progress: bool
) -> dict[int, list[Shard]]:
    """This process's share of the clips, by index."""
    own = np.random.default_rng(0).permutation(len(clips))[team.rank :: team.size].tolist()
    shards: dict[int, list[Shard]] = {index: [] for index in own}
    abandoned, expected = Event(), sum(len(clips[index]) for index in own)
    looked_at = prepared = 0  # frames

    with progress_bar("Teaching", progress) as report, ThreadPoolExecutor(torch.get_num_threads()) as pool:

        def must_stop() -> bool:
            late = budget.teachers_must_stop() and (prepared > 0 or looked_at > MIN_READ)
            return late or prepared >= enough or abandoned.is_set()

        def go_on() -> bool:
            nonlocal looked_at
            looked_at += 1
            report(looked_at / expected, "")
            return not must_stop()

        def read(index: int) -> None:
            nonlocal prepared
            if not must_stop():
                for shard in teach(clips[index], go_on=go_on):
                    shards[index].append(shard)
                    prepared += shard.frames

        try:
            list(pool.map(read, own))
        finally:
            abandoned.set()  # after a bad file or Ctrl-C, do not wait for a long clip
    return shards


def _pool(own: dict[int, list[Shard]], team: Team) -> list[Shard]:
    """The whole team's shards, in the clips' order. Those that another machine made are copied to this one's cache."""
    shares = team.gather(own)
    makers = {shard.file: rank for rank, share in enumerate(shares) for clip in share.values() for shard in clip}
    shards = [shard for _, clip in sorted(ChainMap(*shares).items()) for shard in clip]
    lacking = {shard.file for shard in shards if not shard.is_whole()}
    wanted = sorted(set().union(*team.gather(lacking)))
    offers = [file for file in wanted if makers[file] == team.rank]
    for turn in range(max(team.gather(len(offers)))):
        for sent in team.gather({file: (cache_folder() / file).read_bytes() for file in offers[turn : turn + 1]}):
            for file in lacking.intersection(sent):
                store(file, sent[file])
    team.meet()
    return shards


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
