"""Frames at the working size with their lessons, computed once and kept in the user's cache folder.

A clip becomes a few shards, which are files of one fixed-size record a frame, and an index that is written last.
Names are a hash of the clip's files and of the settings, so a change to either is never served stale.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, islice, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from psgnet.data.clip import Clip, Frame
from psgnet.data.resize import Size
from psgnet.files import replacing
from psgnet.teachers.lesson import STILL
from psgnet.teachers.records import make_records, record_type

VERSION = 3  # raise it when the records or the teachers change
SHARD_FRAMES = 32


@dataclass(frozen=True)
class Shard:
    """Frames of one size, in their clip's order."""

    file: str
    frames: int
    height: int
    width: int
    log_depth: float | None  # the mean, in log metres, if there is depth
    has_normals: bool
    has_objects: bool
    has_motion: bool
    motion_frames: list[int]  # those that only motion taught

    def is_whole(self) -> bool:
        path, size = cache_folder() / self.file, self.frames * record_type((self.height, self.width)).itemsize
        return path.is_file() and path.stat().st_size == size

    def read(self, frame: int) -> np.void:
        kind = record_type((self.height, self.width))
        record: np.void = np.fromfile(cache_folder() / self.file, kind, count=1, offset=frame * kind.itemsize)[0]
        return record


def cache_folder() -> Path:
    return Path(os.environ.get("PSGNET_CACHE") or user_cache_path("psgnet"))


def store(file: str, data: bytes) -> None:
    with replacing(cache_folder() / file) as partial:
        partial.write_bytes(data)


def prepare(clip: Clip, size: Size, geometry: bool, motion: bool, go_on: Callable[[], bool]) -> Iterator[Shard]:
    """A clip's shards: from the cache, or else made from its frames for as long as `go_on` allows another."""
    stamps = [(str(path.absolute()), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in clip.files()]
    key = hashlib.sha256(
        repr((VERSION, size, geometry, motion, clip.format, clip.settings, stamps)).encode()
    ).hexdigest()[:32]
    index = cache_folder() / f"{key}.json"
    with suppress(FileNotFoundError, ValueError):  # a crash may have left the index empty
        shards = [Shard(**fields) for fields in json.loads(index.read_bytes())]
        if all(shard.is_whole() for shard in shards):
            return iter(shards)
    return _make(clip, size, geometry, motion, go_on, index)


def _make(
    clip: Clip, size: Size, geometry: bool, motion: bool, go_on: Callable[[], bool], index: Path
) -> Iterator[Shard]:
    shards, whole = [], True

    def allowed(_: Frame) -> bool:
        nonlocal whole
        return (whole := go_on())

    coming = make_records(takewhile(allowed, clip.frames(geometry)), clip.camera, size, motion)
    for _, run in groupby(coming, lambda record: record.dtype):
        while records := list(islice(run, SHARD_FRAMES)):
            shards.append(_write_shard(index.stem, np.concatenate(records)))
            yield shards[-1]
    if whole:
        with replacing(index) as partial:
            partial.write_text(json.dumps([vars(shard) for shard in shards]))


def _write_shard(key: str, records: NDArray[np.void]) -> Shard:
    data = records.tobytes()
    file = f"{key}-{zlib.crc32(data):08x}.frames"  # by content: a run that stops short ends on a different shard
    store(file, data)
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
        has_motion=bool(records["moves"].any()),
        motion_frames=np.flatnonzero((records["objects"] == STILL).any((1, 2))).tolist(),
    )
