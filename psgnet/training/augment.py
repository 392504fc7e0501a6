"""One training frame, and the ways in which it is varied."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from psgnet.data.resize import resize_nearest, resize_rgb


@dataclass(frozen=True)
class Sample:
    """One frame, or with a leading axis on every field a batch."""

    rgb: NDArray[np.uint8]  # [H, W, 3]
    previous: NDArray[np.uint8]  # [H, W, 3], the frame before; the same frame, for a still
    geometry: NDArray[np.float32]  # [H, W, 4]: log depth, NaN if missing; then the normal, zeros if missing
    surfaces: NDArray[np.int16]  # [H, W], as in a teacher's `Lesson`
    objects: NDArray[np.int16]  # [H, W]


def crop(sample: Sample, shape: tuple[int, int], max_zoom: float, random: Generator) -> Sample:
    """A random window in the proportions of `shape`, scaled to it, and mirrored half of the time."""
    height, width = sample.objects.shape
    zoom = max(shape[0] / height, shape[1] / width) * max_zoom ** max(random.uniform(-0.5, 1), 0)
    rows, columns = min(round(shape[0] / zoom), height), min(round(shape[1] / zoom), width)
    top, left = random.integers(height - rows + 1), random.integers(width - columns + 1)
    mirror = random.choice((1, -1))
    rgb, previous, geometry, surfaces, objects = (
        field[top : top + rows, left : left + columns] for field in vars(sample).values()
    )
    rgb, previous = (resize_rgb(image, shape) for image in (rgb, previous))
    geometry, surfaces, objects = (resize_nearest(field, shape) for field in (geometry, surfaces, objects))
    # What looks bigger is nearer, and a mirror turns normals round.
    geometry = geometry.copy()
    geometry[..., 1] *= mirror
    geometry[..., 0] -= np.log(zoom)
    fields = (rgb, previous, geometry, surfaces, objects)
    return Sample(*(cv2.flip(field, 1) for field in fields) if mirror < 0 else fields)


def recolour(sample: Sample, strength: float, random: Generator) -> Sample:
    """Turn the hue, and change saturation, white balance, contrast and brightness."""
    grey = np.full((3, 3), 1 / 3)
    turn, _ = cv2.Rodrigues(np.full(3, random.uniform(-np.pi, np.pi) * strength / np.sqrt(3)))
    saturation, gain = np.exp(strength * random.normal(0, (0.3, 0.2)))
    balance = np.exp(strength * random.normal(0, 0.05, (3, 1)))
    mix = gain * balance * (grey + saturation * (turn - grey))
    matrix = np.hstack([mix, np.full((3, 1), 48 * (1 - gain) + strength * random.normal(0, 10))])
    rgb, previous = (np.asarray(cv2.transform(image, matrix), np.uint8) for image in (sample.rgb, sample.previous))
    return replace(sample, rgb=rgb, previous=previous)


def paste(sample: Sample, donor: Sample, random: Generator) -> Sample:
    """Lay some of the donor's objects over the sample. Their edges are known even where a teacher would miss them."""
    ids = donor.objects
    whole = np.bincount(ids.clip(0).ravel()) > 0
    whole[np.concatenate([[0], ids[0], ids[-1], ids[:, 0], ids[:, -1]]).clip(0)] = False  # cut by the frame
    chosen = whole & (random.random(len(whole)) < 0.5)
    rows, columns = np.nonzero(chosen[ids.clip(0)])
    height, width = ids.shape
    to_rows, to_columns = (
        rows + random.integers(-height // 8, height // 8),
        columns + random.integers(-width // 4, width // 4),
    )
    inside = (to_rows >= 0) & (to_rows < height) & (to_columns >= 0) & (to_columns < width)
    source, target = (rows[inside], columns[inside]), (to_rows[inside], to_columns[inside])

    pasted = Sample(*(field.copy() for field in vars(sample).values()))
    pasted.rgb[target] = pasted.previous[target] = donor.rgb[source]
    pasted.geometry[target] = donor.geometry[source]
    pasted.geometry[(*target, 0)] = np.nan  # its depth belongs to another scene
    pasted.surfaces[target] = donor.surfaces[source] + max(sample.surfaces.max(), 0)
    pasted.objects[target] = donor.objects[source] + max(sample.objects.max(), 0)
    return pasted
