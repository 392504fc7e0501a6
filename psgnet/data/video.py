"""Video files, decoded in order and shown as a player would show them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Any, Self, cast

import av
import numpy as np

from psgnet.data.clip import PIECE_FRAMES, Clip, Frame, check_size
from psgnet.errors import InputError, reading

VIDEO_SUFFIXES = frozenset(
    {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg"}
    | {".mts", ".m2ts", ".wmv", ".ogv", ".gif", ".3gp", ".flv"}
)
END_SLACK = 0.25  # seconds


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
        tick = _fraction(stream.time_base or 1)
        if self.start > -math.inf:
            _container(stream).seek(int(self.start / tick), stream=stream)  # to the keyframe before
        for packet in self._packets(stream):
            for picture in stream.decode(packet):
                time = None if picture.pts is None else picture.pts * tick
                if time is not None and time >= self.stop:
                    return
                if time is None or time >= self.start:
                    yield picture, time

    def _packets(self, stream: av.VideoStream) -> Iterator[Any]:
        """A Matroska file that was cut short just ends, so the times of all its streams are held against its header."""
        container, reached, longest_gap = _container(stream), max(self.start, 0.0), END_SLACK
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                end = (packet.pts + (packet.duration or 0)) * float(packet.time_base)
                reached, longest_gap = max(reached, end), max(longest_gap, end - reached)
            if packet.stream is stream:
                if packet.is_corrupt:
                    raise InputError(f"{self.path}: is damaged or cut short, near byte {packet.pos}")
                yield packet
        if "matroska" in container.format.name and reached + longest_gap < _seconds(stream):
            raise InputError(
                f"{self.path}: is damaged or cut short, at {reached:.1f} of {_seconds(stream):.1f} seconds"
            )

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


def _container(stream: av.VideoStream) -> av.container.InputContainer:
    return cast(av.container.InputContainer, stream.container)


def _seconds(stream: av.VideoStream) -> float:
    return (_container(stream).duration or 0) / av.time_base
