"""Frames at the working size with their lessons, computed once and kept in the user's cache folder.

A clip becomes a few shards, which are files of one fixed-size record a frame, and an index that is written last.
Names are a hash of the clip's files and of the settings, so a change to either is never served stale.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from psgnet.data.clip import Clip, Frame
from psgnet.data.resize import resize_nearest, resize_rgb, working_shape
from psgnet.files import replacing
from psgnet.teachers.geometry import teach_from_geometry

VERSION = 1  # raise it when the records or the teachers change
SHARD_FRAMES = 32
TEACHER_ZOOM = 2.25  # the teacher sees up to this many times the working size
NORMAL_UNIT = 127


@dataclass(frozen=True)
class Shard:
    """Consecutive frames of one size."""

    file: str
    frames: int
    height: int
    width: int
    log_depth: float | None  # the mean, in log metres, if there is depth
    has_normals: bool
    has_objects: bool

    def read(self, frame: int) -> np.void:
        kind = _record_type((self.height, self.width))
        record: np.void = np.fromfile(cache_folder() / self.file, kind, count=1, offset=frame * kind.itemsize)[0]
        return record


def cache_folder() -> Path:
    return Path(os.environ.get("PSGNET_CACHE") or user_cache_path("psgnet"))


def prepare(clip: Clip, size: int, geometry: bool) -> Iterator[Shard]:
    """A clip's shards: from the cache, or else made one at a time for as long as the caller asks."""
    stamps = [(str(path.absolute()), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in clip.files()]
    key = hashlib.sha256(repr((VERSION, size, geometry, clip.settings, stamps)).encode()).hexdigest()[:32]
    index = cache_folder() / f"{key}.json"
    if index.exists():
        shards = [Shard(**fields) for fields in json.loads(index.read_bytes())]
        if all((cache_folder() / shard.file).exists() for shard in shards):
            yield from shards
            return

    shards = []
    for _, run in groupby((_record(frame, clip, size) for frame in clip.frames(geometry)), lambda record: record.dtype):
        while records := list(islice(run, SHARD_FRAMES)):
            shards.append(_write_shard(f"{key}-{len(shards)}.frames", np.concatenate(records)))
            yield shards[-1]
    with replacing(index) as partial:
        partial.write_text(json.dumps([vars(shard) for shard in shards]))


def _record_type(shape: tuple[int, int]) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("rgb", np.uint8, (*shape, 3)),
            ("normals", np.int8, (*shape, 3)),  # times NORMAL_UNIT; zeros where missing
            ("log_depth", np.float16, shape),  # NaN where missing
            ("surfaces", np.int16, shape),
            ("objects", np.int16, shape),
        ]
    )


def _record(frame: Frame, clip: Clip, size: int) -> NDArray[np.void]:
    shape = working_shape(frame.rgb.shape, size)
    record = np.zeros(1, _record_type(shape))
    record["rgb"], record["log_depth"] = resize_rgb(frame.rgb, shape), np.nan
    normals = frame.normals
    if frame.depth is not None:
        step = max(1.0, np.sqrt(frame.depth.size) / (TEACHER_ZOOM * size))
        view = [max(1, round(side / step)) for side in frame.depth.shape]
        depth = resize_nearest(frame.depth, tuple(view))
        lesson, derived = teach_from_geometry(resize_rgb(frame.rgb, depth.shape), depth, clip.camera)
        normals = derived if normals is None else normals
        record["surfaces"] = resize_nearest(lesson.surfaces, shape)
        record["objects"] = resize_nearest(lesson.objects, shape)
        depth = resize_nearest(depth, shape)
        record["log_depth"] = np.log(depth, out=np.full_like(depth, np.nan), where=depth > 0)
    if normals is not None:
        record["normals"] = np.rint(resize_nearest(normals, shape) * NORMAL_UNIT)
    return record


def _write_shard(file: str, records: NDArray[np.void]) -> Shard:
    with replacing(cache_folder() / file) as partial:
        partial.write_bytes(records.tobytes())
    log_depth = records["log_depth"][:, ::4, ::4].astype(np.float32)
    known = log_depth[np.isfinite(log_depth)]
    frames, height, width = records["objects"].shape
    return Shard(
        file,
        frames,
        height,
        width,
        log_depth=float(known.mean()) if len(known) else None,
        has_normals=bool(records["normals"].any()),
        has_objects=bool((records["objects"] > 0).any()),
    )
