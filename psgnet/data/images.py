"""Single image files: colour, depth, normals and ids."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from psgnet.data.clip import VOID, check_size
from psgnet.errors import InputError, reading

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"})


def _open(path: Path) -> Image.Image:
    """Decoded, and upright."""
    with reading(path, "an image", SyntaxError, Image.DecompressionBombError), Image.open(path) as image:
        check_size(path, *image.size)
        ImageOps.exif_transpose(image, in_place=True)
        return image


def read_shape(path: Path) -> tuple[int, int]:
    """Upright (height, width), from the header."""
    with reading(path, "an image", SyntaxError, Image.DecompressionBombError), Image.open(path) as image:
        sideways = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return image.size if sideways else (image.height, image.width)


def read_rgb(path: Path) -> NDArray[np.uint8]:
    image = _open(path)
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB"))


def read_depth(path: Path, units_per_metre: float) -> NDArray[np.float32]:
    """[H, W] metres, 0 where missing. Integers are in the given units; floats are metres already."""
    if path.suffix.lower() == ".npy":
        with reading(path, "an array", EOFError):
            stored = np.load(path, allow_pickle=False)
    else:
        stored = np.asarray(_open(path))
    if stored.ndim == 3 and (stored[..., :3] == stored[..., :1]).all():
        stored = stored[..., 0]
    if stored.ndim != 2 or stored.dtype.kind not in "uif":
        raise InputError(f"{path}: depth must have one number a pixel, but this is {stored.dtype} {stored.shape}")
    depth = stored.astype(np.float32) / np.float32(1 if stored.dtype.kind == "f" else units_per_metre)
    saturated = stored.dtype.kind == "u" and stored == 65535
    depth[~np.isfinite(depth) | (depth < 0) | saturated] = 0
    return depth


def read_normals(path: Path) -> NDArray[np.float32]:
    """[H, W, 3] unit vectors stored as (n + 1) * 127.5. Colours far from unit length (black, grey) are missing."""
    normals = read_rgb(path) / np.float32(127.5) - 1
    length = np.sqrt(np.einsum("hwc,hwc->hw", normals, normals))[..., None]
    return np.where(np.abs(length - 1) < 0.5, normals / length, 0)


def read_ids(path: Path, void: bool = False) -> NDArray[np.int32]:
    """[H, W] ids from an indexed, grey, 16-bit or colour-coded image.

    With `void`, index 255 of an indexed image is `VOID`, as in DAVIS and PASCAL VOC, unless the ids count up to it.
    """
    image = _open(path)
    if len(image.getbands()) > 1:
        colours = np.asarray(image.convert("RGB")).astype(np.int32)
        return colours[..., 0] << 16 | colours[..., 1] << 8 | colours[..., 2]
    ids = np.asarray(image).astype(np.int32)
    if void and image.mode == "P" and not (ids == 254).any():
        ids[ids == 255] = VOID
    return ids


def check_shape(path: Path, shape: tuple[int, ...], expected: tuple[int, ...]) -> None:
    if shape[:2] != expected[:2]:
        raise InputError(f"{path}: is {shape[1]}x{shape[0]}, but its frame is {expected[1]}x{expected[0]}")
