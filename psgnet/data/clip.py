"""What every reader yields. File formats end here."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.errors import InputError

VOID = -1  # the true id of a pixel that nobody labelled
MAX_PIXELS = 8192 * 8192


@dataclass(frozen=True)
class Frame:
    name: str
    rgb: NDArray[np.uint8]  # [H, W, 3]
    depth: NDArray[np.float32] | None = None  # [H, W], planar, in metres; 0 where missing
    normals: NDArray[np.float32] | None = None  # [H, W, 3], unit, in the camera's frame; 0 where missing


@dataclass
class Clip(ABC):
    """Frames in time order, read one at a time. True masks come by another door, which training never opens."""

    name: str
    path: Path
    camera: Camera = field(default_factory=Camera)

    @abstractmethod
    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        """RGB, and with `geometry` whatever depth and normals there are."""

    @abstractmethod
    def files(self) -> list[Path]:
        """Every file that `frames` may read."""

    def __len__(self) -> int:
        """The number of frames, for progress bars: a video's header may not know it exactly."""
        return 1

    @property
    def settings(self) -> tuple[object, ...]:
        """Whatever else shapes the frames, besides the files."""
        return (self.camera,)

    @property
    def has_depth(self) -> bool:
        return False

    @property
    def labelled_frames(self) -> list[str]:
        return []

    def true_ids(self, frame: str) -> NDArray[np.int32]:
        """[H, W] ids of one of the `labelled_frames`: 0 is background, `VOID` is unlabelled."""
        raise KeyError(frame)


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(f"{path}: {width}x{height} is past the limit of 8192x8192 pixels")
