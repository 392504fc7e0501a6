"""psgnet's own layout: <clip>/{rgb,depth,normals,masks}/<frame>.<ext>, with a camera.json in or beside the clip."""

from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from psgnet.config import Section, validate
from psgnet.data.camera import Camera
from psgnet.data.clip import Clip
from psgnet.data.image_clip import ImageClip
from psgnet.data.images import IMAGE_SUFFIXES, read_depth
from psgnet.data.listing import images_in, list_files, name_files
from psgnet.errors import InputError
from psgnet.files import read_json


class CameraFile(Section):
    fov_y_degrees: Annotated[float, Field(gt=1, lt=179)] = Camera.fov_y_degrees
    depth_units_per_metre: PositiveFloat = 1000.0


@dataclass(kw_only=True)
class ClipFolder(ImageClip):
    format = "clip folders"

    camera_file: CameraFile

    def decode_depth(self, path: Path) -> NDArray[np.float32]:
        return read_depth(path, self.camera_file.depth_units_per_metre)

    @property
    def settings(self) -> tuple[object, ...]:
        return (self.camera_file,)

    @property
    def camera(self) -> Camera:
        return Camera(self.camera_file.fov_y_degrees)


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    if not (folder / "rgb").is_dir():
        return []
    rgb, normals, masks = (images_in(folder / name) for name in ("rgb", "normals", "masks"))
    if not rgb:
        raise InputError(f"{folder / 'rgb'}: holds no images")
    depth = name_files(list_files(folder / "depth", IMAGE_SUFFIXES | {".npy"}))
    return [ClipFolder(str(place), folder, rgb, depth, normals, masks, camera_file=_read_camera(folder))]


def _read_camera(folder: Path) -> CameraFile:
    for path in (folder / "camera.json", folder.absolute().parent / "camera.json"):
        if path.is_file():
            return validate(CameraFile, read_json(path), path)
    return CameraFile()
