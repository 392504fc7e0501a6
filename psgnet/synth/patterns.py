"""Textures drawn from a seed: grain, weaves, tiles, printed labels and murals."""

import colorsys
import string

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from psgnet.synth.mesh import Texture, Vectors

SIDE = 128  # texels


def colour(random: Generator, vivid: float = 0.6) -> Vectors:
    """RGB from 0 to 255. `vivid` is the chance of a strong colour; the rest are greys, pastels and earths."""
    if random.random() < vivid:
        hue, saturation, value = random.random(), random.uniform(0.45, 1), random.uniform(0.35, 1)
    else:
        hue = random.random() if random.random() < 0.5 else random.uniform(0.03, 0.2)
        saturation, value = 0.6 * random.random() ** 2, 0.08 + 0.9 * random.beta(1, 0.75)
    return 255 * np.array(colorsys.hsv_to_rgb(hue, saturation, value))


def plain(rgb: Vectors) -> Texture:
    return _bytes(rgb[None, None])


def grain(random: Generator, rgb: Vectors) -> Texture:
    """Wood, plaster, stone, cloth or fur."""
    noise = _noise(random, stretch=random.choice([1, 1, 4, 16]))
    swing = rgb * np.exp(random.uniform(-4, -1.2)) * random.normal(1, 0.15, 3)
    return _bytes(rgb + noise[..., None] * swing)


def blotches(random: Generator, vivid: float) -> Texture:
    """Patches of a few colours, with ragged or straight edges."""
    colours = np.array([colour(random, vivid) for _ in range(random.integers(2, 5))])
    if random.random() < 0.5:
        return _bytes(colours)[np.argmax([_noise(random, falloff=2.2) for _ in colours], axis=0)]
    y, x = np.mgrid[:SIDE, :SIDE]
    centres = random.uniform(0, SIDE, (random.integers(3, 9), 2, 1, 1))
    return _bytes(colours)[((y - centres[:, 0]) ** 2 + (x - centres[:, 1]) ** 2).argmin(0) % len(colours)]


def checks(random: Generator, vivid: float) -> Texture:
    """Checks, or stripes, of two colours."""
    first = colour(random, vivid)
    second = colour(random, vivid) if random.random() < 0.6 else first * random.uniform(0.6, 0.9)
    y, x = np.mgrid[:SIDE, :SIDE] * 2 * random.integers(1, 5) // SIDE
    return _bytes(np.array([first, second]))[(x + y * random.integers(2)) % 2]


