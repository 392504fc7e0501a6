"""Ids, depth, normals and motion as RGB."""

from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from psgnet.files import replacing

Picture = NDArray[np.uint8]  # [H, W, 3]
Floats = NDArray[np.float32]

COLOUR_COUNT = 251
_HUES = np.arange(COLOUR_COUNT) * 0.618034 % 1  # by the golden ratio, so that near ids differ most
_HSV = np.stack([180 * _HUES, 250 - 60 * (np.arange(COLOUR_COUNT) % 3), np.full(COLOUR_COUNT, 255)], axis=-1)
COLOURS = np.asarray(cv2.cvtColor(_HSV[None].astype(np.uint8), cv2.COLOR_HSV2RGB)[0], np.uint8)


def overlay(rgb: Picture, ids: NDArray[np.integer]) -> Picture:
    """Tint and outline each positive id of `ids` [H, W]."""
    colours = COLOURS.take(ids, axis=0, mode="wrap")
    beyond = np.pad(ids, 1, "edge")
    rim = (
        (ids != beyond[:-2, 1:-1]) | (ids != beyond[2:, 1:-1]) | (ids != beyond[1:-1, :-2]) | (ids != beyond[1:-1, 2:])
    )
    picture = rgb.copy()
    cv2.copyTo(cv2.addWeighted(rgb, 0.5, colours, 0.5, 0), (ids > 0).view(np.uint8), picture)
    cv2.copyTo(colours, (rim & (ids > 0)).view(np.uint8), picture)
    return picture


def depth_picture(depth: Floats, like: Floats | None = None) -> Picture:
    """Near is bright, and missing is black. The scale is that of the depth map `like`, or else its own."""
    like = depth if like is None else like
    known, levels = depth > 0, np.zeros(depth.shape, np.uint8)
    if known.any():
        levels[known] = np.interp(-np.log(depth[known]), np.quantile(-np.log(like[like > 0]), [0.01, 0.99]), [40, 255])
    return np.asarray(cv2.applyColorMap(levels, cv2.COLORMAP_MAGMA)[..., ::-1] * known[..., None], np.uint8)


def normals_picture(normals: Floats) -> Picture:
    return np.rint((normals + 1) * 127.5).astype(np.uint8)


def pass_pictures(
    rgb: Picture, depth: Floats | None, normals: Floats | None, delta: Floats | None = None, like: Floats | None = None
) -> dict[str, Picture]:
    """Those passes that there are, by name. In `motion`, mid-grey is no change."""
    pictures = {"RGB": rgb}
    if depth is not None:
        pictures["depth"] = depth_picture(depth, like)
    if normals is not None:
        pictures["normals"] = normals_picture(normals)
    if delta is not None:
        pictures["motion"] = (128 + 255 * delta).clip(0, 255).astype(np.uint8)
    return pictures


def save_picture(picture: Picture, path: Path) -> None:
    """As JPEG if the name says so, and otherwise as PNG."""
    with replacing(path) as partial:
        Image.fromarray(picture).save(partial, "JPEG" if path.suffix.lower() in (".jpg", ".jpeg") else "PNG")
