"""Video files, decoded in order and shown as a player would show them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, Self

import av
import numpy as np

from psgnet.data.clip import PIECE_FRAMES, Clip, Frame, check_size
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


@dataclass
class VideoClip(Clip):
    format = "video"

    start: float = -math.inf  # a piece holds the frames from this time, in seconds, up to `stop`
    stop: float = math.inf

    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        with self._stream() as stream:
            index = -1
            for index, (picture, time) in enumerate(self._pictures(stream)):
                width = round(picture.width * (stream.sample_aspect_ratio or 1))  # square pixels
                check_size(self.path, width, picture.height)
                rgb = picture.to_ndarray(format="rgb24", width=width, height=picture.height)
                upright = np.ascontiguousarray(np.rot90(rgb, round(picture.rotation / 90)), np.uint8)
                yield Frame(f"{index:05d}", upright, time=time)
        if index < 0 and self.start == -math.inf:
            raise InputError(f"{self.path}: holds no frames")

    def __len__(self) -> int:
        if self.settings != (-math.inf, math.inf):
            return PIECE_FRAMES
        with self._stream() as stream:
            return max(stream.frames or round(_seconds(stream) * (stream.average_rate or 0)), 1)

    def pieces(self) -> list[Self]:
        count = len(self) // PIECE_FRAMES
        with self._stream() as stream:
            first, seconds = float((stream.start_time or 0) * (stream.time_base or 0)), _seconds(stream)
        cuts = [first + seconds * index / count for index in range(1, count) if seconds]
        return [replace(self, start=start, stop=stop) for start, stop in pairwise([-math.inf, *cuts, math.inf])]

    @property
    def settings(self) -> tuple[object, ...]:
        return self.start, self.stop

    @property
    def rate(self) -> Fraction:
        with self._stream() as stream:
            return _fraction(stream.average_rate or stream.guessed_rate or super().rate)

    def _pictures(self, stream: av.VideoStream) -> Iterator[tuple[av.VideoFrame, Fraction | None]]:
        container, tick = stream.container, _fraction(stream.time_base or 1)
        assert isinstance(container, av.container.InputContainer)
        if self.start > -math.inf:
            container.seek(int(self.start / tick), stream=stream)  # to the keyframe before
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise InputError(f"{self.path}: is damaged or cut short, near byte {packet.pos}")
            for picture in stream.decode(packet):
                time = None if picture.pts is None else picture.pts * tick
                if time is not None and time >= self.stop:
                    return
                if time is None or time >= self.start:
                    yield picture, time

    @contextmanager
    def _stream(self) -> Iterator[av.VideoStream]:
        with reading(self.path, "video", av.FFmpegError), av.open(self.path.absolute()) as container:
            if not container.streams.video:
                raise InputError(f"{self.path}: holds no video stream")
            stream = container.streams.video[0]
            check_size(self.path, stream.codec_context.width, stream.codec_context.height)
            yield stream


def _fraction(ratio: Any) -> Fraction:
    return Fraction(ratio.numerator, ratio.denominator)


def _seconds(stream: av.VideoStream) -> float:
    assert isinstance(stream.container, av.container.InputContainer)
    return (stream.container.duration or 0) / av.time_base
