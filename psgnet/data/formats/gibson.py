"""What Stanford 2D-3D-S and Taskonomy share: single views of scanned buildings, in files named <view>_domain_<pass>."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.depth import align_normals
from psgnet.data.image_clip import Files, ImageClip
from psgnet.data.images import IMAGE_SUFFIXES, read_depth
from psgnet.data.listing import list_files
from psgnet.errors import reading
from psgnet.files import read_json

DEPTH_UNITS_PER_METRE = 512
TYPICAL_CAMERA = Camera(61.2)  # Taskonomy's mean, for a view that has no pose file


@dataclass(kw_only=True)
class View(ImageClip):
    """A clip of one frame."""

    has_background = False

    pose: Path | None

    def decode_depth(self, path: Path) -> NDArray[np.float32]:
        return read_depth(path, DEPTH_UNITS_PER_METRE)

    def turn_normals(
        self, normals: NDArray[np.float32], depth: NDArray[np.float32] | None, frame: str
    ) -> NDArray[np.float32] | None:
        """Neither set states its axes, so depth has to tell."""
        return None if depth is None else align_normals(normals, depth, self.camera)

    def files(self) -> list[Path]:
        return super().files() + ([self.pose] if self.pose else [])

    @property
    def camera(self) -> Camera:
        if self.pose is None:
            return TYPICAL_CAMERA
        with reading(self.pose, "a camera's pose", KeyError, TypeError):
            return Camera(math.degrees(read_json(self.pose)["field_of_view_rads"]))


def by_view(folder: Path) -> Files:
    paths = list_files(folder, IMAGE_SUFFIXES | {".json"})
    return {path.name.partition("_domain_")[0]: path for path in paths if "_domain_" in path.name}


def one_view(files: Files, view: str) -> Files:
    return {view: files[view]} if view in files else {}
