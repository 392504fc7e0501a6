"""Kubric MOVi as TensorFlow Datasets stores it: <set>-<split>.tfrecord-<shard>-of-<shards>, one video a record."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import Clip, Frame, check_shape
from psgnet.data.formats.kubric import FOCAL_LENGTH, RATE, SENSOR_WIDTH, lens_camera, to_camera_axes
from psgnet.data.formats.tfrecord import read_example, record_offsets
from psgnet.data.images import read_ids, read_image, read_rgb, read_shape, unit_normals
from psgnet.errors import InputError, reading

SHARD = re.compile(r"[^.].*-(?P<split>\w+)\.tfrecord-(?P<number>\d+)-of-\d+")
FRAMES = 24


@dataclass(frozen=True)
class Video:
    """One record. Its passes are still PNG files."""

    rgb: list[bytes]
    depth: list[bytes]
    normals: list[bytes]
    masks: list[bytes]
    depth_range: NDArray[np.float32]  # [2], metres
    quaternions: NDArray[np.float32]  # [T, 4]
    camera: Camera


@dataclass
class MoviClip(Clip):
    format = "Kubric MOVi"

    offset: int  # bytes

    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        video = self._video
        with reading(self.path, "MOVi", IndexError):
            for index, encoded in enumerate(video.rgb):
                rgb, depth, normals = read_rgb(self.path, encoded), None, None
                if geometry and video.depth:
                    near, far = video.depth_range
                    stored = np.asarray(read_image(self.path, video.depth[index]), np.float32)
                    depth = video.camera.planar(near + (far - near) * stored / 65535)
                    check_shape(self.path, depth.shape, rgb.shape)
                if geometry and video.normals:
                    normals = unit_normals(read_rgb(self.path, video.normals[index]))
                    normals = to_camera_axes(normals, video.quaternions[index])
                    check_shape(self.path, normals.shape, rgb.shape)
                yield Frame(f"{index:05d}", rgb, depth, normals)

    def __len__(self) -> int:
        return FRAMES

    @property
    def settings(self) -> tuple[object, ...]:
        return (self.offset,)

    @property
    def camera(self) -> Camera:
        return self._video.camera

    @property
    def rate(self) -> Fraction:
        return RATE

    @property
    def has_depth(self) -> bool:
        return bool(self._video.depth)

    @property
    def labelled_frames(self) -> list[str]:
        return [f"{index:05d}" for index in range(len(self._video.masks))]

    def true_ids(self, frame: str) -> NDArray[np.int32]:
        ids = read_ids(self.path, self._video.masks[int(frame)])
        check_shape(self.path, ids.shape, read_shape(self.path, self._video.rgb[0]))
        return ids

    @property
    def _video(self) -> Video:
        return _read_video(self.path.absolute(), self.offset, self.path.stat().st_mtime_ns)


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    return [clip for path in sorted(folder.glob("*.tfrecord-*")) for clip in open_shard(path, place)]


def open_shard(path: Path, place: PurePosixPath) -> list[Clip]:
    """Clips are named by their places. Their own names could be had only by reading the whole set."""
    if not (shard := SHARD.fullmatch(path.name)):
        return []
    splits = ("validation", "val") if shard["split"] == "validation" else (shard["split"],)
    return [
        MoviClip(str(place / f"{shard['split']}-{shard['number']}-{index:03d}"), path, offset, splits=splits)
        for index, offset in enumerate(record_offsets(path))
    ]


@lru_cache(maxsize=4)
def _read_video(path: Path, offset: int, modified: int) -> Video:
    example = read_example(path, offset)
    with reading(path, "MOVi", LookupError):
        rgb, depth, normals, masks = map(example.strings, ("video", "depth", "normal", "segmentations"))
        if not rgb:
            raise InputError(f"{path}: its records have no 'video', so it is not MOVi")
        (focal_length,) = example.floats("camera/focal_length").tolist() or [FOCAL_LENGTH]
        (sensor_width,) = example.floats("camera/sensor_width").tolist() or [SENSOR_WIDTH]
        camera = lens_camera(focal_length, sensor_width, read_shape(path, rgb[0]))
        quaternions = example.floats("camera/quaternions").reshape(-1, 4)
        return Video(rgb, depth, normals, masks, example.floats("metadata/depth_range"), quaternions, camera)
