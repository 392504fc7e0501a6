import numpy as np
import pytest
from PIL import Image

from psgnet import InputError
from psgnet.data.discovery import find_clips


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (4, 3), 7).save(root / name, "PNG")


def test_frames_come_in_natural_order_without_strays(tmp_path):
    touch(tmp_path / "café 1", "f_10.png", "f_2.JPG", "f_1.png", "._f_1.png", "notes.txt")
    (clip,) = find_clips(tmp_path / "café 1")
    assert clip.name == "café 1"
    assert [frame.name for frame in clip.frames()] == ["f_1", "f_2", "f_10"]


def test_equal_stems_stay_apart(tmp_path):
    touch(tmp_path, "a/x.png", "a/x.jpg", "a.mp4", "b.mp4", "b.mov", "deep/a/x.png")
    clips = find_clips(tmp_path)
    assert sorted(clip.name for clip in clips) == ["a", "a_", "b.mov", "b.mp4", "deep/a"]
    assert [frame.name for clip in clips if clip.name == "a_" for frame in clip.frames()] == ["x.jpg", "x.png"]


def test_a_data_set_has_its_camera_and_no_previews(tmp_path):
    touch(tmp_path, "one/rgb/0.png", "one/depth/0.png", "two/rgb/0.png", "preview.png")
    (tmp_path / "camera.json").write_text('{"fov_y_degrees": 30, "depth_units_per_metre": 14}', encoding="utf-8-sig")
    one, two = find_clips(tmp_path)
    assert (one.camera.fov_y_degrees, one.has_depth, two.has_depth) == (30, True, False)
    assert (next(one.frames(geometry=True)).depth == 0.5).all()
    assert next(one.frames()).depth is None


def test_a_link_back_up_the_tree_is_not_followed(tmp_path):
    touch(tmp_path, "a/0.png")
    (tmp_path / "a" / "up").symlink_to(tmp_path)
    assert [clip.name for clip in find_clips(tmp_path)] == ["a"]


def test_depth_without_a_frame_is_named(tmp_path):
    touch(tmp_path, "rgb/0.png", "depth/depth_0.png")
    with pytest.raises(InputError, match=r"depth_0\.png: no frame"):
        list(find_clips(tmp_path)[0].frames(geometry=True))


@pytest.mark.parametrize(("rotation", "bright"), [(0, (0, 0)), (90, (-1, 0)), (180, (-1, -1)), (-90, (0, -1))])
def test_video_comes_upright_and_in_order(tmp_path, write_video, rotation, bright):
    frames = np.zeros((3, 32, 48, 3), np.uint8)
    frames[:, :16, :16] = np.array([80, 160, 240])[:, None, None, None]
    (clip,) = find_clips(write_video(tmp_path / "my: clip.mp4", frames, rotation))
    read = list(clip.frames())
    assert (clip.name, len(clip), [frame.name for frame in read]) == ("my: clip", 3, ["00000", "00001", "00002"])
    assert read[0].rgb.shape == ((48, 32, 3) if rotation % 180 else (32, 48, 3))
    np.testing.assert_allclose([frame.rgb[bright][0] for frame in read], [80, 160, 240], atol=6)


def test_tags_in_another_encoding_do_not_matter(tmp_path, write_video):
    path = write_video(tmp_path / "a.mp4", np.zeros((2, 32, 48, 3), np.uint8))
    assert b"Lavf" in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(b"Lavf", "café".encode("latin-1")))
    (clip,) = find_clips(path)
    assert len(list(clip.frames())) == 2


def test_wide_pixels_are_made_square(tmp_path, write_video):
    (clip,) = find_clips(write_video(tmp_path / "a.mp4", np.zeros((1, 32, 48, 3), np.uint8), pixel_aspect=2))
    assert next(clip.frames()).rgb.shape == (32, 96, 3)
