from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

from psgnet import InputError
from psgnet.data import image_clip, video
from psgnet.data.discovery import find_clips


@pytest.fixture(params=["mp4", "mkv"])
def uneven(tmp_path, request):
    """50 frames of H.264, at a variable rate."""
    random, path = np.random.default_rng(0), tmp_path / f"uneven.{request.param}"
    with av.open(path, "w", options={"movflags": "faststart"} if request.param == "mp4" else {}) as container:
        stream = container.add_stream("libx264", 30, {"g": "8"}, width=48, height=32, time_base=Fraction(1, 1000))
        for time in np.cumsum(random.integers(10, 90, 50)):
            picture = av.VideoFrame.from_ndarray(random.integers(0, 256, (32, 48, 3), np.uint8), format="rgb24")
            picture.pts, picture.time_base = int(time), Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def test_a_videos_pieces_are_its_frames_in_order(uneven, monkeypatch):
    monkeypatch.setattr(video, "PIECE_FRAMES", 7)
    (clip,) = find_clips(uneven)
    pieces = clip.pieces()
    assert len(pieces) == len({piece.settings for piece in pieces}) >= 7
    whole, joined = ([frame.rgb for part in parts for frame in part.frames()] for parts in ([clip], pieces))
    assert len(whole) == 50
    assert np.array_equal(whole, joined)


def test_a_video_that_was_cut_short_is_named(uneven):
    uneven.write_bytes(uneven.read_bytes()[: uneven.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"uneven\.m..: is damaged or cut short"):
        list(find_clips(uneven)[0].frames())


def test_a_folders_pieces_keep_their_depth_and_refuse_a_stray_one(tmp_path, monkeypatch):
    monkeypatch.setattr(image_clip, "PIECE_FRAMES", 2)
    for name in ("rgb", "depth"):
        (tmp_path / name).mkdir()
        for index in range(5):
            Image.new("L", (4, 3), index).save(tmp_path / name / f"{index}.png")
    depths = [
        [round(1000 * frame.depth.max()) for frame in piece.frames(True)] for piece in find_clips(tmp_path)[0].pieces()
    ]
    assert depths == [[0, 1, 2], [3, 4]]
    (tmp_path / "depth/0.png").rename(tmp_path / "depth/x.png")
    with pytest.raises(InputError, match=r"x\.png: no frame"):
        list(find_clips(tmp_path)[0].pieces()[1].frames(True))
