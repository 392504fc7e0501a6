"""ThreeDWorld and Physion trials: one HDF5 file each, with passes under frames/<frame>/images/."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psgnet.data.camera import Camera
from psgnet.data.clip import MAX_PIXELS, Clip, Frame, check_shape
from psgnet.data.formats.tdw import DEFAULT_CAMERA, drop_sky, projection_camera, unpack_depth
from psgnet.data.images import colour_codes, read_rgb, read_shape, unit_normals
from psgnet.errors import InputError, reading

HDF5_SUFFIXES = frozenset({".hdf5"})
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"


@dataclass
class Trial(Clip):
    format = "ThreeDWorld HDF5"

    view: str  # what the names of this camera's passes end in
    passes: frozenset[str]  # of the first frame
    length: int

    def frames(self, geometry: bool = False) -> Iterator[Frame]:
        with _opened(self.path) as file:
            for name in _frame_names(file):
                rgb, depth, normals = self._colours(file, name, "_img"), None, None
                if geometry and self._place(name, "_depth") in file:
                    depth = self._depth(self._stored(file, name, "_depth"), rgb.shape)
                    check_shape(self.path / self._place(name, "_depth"), depth.shape, rgb.shape)
                if geometry and self._place(name, "_normals") in file:
                    normals = unit_normals(self._colours(file, name, "_normals"))
                    check_shape(self.path / self._place(name, "_normals"), normals.shape, rgb.shape)
                yield Frame(name, rgb, depth, normals)

    def __len__(self) -> int:
        return self.length

    @property
    def settings(self) -> tuple[object, ...]:
        return (self.view,)

    @property
    def camera(self) -> Camera:
        with _opened(self.path) as file:
            for group in (f"frames/{_frame_names(file)[0]}/camera_matrices", "static/camera_matrices", "static"):
                if (place := f"{group}/projection_matrix{self.view}") in file:
                    return projection_camera(file[place][()])
        return DEFAULT_CAMERA

    @property
    def rate(self) -> Fraction:
        return Fraction(30)

    @property
    def has_depth(self) -> bool:
        return f"_depth{self.view}" in self.passes

    @property
    def labelled_frames(self) -> list[str]:
        with _opened(self.path) as file:
            return [name for name in _frame_names(file) if self._place(name, "_id") in file]

    def true_ids(self, frame: str) -> NDArray[np.int32]:
        with _opened(self.path) as file:
            ids = colour_codes(self._colours(file, frame, "_id"))
            shape = read_shape(self.path, self._stored(file, frame, "_img").tobytes())
            check_shape(self.path / self._place(frame, "_id"), ids.shape, shape)
            if len(colours := file.get("static/object_segmentation_colors", ())):
                ids[~np.isin(ids, colour_codes(colours[()]))] = 0
        return ids

    def _place(self, frame: str, kind: str) -> str:
        return f"frames/{frame}/images/{kind}{self.view}"

    def _stored(self, file: Any, frame: str, kind: str) -> NDArray[Any]:
        stored = file[self._place(frame, kind)]
        if stored.size > 4 * MAX_PIXELS:
            raise InputError(f"{self.path}: {stored.name} is past the limit of 8192x8192 pixels")
        return stored[()]

    def _colours(self, file: Any, frame: str, kind: str) -> NDArray[np.uint8]:
        return read_rgb(self.path / self._place(frame, kind), self._stored(file, frame, kind).tobytes())

    def _depth(self, stored: NDArray[Any], shape: tuple[int, ...]) -> NDArray[np.float32]:
        """Four forms have been written. Only the renderer's raw buffer is upside down."""
        if stored.dtype.kind == "f":
            return drop_sky(stored.reshape(shape[:2]).astype(np.float32))
        if stored.ndim == 3:
            return unpack_depth(stored)
        if stored[:8].tobytes() == PNG_SIGNATURE:
            return unpack_depth(read_rgb(self.path, stored.tobytes()))
        return unpack_depth(stored.reshape(shape)[::-1])


def open_trial(path: Path, name: str) -> list[Clip]:
    """A clip for each camera."""
    with _opened(path) as file:
        frames = file.get("frames", ())
        passes, length = frozenset(frames[min(frames)].get("images", ()) if len(frames) else ()), len(frames)
    views = [""] if "_img" in passes else sorted(kind[4:] for kind in passes if kind.startswith("_img_cam"))
    if not views:
        raise InputError(f"{path}: holds no frames/*/images/_img, so it is not a ThreeDWorld trial saved with images")
    return [Trial(name + view, path, view, passes, length) for view in views]


def _frame_names(file: Any) -> list[str]:
    return sorted(file["frames"], key=int)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        import h5py
    except ImportError as error:
        raise InputError(f"{path}: reading HDF5 needs h5py: pip install 'psgnet[hdf5]'") from error
    with reading(path, "a ThreeDWorld trial", KeyError, RuntimeError), h5py.File(path, "r", locking=False) as file:
        yield file
