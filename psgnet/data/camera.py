"""A pinhole camera. Its frame has x right, y up and z toward the viewer."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Camera:
    """Square pixels and a central principal point, so one angle holds at every resolution."""

    fov_y_degrees: float = 50.0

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
