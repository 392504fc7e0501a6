"""Textures drawn from a seed: grain, weaves, tiles, printed labels and murals."""

import colorsys
import string

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from psgnet.synth.mesh import Texture, Vectors

SIDE, PANEL = 128, 64  # texels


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


def grain(random: Generator, rgb: Vectors, roughest: float = 0.3) -> Texture:
    """Wood, plaster, stone, cloth or fur."""
    noise = _noise(random, stretch=random.choice([1, 1, 4, 16]))
    swing = rgb * roughest * np.exp(random.uniform(-2.8, 0)) * random.normal(1, 0.15, 3)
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
    column, across = np.divmod((x + row * random.integers(2) * (SIDE // columns // 2)) % SIDE, SIDE // columns)
    shade = random.normal(1, random.uniform(0, 0.15), (rows, columns))[row, column]
    shade[(down == 0) | (across == 0)] = random.uniform(0.4, 1.2)
    return _bytes(grain(random, rgb) * shade[..., None])


def label(random: Generator, ground: Vectors, pictures: list[Texture]) -> Texture:
    """Packaging, as six panels: a ground colour, with bands, a picture, badges and lettering in a few inks."""
    white, black = np.full(3, random.uniform(210, 255)), np.full(3, 30.0)
    inks = [ground * random.uniform(0.6, 1.3), colour(random, 0.7), colour(random, 0.7), white, white, black]
    band, clutter = slice(*np.sort(random.integers(-10, PANEL + 10, 2)).clip(0)), random.uniform(1, 14)
    panels = np.tile(plain(ground), (6, PANEL, PANEL, 1))
    if random.random() < 0.4:
        panels[:4, band] = plain(inks[random.integers(5)])
    for panel in panels:
        if random.random() < 0.14:
            panel[:] = white
        if random.random() < 0.7:
            (top, left), (bottom, right) = random.integers(-8, 32, 2).clip(0), random.integers(44, 76, 2)
            window = panel[top:bottom, left:right]
            picture, weight = (
                cutting(random, pictures[random.integers(len(pictures))], window.shape),
                random.uniform(0.4, 1),
            )
            fade = np.outer(*(np.hanning(side + 2)[1:-1] for side in window.shape[:2])) * random.choice([2, 5, 1e5])
            window[:] = window + weight * fade.clip(0, 1)[..., None] * (picture.astype(float) - window)
        for _ in range(random.poisson(clutter)):
            _print(panel, inks[random.integers(len(inks))].tolist(), random)
    sheet = np.concatenate(np.concatenate(panels.reshape(2, 3, PANEL, PANEL, 3), axis=1), axis=1)
    return np.asarray(cv2.GaussianBlur(sheet, (3, 3), 0.6), np.uint8)


def _print(panel: Texture, ink: list[float], random: Generator) -> None:
    x, y, width, height = map(int, random.integers((4, 6, 3, 2), (PANEL - 4, PANEL - 2, 22, 10)))
    kind, text = random.random(), "".join(random.choice(list(string.ascii_letters), 8))
    if kind < 0.15:
        cv2.rectangle(panel, (x - width, y - height), (x + width, y + height), ink, -1)
    elif kind < 0.3:
        cv2.ellipse(panel, (x, y), (width, height), 0, 0, 360, ink, -1, cv2.LINE_AA)
    else:
        scale = 0.12 + 0.45 * random.random() ** 2
        cv2.putText(panel, text, (x // 3, y), cv2.FONT_HERSHEY_DUPLEX, scale, ink, 1, cv2.LINE_AA)


def mural(random: Generator, vivid: float = 0.15) -> Texture:
    """Leaves or slabs of every size, laid over one another, whose statistics are those of a landscape or a street."""
    side, slabs = 2 * SIDE, random.random() < 0.4
    inks = np.array([colour(random, vivid) for _ in range(random.integers(1, 6))])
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


def cutting(random: Generator, picture: Texture, shape: tuple[int, ...]) -> Texture:
    """A random window of `picture`, scaled to `shape`. It shuns the black that fills the gaps in a mesh's texture."""
    height, width = np.ceil(np.array(picture.shape[:2]) * random.uniform(0.15, 0.5)).astype(int)
    corners = random.integers(0, (picture.shape[0] - height + 1, picture.shape[1] - width + 1), (4, 2))
    windows = (picture[top : top + height, left : left + width] for top, left in corners)
    window = min(windows, key=lambda window: np.count_nonzero(window[::8, ::8].max(-1) < 16))
    return np.asarray(cv2.resize(window, (shape[1], shape[0]), interpolation=cv2.INTER_AREA), np.uint8)


def _noise(random: Generator, stretch: float = 1, falloff: float | None = None) -> NDArray[np.float32]:
    """[SIDE, SIDE] that tiles, with unit spread. Its amplitude falls with frequency to the power `falloff`."""
    down, across = np.fft.fftfreq(SIDE, 1 / SIDE)[:, None], np.fft.rfftfreq(SIDE, 1 / SIDE)
    amplitude = (1 + down**2 + (stretch * across) ** 2) ** (-(falloff or random.uniform(0.5, 1.5)) / 2)
    amplitude[0, 0] = 0
    noise = np.fft.irfft2(amplitude * random.standard_normal((*amplitude.shape, 2)).view(complex)[..., 0])
    return (noise / noise.std()).astype(np.float32)


def _bytes(values: NDArray[np.floating]) -> Texture:
    return values.clip(0, 255).astype(np.uint8)
