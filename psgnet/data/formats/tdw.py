"""ThreeDWorld's encodings, and its passes saved as files in one folder: img_0000.jpg, id_0000.png and so on."""

from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import Clip
from psgnet.data.image_clip import ImageClip
from psgnet.data.images import colour_codes, read_rgb
from psgnet.data.listing import images_in

DEFAULT_CAMERA = Camera(54.43222)
DEPTH_RANGE = 99.9  # metres, from the near plane to the far one
SKY = 99.0  # metres: no surface was hit


class TdwImages(ImageClip):
    format = "ThreeDWorld images"

    def decode_depth(self, path: Path) -> NDArray[np.float32]:
        return unpack_depth(read_rgb(path))

    @property
    def camera(self) -> Camera:
        return DEFAULT_CAMERA


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    """Other tools name files img_ and depth_ too, so it takes an id pass, or depth in colour, to tell."""
    if not any(folder.glob("img_[0-9]*")):
        return []
    rgb, depth, normals, masks = (images_in(folder, prefix) for prefix in ("img_", "depth_", "normals_", "id_"))
    depth = {name: path for name, path in depth.items() if name.isdigit()}  # and not depth_simple_0000
    packed = depth and np.ptp(read_rgb(next(iter(depth.values()))), axis=-1).any()
    return [TdwImages(str(place), folder, rgb, depth, normals, masks)] if rgb and (masks or packed) else []


def unpack_depth(colours: NDArray[np.uint8], full_range: float = DEPTH_RANGE) -> NDArray[np.float32]:
    """24-bit fractions [H, W, 3] of the range to metres."""
    return drop_sky(colour_codes(colours).astype(np.float32) * np.float32(full_range / 2**24))


def drop_sky(depth: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.where((depth > 0) & (depth < SKY), depth, 0)


def projection_camera(matrix: NDArray[np.floating]) -> Camera:
    """From an OpenGL projection's 16 numbers."""
    return Camera.from_focal_length(abs(float(matrix.reshape(4, 4)[1, 1])), height=2)
