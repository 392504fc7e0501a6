"""Video files, decoded in order and shown as a player would show them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from psgnet.data.clip import Clip, Frame, check_size
from psgnet.errors import InputError, reading

VIDEO_SUFFIXES = frozenset(
    {
        ".mp4",
        ".m4v",
        ".mov",
        ".mkv",
        ".webm",
        ".avi",
        ".mpg",
        ".mpeg",
        ".mts",
        ".wmv",
        ".ogv",
        ".gif",
        ".3gp",
        ".flv",
        ".m2ts",
    }
)


class VideoClip(Clip):
    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        with self._stream() as (container, stream):
            index = -1
            for index, picture in enumerate(container.decode(stream)):
                width = round(picture.width * (stream.sample_aspect_ratio or 1))  # square pixels
                check_size(self.path, width, picture.height)
                rgb = picture.to_ndarray(format="rgb24", width=width, height=picture.height)
                yield Frame(f"{index:05d}", np.ascontiguousarray(np.rot90(rgb, round(picture.rotation / 90)), np.uint8))
        if index < 0:
            raise InputError(f"{self.path}: holds no frames")

    def files(self) -> list[Path]:
        return [self.path]

    def __len__(self) -> int:
        with self._stream() as (container, stream):
            seconds = (container.duration or 0) / av.time_base
            return max(stream.frames or round(seconds * (stream.average_rate or 0)), 1)

    @contextmanager
    def _stream(self) -> Iterator[tuple[av.container.InputContainer, av.VideoStream]]:
        with (
            reading(self.path, "video", av.FFmpegError),
            av.open(self.path.absolute()) as container,
        ):
            if not container.streams.video:
                raise InputError(f"{self.path}: holds no video stream")
            yield container, container.streams.video[0]
