"""Kubric's conventions, and its raw scene folders: rgba_00000.png, depth_00000.tiff, metadata.json and so on."""

from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from pathlib import Path, PurePosixPath

import numpy as np
import scipy
from numpy.typing import ArrayLike, NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import Clip
from psgnet.data.image_clip import ImageClip
from psgnet.data.images import read_depth, read_shape
from psgnet.data.listing import images_in
from psgnet.errors import reading
from psgnet.files import read_json

RATE = Fraction(12)
FOCAL_LENGTH, SENSOR_WIDTH = 35.0, 32.0  # millimetres, unless the data says otherwise
SKY = 1e9  # metres: Blender's depth where nothing was hit is past this


@dataclass
class KubricScene(ImageClip):
    format = "Kubric scene folders"

    def decode_depth(self, path: Path) -> NDArray[np.float32]:
        distance = read_depth(path, 1)
        return self.camera.planar(np.where(distance < SKY, distance, 0))

    def turn_normals(
        self, normals: NDArray[np.float32], depth: NDArray[np.float32] | None, frame: str
    ) -> NDArray[np.float32] | None:
        with reading(self._metadata_path, "Kubric's metadata", LookupError, TypeError):
            return to_camera_axes(normals, self._camera_fields["quaternions"][int(frame)])

    def files(self) -> list[Path]:
        return [*super().files(), self._metadata_path]

    @cached_property
    def camera(self) -> Camera:
        shape = read_shape(next(iter(self.rgb.values())))
        with reading(self._metadata_path, "Kubric's metadata", KeyError, TypeError):
            lens = np.array([self._camera_fields[key] for key in ("focal_length", "sensor_width")], float)
            return lens_camera(lens[0], lens[1], shape)

    @property
    def rate(self) -> Fraction:
        return RATE

    @cached_property
    def _camera_fields(self) -> dict[str, list[ArrayLike]]:
        return read_json(self._metadata_path)["camera"]

    @property
    def _metadata_path(self) -> Path:
        return self.path / "metadata.json"


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    if not ((folder / "metadata.json").is_file() and any(folder.glob("rgba_[0-9]*.png"))):
        return []
    passes = (images_in(folder, prefix) for prefix in ("rgba_", "depth_", "normal_", "segmentation_"))
    return [KubricScene(str(place), folder, *passes)]


def lens_camera(focal_length: float, sensor_width: float, shape: tuple[int, ...]) -> Camera:
    return Camera.from_focal_length(focal_length, sensor_width * shape[0] / shape[1])


def to_camera_axes(normals: NDArray[np.float32], quaternion: ArrayLike) -> NDArray[np.float32]:
    """Normals [H, W, 3] in the world's frame, and the camera's turn as (w, x, y, z). Kubric's axes are ours."""
    return normals @ scipy.spatial.transform.Rotation.from_quat(np.roll(quaternion, -1)).as_matrix().astype(np.float32)
