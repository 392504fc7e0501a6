"""Single image files: colour, depth, normals and ids."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from psgnet.data.clip import VOID, check_size
from psgnet.errors import InputError, reading

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"})


@contextmanager
def _header(path: Path, data: bytes | None) -> Iterator[Image.Image]:
    with (
        reading(path, "an image", SyntaxError, Image.DecompressionBombError),
        Image.open(path if data is None else BytesIO(data)) as image,
    ):
        check_size(path, *image.size)
        yield image


def read_image(path: Path, data: bytes | None = None) -> Image.Image:
    """Decoded, and upright. Here and below, `data` is an image file that was stored inside `path`."""
    with _header(path, data) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return image


def read_shape(path: Path, data: bytes | None = None) -> tuple[int, int]:
    """Upright (height, width), from the header."""
    with _header(path, data) as image:
        sideways = image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return image.size if sideways else (image.height, image.width)


def read_rgb(path: Path, data: bytes | None = None) -> NDArray[np.uint8]:
    image = read_image(path, data)
    if image.mode == "F":
        raise InputError(f"{path}: holds floats, whose white could be any value; save it with 8 or 16 bits")
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow's conversion would clip
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return np.asarray(image.convert("RGB"))


def read_depth(path: Path, units_per_metre: float) -> NDArray[np.float32]:
    """[H, W] metres, 0 where missing. Integers are in the given units; floats are metres already."""
    if path.suffix.lower() == ".npy":
        with reading(path, "an array", EOFError):
            stored = np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        check_size(path, *(*stored.shape, 1, 1)[1::-1])
    else:
        stored = np.asarray(read_image(path))
    if stored.ndim == 3 and (stored[..., :3] == stored[..., :1]).all():
        stored = stored[..., 0]
    if stored.ndim != 2 or stored.dtype.kind not in "uif":
        raise InputError(f"{path}: depth must have one number a pixel, but this is {stored.dtype} {stored.shape}")
    depth = stored.astype(np.float32) / np.float32(1 if stored.dtype.kind == "f" else units_per_metre)
    saturated = stored.dtype.kind == "u" and stored == 65535
    depth[~np.isfinite(depth) | (depth < 0) | saturated] = 0
    return depth


def unit_normals(colours: NDArray[np.uint8]) -> NDArray[np.float32]:
    """[H, W, 3], stored as (n + 1) * 127.5. Colours far from unit length (black, grey) are missing."""
    normals = colours / np.float32(127.5) - 1
    length = np.sqrt(np.einsum("hwc,hwc->hw", normals, normals))[..., None]
    return np.where(np.abs(length - 1) < 0.5, normals / length, 0)


def colour_codes(colours: NDArray[np.uint8]) -> NDArray[np.int32]:
    """[..., 3] to 65536 R + 256 G + B."""
    wide = colours.astype(np.int32)
    return wide[..., 0] << 16 | wide[..., 1] << 8 | wide[..., 2]


def read_ids(path: Path, data: bytes | None = None, void: bool = False) -> NDArray[np.int32]:
    """[H, W] ids from an indexed, grey, 16-bit or colour-coded image.

    With `void`, index 255 of an indexed image is `VOID`, as in DAVIS and PASCAL VOC, unless the ids count up to it.
    """
    image = read_image(path, data)
    if image.format == "JPEG":
        raise InputError(f"{path}: JPEG blurs ids; save masks as PNG")
    if len(image.getbands()) > 1:
        return colour_codes(np.asarray(image.convert("RGB")))
    ids = np.asarray(image).astype(np.int32)
    if void and image.mode == "P" and not (ids == 254).any():
        ids[ids == 255] = VOID
    return ids
