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


def crop(sample: Sample, max_zoom: float, random: Generator) -> Sample:
    """A random window, enlarged to the whole frame, and mirrored half of the time."""
    height, width = shape = sample.objects.shape
    zoom = max_zoom ** max(random.uniform(-0.5, 1), 0)
    rows, columns = round(height / zoom), round(width / zoom)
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


def degrade(sample: Sample, chance: float, random: Generator) -> Sample:
    """Give the picture a real camera's faults, each with this `chance`."""
    height, width = sample.objects.shape
    uneven, toned, blurred, sharpened, noisy, compressed = random.random(6) < chance
    both = np.concatenate([sample.rgb, sample.previous])  # one above the other
    if uneven:
        gain = cv2.resize(random.lognormal(0, 0.18, (3, 3)).astype(np.float32), (width, height))
        both = cv2.multiply(both, cv2.cvtColor(np.r_[gain, gain], cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)
    if toned:
        both = cv2.LUT(both, np.rint(255 * np.linspace(0, 1, 256) ** random.lognormal(0, 0.3)).astype(np.uint8))
    if blurred or sharpened:
        share = random.uniform(0, 1) if blurred else random.uniform(-0.8, 0)
        both = cv2.addWeighted(both, 1 - share, cv2.GaussianBlur(both, (3, 3), 0), share, 0)
    if noisy:
        reach = random.integers(1, 8)
        both = cv2.add(both, random.integers(-reach, reach + 1, both.shape, np.int8), dtype=cv2.CV_8U)
    if compressed:
        jpeg = cv2.imencode(".jpg", both, (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 98))))[1]
        both = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    rgb, previous = np.split(np.asarray(both, np.uint8), 2)
    return replace(sample, rgb=rgb, previous=rgb if np.array_equal(sample.rgb, sample.previous) else previous)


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
