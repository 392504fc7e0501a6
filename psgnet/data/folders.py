"""Clips stored as image files: a clip folder, a plain folder of frames, or one image."""

import json
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PositiveFloat

from psgnet.config import Section, validate
from psgnet.data.camera import Camera
from psgnet.data.clip import Clip, Frame
from psgnet.data.images import IMAGE_SUFFIXES, check_shape, read_depth, read_ids, read_normals, read_rgb, read_shape
from psgnet.errors import InputError, reading


class CameraFile(Section):
    fov_y_degrees: Annotated[float, Field(gt=1, lt=179)] = Camera.fov_y_degrees
    depth_units_per_metre: PositiveFloat = 1000.0


@dataclass
class ImageClip(Clip):
    """Each pass maps frame names to files."""

    rgb: dict[str, Path] = field(default_factory=dict)
    depth: dict[str, Path] = field(default_factory=dict)
    normals: dict[str, Path] = field(default_factory=dict)
    masks: dict[str, Path] = field(default_factory=dict)
    depth_units_per_metre: float = 1000.0

    @classmethod
    def from_clip_folder(cls, name: str, folder: Path) -> Self:
        """`folder` holds rgb/, and perhaps depth/, normals/ and masks/. Its camera.json is in it or beside it."""
        rgb = name_files(list_files(folder / "rgb", IMAGE_SUFFIXES))
        if not rgb:
            raise InputError(f"{folder / 'rgb'}: holds no images")
        settings = _read_camera(folder)
        return cls(
            name,
            folder,
            Camera(settings.fov_y_degrees),
            rgb=rgb,
            depth=name_files(list_files(folder / "depth", IMAGE_SUFFIXES | {".npy"})),
            normals=name_files(list_files(folder / "normals", IMAGE_SUFFIXES)),
            masks=name_files(list_files(folder / "masks", IMAGE_SUFFIXES)),
            depth_units_per_metre=settings.depth_units_per_metre,
        )

    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        if geometry:
            self._check_paired(self.depth)
            self._check_paired(self.normals)
        for name, path in self.rgb.items():
            rgb, depth, normals = read_rgb(path), None, None
            if geometry and name in self.depth:
                depth = read_depth(self.depth[name], self.depth_units_per_metre)
                check_shape(self.depth[name], depth.shape, rgb.shape)
            if geometry and name in self.normals:
                normals = read_normals(self.normals[name])
                check_shape(self.normals[name], normals.shape, rgb.shape)
            yield Frame(name, rgb, depth, normals)

    def files(self) -> list[Path]:
        return [*self.rgb.values(), *self.depth.values(), *self.normals.values()]

    def __len__(self) -> int:
        return len(self.rgb)

    @property
    def settings(self) -> tuple[object, ...]:
        return self.camera, self.depth_units_per_metre

    @property
    def has_depth(self) -> bool:
        return bool(self.depth)

    @property
    def labelled_frames(self) -> list[str]:
        self._check_paired(self.masks)
        return list(self.masks)

    def true_ids(self, frame: str) -> NDArray[np.int32]:
        if self.masks[frame].suffix.lower() in (".jpg", ".jpeg"):
            raise InputError(f"{self.masks[frame]}: JPEG blurs ids; save masks as PNG")
        ids = read_ids(self.masks[frame], void=True)
        check_shape(self.masks[frame], ids.shape, read_shape(self.rgb[frame]))
        return ids

    def _check_paired(self, files: dict[str, Path]) -> None:
        for name, path in files.items():
            if name not in self.rgb:
                raise InputError(f"{path}: no frame in {self.path / 'rgb'} is named '{name}'")


def list_entries(folder: Path) -> list[Path]:
    """What a folder holds, less hidden things, in natural order: f_2 before f_10."""
    with reading(folder, "a folder"):
        entries = [path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX"))]
    return sorted(entries, key=_natural_order)


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [path for path in list_entries(folder) if path.suffix.lower() in suffixes] if folder.is_dir() else []


def name_files(paths: list[Path]) -> dict[str, Path]:
    """By stem, or by whole name where stems clash."""
    uses = Counter(path.stem.casefold() for path in paths)
    return {path.stem if uses[path.stem.casefold()] == 1 else path.name: path for path in paths}


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"(\d+)", path.stem.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name


def _read_camera(folder: Path) -> CameraFile:
    for path in (folder / "camera.json", folder.absolute().parent / "camera.json"):
        if path.is_file():
            with reading(path, "JSON"):
                return validate(CameraFile, json.loads(path.read_bytes()), path)
    return CameraFile()
