"""Masks as PNG files: indexed, or 16-bit grey past 255 ids."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from psgnet.errors import InputError
from psgnet.files import replacing
from psgnet.graph.level import MAX_ID


def _voc_palette() -> bytes:
    """An index's bits are dealt to R, G and B in turn, each filled from its top bit down."""
    return bytes(
        sum((index >> (3 * place + channel) & 1) << (7 - place) for place in range(3))
        for index in range(256)
        for channel in range(3)
    )


PALETTE = _voc_palette()


def write_mask(ids: NDArray[np.integer], path: Path) -> None:
    """`ids` is [H, W], with 0 for background."""
    highest = ids.max()
    if highest > MAX_ID:
        raise InputError(f"{path}: a PNG cannot hold id {highest}")
    image = Image.fromarray(ids.astype(np.uint16 if highest > 255 else np.uint8))
    if highest <= 255:
        image.putpalette(PALETTE)
    with replacing(path) as partial:
        image.save(partial, "PNG", compress_level=3)
