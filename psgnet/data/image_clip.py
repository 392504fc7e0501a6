"""Clips stored as image files. A format says where its files are, and how its passes are encoded."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import PIECE_FRAMES, Clip, Frame, check_shape
from psgnet.data.images import read_ids, read_rgb, read_shape, unit_normals
from psgnet.errors import InputError

Files = dict[str, Path]  # by frame name


@dataclass
class ImageClip(Clip):
    format = "images"

    rgb: Files
    depth: Files = field(default_factory=dict)
    normals: Files = field(default_factory=dict)
    masks: Files = field(default_factory=dict)

    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        if not self.rgb:
            raise InputError(f"{self.path}: holds no images")
        if geometry:
            self._check_paired(self.depth)
            self._check_paired(self.normals)
        for name, path in self.rgb.items():
            rgb, depth, normals = read_rgb(path), None, None
            if geometry and name in self.depth:
                depth = self.decode_depth(self.depth[name])
                check_shape(self.depth[name], depth.shape, rgb.shape)
            if geometry and name in self.normals:
                normals = unit_normals(read_rgb(self.normals[name]))
                check_shape(self.normals[name], normals.shape, rgb.shape)
            yield Frame(name, rgb, depth, None if normals is None else self.turn_normals(normals, depth, name))

    def decode_depth(self, path: Path) -> NDArray[np.float32]:
        """As `Frame.depth`. Each format that has depth says how."""
        raise NotImplementedError

    def turn_normals(
        self, normals: NDArray[np.float32], depth: NDArray[np.float32] | None, frame: str
    ) -> NDArray[np.float32] | None:
        """From the format's axes to the camera's."""
        return normals

    def decode_ids(self, path: Path) -> NDArray[np.int32]:
        return read_ids(path, void=True)

    def __len__(self) -> int:
        return len(self.rgb)

    def files(self) -> list[Path]:
        return [*self.rgb.values(), *self.depth.values(), *self.normals.values()]

    def file_name(self, frame: str) -> str:
        return f"{self.name}/{self.rgb[frame].name}"

    def pieces(self) -> list[Self]:
        if len(self) < 2 * PIECE_FRAMES:
            return [self]
        unpaired = [name for name in self.depth | self.normals if name not in self.rgb][:1]  # for any piece to refuse

        pieces = []
        for names in np.array_split(list(self.rgb), len(self) // PIECE_FRAMES):
            rgb, depth, normals = (
                {name: files[name] for name in names.tolist() + unpaired if name in files}
                for files in (self.rgb, self.depth, self.normals)
            )
            pieces.append(replace(self, rgb=rgb, depth=depth, normals=normals, masks={}))
        return pieces

    @property
    def has_depth(self) -> bool:
        return bool(self.depth)

    @property
    def labelled_frames(self) -> list[str]:
        self._check_paired(self.masks)
        return list(self.masks)

    def true_ids(self, frame: str) -> NDArray[np.int32]:
        ids = self.decode_ids(self.masks[frame])
        check_shape(self.masks[frame], ids.shape, read_shape(self.rgb[frame]))
        return ids

    def _check_paired(self, files: Files) -> None:
        for name, path in files.items():
            if name not in self.rgb:
                raise InputError(f"{path}: no frame of {self.name} is named '{name}'")
