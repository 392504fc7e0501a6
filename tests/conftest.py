from fractions import Fraction

import av
import numpy as np
import pytest

import psgnet
from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.data.discovery import find_clips
from psgnet.demo import write_scenes
from psgnet.export.clip_folder import write_frame
from psgnet.synth.solids import draw, random_solids

SMALL = "model: {image_size: 64, convrnn: {widths: [16, 24, 32]}}\n"


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PSGNET_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session")
def scenes(tmp_path_factory):
    """train/ has no masks and val/ has them; small.yaml is a quick config."""
    root = tmp_path_factory.mktemp("scenes")
    write_scenes(root / "train", 60, seed=0, masks=False, shape=(64, 64))
    for clip in find_clips(root / "train")[:10]:  # a second frame, so that the model knows motion
        frame = next(clip.frames(geometry=True))
        passes = (np.roll(pixels, 1, axis=1) for pixels in (frame.rgb, frame.depth, frame.normals))
        write_frame(clip.path, Frame("00001", *passes), clip.camera)
    write_scenes(root / "val", 8, seed=1, masks=True, shape=(64, 64))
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
