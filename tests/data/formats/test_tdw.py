import math
import sys

import h5py
import numpy as np
import pytest

from psgnet import InputError
from psgnet.data.discovery import find_clips


def as_array(data):
    return np.frombuffer(data, np.uint8)


@pytest.fixture
def write_trial(tmp_path, png):
    def write(scene, form="upright", views=("",), frames=("0000",), name="0000.hdf5"):
        packed = scene.packed_depth(99.9)
        depth = {"png": as_array(png(packed)), "raw": packed[::-1].ravel(), "upright": packed, "float": scene.depth}
        focal = 1 / math.tan(math.radians(scene.fov / 2))
        with h5py.File(tmp_path / name, "w") as file:
            for frame in frames:
                for view in views:
                    images = file.require_group(f"frames/{frame}/images")
                    images[f"_img{view}"] = as_array(png(scene.rgb))
                    images[f"_id{view}"] = as_array(png(scene.id_colours))
                    images[f"_normals{view}"] = as_array(png(scene.normal_colours))
                    images[f"_depth{view}"] = depth[form]
                    matrix = np.diag([focal * 24 / 32, focal, -1, 0]).ravel()
                    file[f"frames/{frame}/camera_matrices/projection_matrix{view}"] = matrix
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", ["png", "raw", "upright", "float"])
def test_each_form_of_depth_comes_upright_in_metres(known, write_trial, reads_back, form):
    (clip,) = find_clips(write_trial(known(40), form))
    reads_back(clip, known(40))


def test_each_camera_is_a_clip_and_previews_are_not(known, write_trial, reads_back, png, tmp_path):
    write_trial(known(), views=("_cam0", "_cam1"), frames=("10000", "9999"))
    png(known().rgb, tmp_path / "0000_map.png")
    clips = find_clips(tmp_path)
    assert [clip.name for clip in clips] == ["0000_cam0", "0000_cam1"]
    assert [frame.name for frame in clips[1].frames()] == ["9999", "10000"]
    reads_back(clips[1], known())


def test_only_the_listed_colours_are_objects(known, write_trial):
    scene = known()
    with h5py.File(path := write_trial(scene), "a") as file:
        file["static/object_segmentation_colors"] = scene.id_colours[scene.ids == 2][:1]
    assert ((find_clips(path)[0].true_ids("0000") > 0) == (scene.ids == 2)).all()


def test_faults_are_named(known, write_trial, tmp_path, monkeypatch):
    with h5py.File(tmp_path / "bare.hdf5", "w") as file:
        file["frames/0000/objects/positions"] = np.zeros(3)
    with pytest.raises(InputError, match=r"bare\.hdf5: holds no frames/\*/images"):
        find_clips(tmp_path / "bare.hdf5")
    path = write_trial(known())
    path.write_bytes(path.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"0000\.hdf5: cannot be read"):
        find_clips(path)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(InputError, match=r"psgnet\[hdf5\]"):
        find_clips(path)


def test_passes_saved_as_files(known, reads_back, png, tmp_path):
    scene = known()
    passes = {"img": scene.rgb, "id": scene.id_colours, "normals": scene.normal_colours, "flow": scene.rgb}
    for name, pixels in (passes | {"depth": scene.packed_depth(99.9)}).items():
        png(pixels, tmp_path / f"{name}_0000.png")
    (clip,) = find_clips(tmp_path)
    assert len(clip) == 1
    reads_back(clip, scene)


def test_a_cameras_photographs_are_not_taken_for_passes(known, png, tmp_path):
    png(known().rgb, tmp_path / "img_0001.png")
    assert find_clips(tmp_path)[0].format == "images"
