"""A pinhole camera. Its frame has x right, y up and z toward the viewer."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Camera:
    """Square pixels and a central principal point, so one angle holds at every resolution."""

    fov_y_degrees: float = 50.0

    def __post_init__(self) -> None:
        if not 1 < self.fov_y_degrees < 179:
            raise ValueError(f"a field of view of {self.fov_y_degrees:g} degrees cannot be right")

    @classmethod
    def from_focal_length(cls, focal: float, height: float) -> Self:
        """Both in the same units."""
        return cls(math.degrees(2 * math.atan2(height / 2, focal)))

    def focal_length(self, height: int) -> float:
        """In pixels, for an image of this height."""
        return height / 2 / math.tan(math.radians(self.fov_y_degrees) / 2)

    def unproject(self, depth: NDArray[np.float32]) -> NDArray[np.float32]:
        """Planar depth [H, W] to points [H, W, 3] in the same units."""
        height, width = depth.shape
        focal = self.focal_length(height)
        x = (np.arange(width, dtype=np.float32) - (width - 1) / 2) / focal
        y = ((height - 1) / 2 - np.arange(height, dtype=np.float32)) / focal
        return np.stack([x * depth, y[:, None] * depth, -depth], axis=-1)

    def planar(self, distance: NDArray[np.float32]) -> NDArray[np.float32]:
        """Distance [H, W] from the camera's centre to depth along its axis."""
        return distance / np.linalg.norm(self.unproject(np.ones_like(distance)), axis=-1)
