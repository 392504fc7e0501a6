"""What every reader yields. File formats end here."""

import hashlib
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.errors import InputError

VOID = -1  # the true id of a pixel that nobody labelled
MAX_PIXELS, MAX_SIDE = 8192 * 8192, 16384
PIECE_FRAMES = 300


@dataclass(frozen=True)
class Frame:
    name: str
    rgb: NDArray[np.uint8]  # [H, W, 3]
    depth: NDArray[np.float32] | None = None  # [H, W], planar, in metres; 0 where missing
    normals: NDArray[np.float32] | None = None  # [H, W, 3], unit, in the camera's frame; 0 where missing
    time: Fraction | None = None  # seconds, where the source tells


@dataclass
class Clip(ABC):
    """Frames in time order, read one at a time. True masks come by another door, which training never opens."""

    format: ClassVar[str]
    has_background: ClassVar[bool] = True  # if not, each floor and wall is an object like any other

    name: str
    path: Path
    splits: tuple[str, ...] = field(default=(), kw_only=True)  # those of its data set that it belongs to

    @abstractmethod
    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        """RGB, and with `geometry` whatever depth and normals there are."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of frames, for progress bars: a video's header may not know it exactly."""

    def files(self) -> list[Path]:
        """Every file that `frames` and `camera` may read."""
        return [self.path]

    def file_name(self, frame: str) -> str:
        """How lists of images, such as COCO's, name a frame."""
        return f"{self.name}/{frame}.png"

    def pieces(self) -> list[Self]:
        """A long clip in stretches of about `PIECE_FRAMES`, so that training can sample all of it."""
        return [self]

    @property
    def settings(self) -> tuple[object, ...]:
        """Whatever else shapes the frames, besides the files."""
        return ()

    @property
    def camera(self) -> Camera:
        return Camera()

    @property
    def rate(self) -> Fraction:
        """Frames a second."""
        return Fraction(24)

    @property
    def has_depth(self) -> bool:
        return False

    @property
    def labelled_frames(self) -> list[str]:
        return []

    def true_ids(self, frame: str) -> NDArray[np.int32]:
        """[H, W] ids of one of the `labelled_frames`: 0 is background, `VOID` is unlabelled."""
        raise KeyError(frame)


def hash_names(clips: list[Clip]) -> str:
    return hashlib.sha256(os.fsencode("\0".join(clip.name for clip in clips))).hexdigest()


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise InputError(f"{path}: {width}x{height} is past the limit of 8192x8192 pixels, or {MAX_SIDE} a side")


def check_shape(path: Path, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape[:2] != expected[:2]:
        raise InputError(f"{path}: is {shape[1]}x{shape[0]}, but its frame is {expected[1]}x{expected[0]}")
