"""The original PSGNet's TFRecords: new_tfdata/<attribute>/<trial>.tfrecords, a frame's raw bytes in each record."""

import math
import pickletools
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import Clip, Frame, check_size
from psgnet.data.formats.tdw import DEFAULT_CAMERA, projection_camera, unpack_depth
from psgnet.data.formats.tfrecord import read_example, record_offsets
from psgnet.data.images import colour_codes, unit_normals
from psgnet.data.listing import list_folders
from psgnet.errors import InputError, reading

SPLITS = {"new_tfdata": "train", "new_tfvaldata": "val"}
ATTRIBUTES = ("images", "depths", "normals", "objects", "projection_matrix", "reference_ids")
DEPTH_RANGE = 100.1  # metres


@dataclass
class RecordClip(Clip):
    format = "PSGNet TFRecords"

    sources: dict[str, Path]  # by attribute
    span: range  # of each file's records

    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        for index in self.span:
            depth = normals = None
            if geometry and "normals" in self.sources:
                normals = unit_normals(self._image("normals", index))
            if geometry and self.has_depth:
                depth = unpack_depth(self._image("depths", index), DEPTH_RANGE)
                depth = depth if normals is None else depth * normals.any(-1)
            yield Frame(f"{index:05d}", self._image("images", index), depth, normals)

    def __len__(self) -> int:
        return len(self.span)

    def files(self) -> list[Path]:
        return [path for attribute, path in self.sources.items() if attribute != "objects"]

    @property
    def settings(self) -> tuple[object, ...]:
        return (self.span,)

    @property
    def camera(self) -> Camera:
        if not (path := self.sources.get("projection_matrix")):
            return DEFAULT_CAMERA
        stored = _raw_bytes(path, self._offset("projection_matrix", self.span[0]))
        with reading(path, "a projection matrix"):
            return projection_camera(np.frombuffer(stored, "<f8" if len(stored) == 128 else "<f4"))

    @property
    def has_depth(self) -> bool:
        return "depths" in self.sources

    @property
    def labelled_frames(self) -> list[str]:
        return [f"{index:05d}" for index in self.span if "objects" in self.sources]

    def true_ids(self, frame: str) -> NDArray[np.int32]:
        return colour_codes(self._image("objects", int(frame)))

    def _image(self, attribute: str, index: int) -> NDArray[np.uint8]:
        stored = _raw_bytes(self.sources[attribute], self._offset(attribute, index))
        with reading(self.sources[attribute], "images"):
            return np.frombuffer(stored, np.uint8).reshape(*self._shape, 3).copy()

    def _offset(self, attribute: str, index: int) -> int:
        if attribute not in self._offsets:
            self._offsets[attribute] = np.array(record_offsets(self.sources[attribute]))
        if len(self._offsets[attribute]) < self.span.stop:
            raise InputError(f"{self.sources[attribute]}: has fewer records than its trial's {self.span.stop} frames")
        return int(self._offsets[attribute][index])

    @cached_property
    def _offsets(self) -> dict[str, NDArray[np.int64]]:
        return {}

    @cached_property
    def _shape(self) -> tuple[int, int]:
        """Square, unless meta.pkl has a shape that fits. Its opcodes are only listed: nothing in it is run."""
        pixels = len(_raw_bytes(self.path, 0)) // 3
        shape = math.isqrt(pixels), math.isqrt(pixels)
        for path in self.path.parent.glob("meta*.pkl"):
            with reading(path, "a pickle"):
                numbers = [value for code, value, _ in pickletools.genops(path.read_bytes()) if "INT" in code.name]
            shape = next(((a, b) for a, b in pairwise(numbers) if a and b and a * b == pixels), shape)
        check_size(self.path, shape[1], shape[0])
        return shape


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    """`folder` is a data set, or one split of it."""
    whole = [clip for split in SPLITS for clip in _read_split(folder / split, place / split)]
    return whole or _read_split(folder, place)


def _read_split(folder: Path, place: PurePosixPath) -> list[Clip]:
    if not any(folder.glob("images*/*.tfrecords")):
        return []
    homes = {attribute: found[0] for attribute in ATTRIBUTES if (found := list_folders(folder, attribute))}
    listed = {attribute: sorted(home.glob("[!.]*.tfrecords")) for attribute, home in homes.items()}
    listed = {attribute: paths for attribute, paths in listed.items() if paths}
    for attribute, paths in listed.items():
        if len(paths) != len(listed["images"]):
            raise InputError(
                f"{homes[attribute]}: has {len(paths)} files, but there are {len(listed['images'])} of images"
            )
    splits = tuple(split for name, split in SPLITS.items() if name == folder.resolve().name)
    clips: list[Clip] = []
    for trial in zip(*listed.values(), strict=True):
        sources = dict(zip(listed, trial, strict=True))
        spans = _spans(sources)
        for span in spans:
            name = sources["images"].stem + (f"-{span.start:05d}" if len(spans) > 1 else "")
            clips.append(RecordClip(str(place / name), sources["images"], sources, span, splits=splits))
    return clips


def _spans(sources: dict[str, Path]) -> list[range]:
    """The runs of records that follow one another in one trial."""
    count, cuts = len(record_offsets(sources["images"])), []
    if not count:
        raise InputError(f"{sources['images']}: holds no frames")
    if path := sources.get("reference_ids"):
        stored = b"".join(_raw_bytes(path, offset) for offset in record_offsets(path))
        with reading(path, "a trial and a frame number for each image"):
            ids = np.frombuffer(stored, "<i8" if len(stored) == 16 * count else "<i4").reshape(count, 2)
        cuts = (np.flatnonzero((np.diff(ids, axis=0) != (0, 1)).any(1)) + 1).tolist()
    return [range(*ends) for ends in pairwise([0, *cuts, count])]


def _raw_bytes(path: Path, offset: int) -> bytes:
    """Of the feature that is named like the file's folder, or else of the record's first."""
    example = read_example(path, offset)
    key = path.parent.name if path.parent.name in example.features else next(iter(example.features), "")
    return b"".join(example.strings(key)) or example.floats(key).tobytes()
