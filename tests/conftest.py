from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from solids import draw, random_solids

import psgnet
from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.data.discovery import find_clips
from psgnet.export.clip_folder import write_frame

SMALL = "model: {image_size: 64, convrnn: {widths: [16, 24, 32]}}\n"


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PSGNET_CACHE", str(folder))
        yield folder


def write_scenes(folder, count, seed, masks):
    for index in range(count):
        random = np.random.default_rng([seed, index])
        frame, ids = draw(random_solids(random), Camera(), (64, 64), random)
        write_frame(folder / f"{index:05d}", frame, Camera(), ids if masks else None)


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """train/ has no masks and val/ has them; small.yaml is a quick config."""
    root = tmp_path_factory.mktemp("scenes")
    write_scenes(root / "train", 60, seed=0, masks=False)
    for clip in find_clips(root / "train")[:10]:  # a second frame, so that the model knows motion
        frame = next(clip.frames(geometry=True))
        passes = (np.roll(pixels, 1, axis=1) for pixels in (frame.rgb, frame.depth, frame.normals))
        write_frame(clip.path, Frame("00001", *passes), clip.camera)
    write_scenes(root / "val", 8, seed=1, masks=True)
    (root / "small.yaml").write_text(SMALL)
    return root


@pytest.fixture(scope="session")
def run(scenes, cache):
    return psgnet.train(scenes / "train", scenes / "run", config=scenes / "small.yaml", steps=600, device="cpu")


@pytest.fixture(scope="session")
def model(run):
    return psgnet.load(run, device="cpu")


@pytest.fixture
def scene():
    """scene(seed, shape) is a frame and its true ids, as seen by the default camera."""

    def make(seed, shape=(64, 64)):
        random = np.random.default_rng([99, seed])
        return draw(random_solids(random), Camera(), shape, random)

    return make


@pytest.fixture
def write_video():
    def write(path, frames, rotation=0, pixel_aspect=1):
        with av.open(path, "w") as container:
            stream = container.add_stream("mpeg4", rate=10)
            stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
            stream.codec_context.bit_rate = 4_000_000
            stream.codec_context.sample_aspect_ratio = Fraction(pixel_aspect)
            if rotation:
                stream.set_display_rotation(rotation)
            for rgb in frames:
                container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb, format="rgb24")))
            container.mux(stream.encode())
        return path

    return write


def _texture(seed, shape, colour):
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 1, shape), None, 1.5)
    return np.array(colour) + 20 * (noise / noise.std())[..., None]


@pytest.fixture(scope="session")
def film():
    """film(squares, frames) is RGB [T, S, S, 3] and true ids, of textured squares on a textured floor.

    A square is (top, left, side, down, across), in pixels and pixels a frame. Later ones hide earlier ones.
    """

    def make(squares, frames, size=128, pan=(0, 0), shadow=0, seed=0, noise=0.0):
        colours = [(200, 60, 50), (50, 90, 210), (220, 200, 50), (50, 190, 80)]
        floor, random = _texture(seed, (3 * size, 3 * size), (140, 135, 125)), np.random.default_rng(seed)

        def moved(image, place, time):
            shift = np.array(place) + time * np.array(pan)
            return cv2.warpAffine(image, np.array([[1.0, 0, shift[1]], [0, 1, shift[0]]]), (size, size))

        video, ids = [], np.zeros((frames, size, size), np.int32)
        for time in range(frames):
            rgb = moved(floor, (-size, -size), time)
            for number, (top, left, side, down, across) in enumerate(squares, 1):
                place = top + time * down, left + time * across
                if shadow:
                    rgb *= 1 - 0.4 * moved(np.ones((side, side)), (place[0] + shadow, place[1]), time)[..., None]
                cover = moved(np.ones((side, side)), place, time)
                paint = _texture([seed, number], (side, side), colours[(number - 1) % len(colours)])
                rgb = rgb * (1 - cover[..., None]) + moved(paint, place, time)
                ids[time][cover > 0.5] = number
            video.append((rgb + random.normal(0, noise, rgb.shape)).clip(0, 255).astype(np.uint8))
        return np.stack(video), ids

    return make
