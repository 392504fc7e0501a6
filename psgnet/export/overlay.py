"""Masks drawn over their frames: an H.264 video for each clip, or a picture for a single image."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Clip, Frame
from psgnet.data.image_clip import ImageClip
from psgnet.data.resize import resize_rgb
from psgnet.export.base import Exporter, Result, Write
from psgnet.files import replacing
from psgnet.graph.pictures import overlay, save_picture

MIN_TICKS = 10_000  # a second
ENCODING = {"crf": "20", "preset": "veryfast"}


class OverlayExporter(Exporter):
    outputs = ("overlays",)

    @contextmanager
    def clip(self, clip: Clip, number: int) -> Iterator[Write]:
        if isinstance(clip, ImageClip) and len(clip) == 1:
            yield lambda result: save_picture(_draw(result), self.path / f"{clip.name}.png")
            return
        with replacing(self.path / f"{clip.name}.mp4") as partial, Film(partial, clip.rate) as film:
            yield lambda result: film.add(_draw(result), result.frame)


class Film:
    """Frames keep their own times, so a variable rate stays as it was. All take the size of the first."""

    def __init__(self, path: Path, rate: Fraction) -> None:
        self.rate = rate.limit_denominator(1001)
        self.tick = Fraction(1, self.rate.numerator * math.ceil(MIN_TICKS / self.rate.numerator))
        self.container = av.open(path.absolute(), "w", format="mp4")
        self.stream = self.container.add_stream("libx264", self.rate, ENCODING, time_base=self.tick)
        self.origin, self.latest, self.count = Fraction(0), -1, 0

    def add(self, rgb: NDArray[np.uint8], frame: Frame) -> None:
        rgb = np.pad(rgb, [(0, len(rgb) % 2), (0, rgb.shape[1] % 2), (0, 0)], "edge")  # players need even sides
        time = self.count / self.rate if frame.time is None else frame.time
        codec = self.stream.codec_context
        if not self.count:
            codec.height, codec.width, self.origin = len(rgb), rgb.shape[1], time
        picture = av.VideoFrame.from_ndarray(resize_rgb(rgb, (codec.height, codec.width)), format="rgb24")
        self.latest, self.count = max(round((time - self.origin) / self.tick), self.latest + 1), self.count + 1
        picture.pts, picture.time_base = self.latest, self.tick
        self._mux(picture)

    def __enter__(self) -> "Film":
        return self

    def __exit__(self, fault: type[BaseException] | None, *_: object) -> None:
        with self.container:
            if fault is None:
                self._mux(None)

    def _mux(self, picture: av.VideoFrame | None) -> None:
        for packet in self.stream.encode(picture):
            packet.duration = round(1 / (self.rate * self.tick))
            self.container.mux(packet)


def _draw(result: Result) -> NDArray[np.uint8]:
    return overlay(result.frame.rgb, result.ids)