def tiles(random: Generator, rgb: Vectors) -> Texture:
    """Planks, bricks or tiles, each of its own shade, with joints between them."""
    rows, columns = 2 ** random.integers(1, 5), 2 ** random.integers(0, 4)
    y, x = np.mgrid[:SIDE, :SIDE]
    row, down = np.divmod(y, SIDE // rows)
    column, across = np.divmod((x + row * random.choice([0, SIDE // columns // 2])) % SIDE, SIDE // columns)
    shade = random.normal(1, random.uniform(0, 0.15), (rows, columns))[row, column]
    shade[(down == 0) | (across == 0)] = random.uniform(0.4, 1.2)
    return _bytes(grain(random, rgb) * shade[..., None])


def label(random: Generator, pictures: list[Texture]) -> Texture:
    """Packaging: bands, badges, pictures and lettering in a few inks."""
    inks = [colour(random, 0.75) for _ in range(3)] + [np.full(3, random.uniform(215, 255)), np.full(3, 30.0)]
    sheet = np.tile(plain(inks[random.choice([0, 0, 0, 3])]), (SIDE, 3 * SIDE // 2, 1))
    for _ in range(random.integers(0, 4)):
        top, height = random.integers(SIDE // 2), random.integers(3, 28)
        sheet[top : top + height] = sheet[SIDE // 2 + top : SIDE // 2 + top + height] = inks[random.integers(4)]
    for _ in range(random.integers(6, 50)):
        x, y, width, height = map(int, random.integers((0, 0, 5, 4), (3 * SIDE // 2, SIDE, 48, 32)))
        ink, kind = inks[random.integers(5)].tolist(), random.random()
        if kind < 0.15:
            sheet[y : y + height, x : x + width] = ink
        elif kind < 0.3:
            cv2.ellipse(sheet, (x, y), (width // 2, height // 2), 0, 0, 360, ink, -1, cv2.LINE_AA)
        elif kind < 0.5 and pictures:
            window = sheet[y : y + height + 8, x : x + width]
            window[:] = cutting(random, pictures[random.integers(len(pictures))], window.shape)
        else:
            text, scale = "".join(random.choice(list(string.ascii_letters), 6)), 0.15 + 0.5 * random.random() ** 2
            cv2.putText(sheet, text, (x - 20, y), cv2.FONT_HERSHEY_DUPLEX, scale, ink, 1 + (scale > 0.4), cv2.LINE_AA)
    return sheet


def mural(random: Generator) -> Texture:
    """Leaves or slabs of every size, laid over one another, whose statistics are those of a landscape or a street."""
    side, slabs = 2 * SIDE, random.random() < 0.4
    inks = np.array([colour(random, 0.15) for _ in range(random.integers(1, 6))])
    canvas = cv2.resize(grain(random, inks[0]), (side, side))
    count, smallest = random.integers(60, 1200), random.uniform(1, 4)
    places = random.uniform(0, side, (count, 2))
    reaches = (smallest / np.sqrt(random.uniform(0.004, 1, (count, 1))) * random.lognormal(0, 0.5, (count, 2))).round()
    regions = places[:, 1] / side + random.normal(0, random.uniform(0.03, 0.6), count)
    shades = inks[(regions * len(inks)).astype(int) % len(inks)] * random.lognormal(-0.1, 0.35, (count, 1))
    for (x, y), (a, b), ink in zip(
        places.astype(int).tolist(), reaches.astype(int).tolist(), shades.tolist(), strict=True
    ):
        if slabs:
            cv2.rectangle(canvas, (x - a, y - b), (x + a, y + b), ink, -1)
        else:
            cv2.ellipse(canvas, (x, y), (a, b), x * y, 0, 360, ink, -1)
    shading = cv2.resize(1 + random.uniform(0.03, 0.25) * _noise(random), (side, side))
    return _bytes(cv2.GaussianBlur(canvas, (5, 5), random.uniform(0.3, 1.2)) * shading[..., None])


def cutting(random: Generator, picture: Texture, shape: tuple[int, ...] = (SIDE, SIDE)) -> Texture:
    """A random window of `picture`, scaled to `shape`."""
    height, width = np.ceil(np.array(picture.shape[:2]) * random.uniform(0.25, 0.8)).astype(int)
    top, left = random.integers(picture.shape[0] - height + 1), random.integers(picture.shape[1] - width + 1)
    return np.asarray(cv2.resize(picture[top : top + height, left : left + width], (shape[1], shape[0])), np.uint8)


def _noise(random: Generator, stretch: float = 1, falloff: float | None = None) -> NDArray[np.float32]:
    """[SIDE, SIDE] that tiles, with unit spread. Its amplitude falls with frequency to the power `falloff`."""
    down, across = np.fft.fftfreq(SIDE, 1 / SIDE)[:, None], np.fft.rfftfreq(SIDE, 1 / SIDE)
    amplitude = (1 + down**2 + (stretch * across) ** 2) ** (-(falloff or random.uniform(0.5, 1.5)) / 2)
    amplitude[0, 0] = 0
    noise = np.fft.irfft2(amplitude * random.standard_normal((*amplitude.shape, 2)).view(complex)[..., 0])
    return (noise / noise.std()).astype(np.float32)


def _bytes(values: NDArray[np.floating]) -> Texture:
    return values.clip(0, 255).astype(np.uint8)
