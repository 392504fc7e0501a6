import json
import math
import os
import pickle

import cv2
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from psgnet import InputError
from psgnet.data.discovery import find_clips

KUBRIC_FOV = math.degrees(2 * math.atan(32 * 24 / 32 / 2 / 35))


class Trap:
    """Unpickling this would make a folder."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.fixture
def write_psgnet(tmp_path, write_records):
    def write(scene, references, split="new_tfdata", trial="trial-0007"):
        focal = 1 / math.tan(math.radians(scene.fov / 2))
        same = {
            "images": scene.rgb,
            "depths": scene.packed_depth(100.1),
            "normals": scene.normal_colours,
            "objects": scene.id_colours,
            "projection_matrix": np.diag([1, focal, 1, 0]).astype("<f8" if "val" in split else "<f4"),
        }
        attributes = {name: [values] * len(references) for name, values in same.items()}
        for name, frames in (attributes | {"reference_ids": np.array(references, "<i4")}).items():
            folder = tmp_path / "set" / split / name
            write_records(folder / f"{trial}.tfrecords", [{name: [values.tobytes()]} for values in frames])
            meta = {name: {"dtype": Trap(tmp_path / "sprung"), "shape": list(frames[0].shape)}}
            (folder / "meta.pkl").write_bytes(pickle.dumps(meta, protocol=2))
        return tmp_path / "set"

    return write


def test_psgnet_records_read_back_and_no_pickle_runs(known, write_psgnet, reads_back, tmp_path):
    write_psgnet(known(45), [(7, 0)])
    root = write_psgnet(known(45), [(7, 0)], "new_tfvaldata")
    for split, name in (("train", "new_tfdata/trial-0007"), ("val", "new_tfvaldata/trial-0007")):
        (clip,) = find_clips(root, split)
        assert clip.name == name
        reads_back(clip, known(45))
    assert not (tmp_path / "sprung").exists()


def test_no_clip_crosses_a_file_or_a_jump(known, write_psgnet):
    write_psgnet(known(), [(1, 0), (1, 1), (1, 5), (2, 6), (2, 7)], trial="a")
    clips = find_clips(write_psgnet(known(), [(2, 8)], trial="b") / "new_tfdata")
    assert {clip.name: [frame.name for frame in clip.frames()] for clip in clips} == {
        "a-00000": ["00000", "00001"],
        "a-00002": ["00002"],
        "a-00003": ["00003", "00004"],
        "b": ["00000"],
    }


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-9], "is cut short"),
        (lambda data: data[:100] + bytes([data[100] ^ 1]) + data[101:], "the record at byte 0 is damaged"),
        (lambda data: data[: len(data) // 2], "has fewer records"),
        (lambda data: b"not records at all", "has no record at byte 0"),
    ],
)
def test_a_damaged_record_is_named(known, write_psgnet, damage, message):
    root = write_psgnet(known(), [(0, 0), (0, 1)])
    path = root / "new_tfdata/depths/trial-0007.tfrecords"
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=rf"depths/trial-0007\.tfrecords: {message}"):
        list(find_clips(root)[0].frames(geometry=True))


def as_kubric_has_it(scene):
    """Distance from the camera's centre, 16-bit normals in the world's frame, and the camera's (w, x, y, z)."""
    rows, columns = np.indices(scene.depth.shape)
    focal = 32 * 35 / 32
    distance = scene.depth * np.sqrt(1 + ((columns - 15.5) / focal) ** 2 + ((rows - 11.5) / focal) ** 2)
    turn = Rotation.from_euler("xz", [60, 30], degrees=True)
    world = turn.apply(scene.normals.reshape(-1, 3)).reshape(scene.normals.shape)
    normals = cv2.imencode(".png", np.rint((world[..., ::-1] + 1) / 2 * 65535).astype(np.uint16))[1].tobytes()
    x, y, z, w = turn.as_quat().tolist()
    return distance, normals, [w, x, y, z]


def test_movi_reads_back(known, write_records, reads_back, png, tmp_path):
    scene = known(KUBRIC_FOV)
    distance, normals, quaternion = as_kubric_has_it(scene)
    near, far = float(distance.min()), float(distance.max())
    video = {
        "video": [png(scene.rgb)] * 2,
        "segmentations": [png(scene.ids.astype(np.uint8))] * 2,
        "depth": [png(np.rint((distance - near) / (far - near) * 65535).astype(np.uint16))] * 2,
        "normal": [normals] * 2,
        "forward_flow": [0, 65535, -1],
        "metadata/depth_range": [near, far],
        "camera/focal_length": [35.0],
        "camera/sensor_width": [32.0],
        "camera/quaternions": quaternion * 2,
    }
    folder = tmp_path / "movi_c/128x128/1.0.0"
    write_records(folder / "movi_c-train.tfrecord-00000-of-00001", [video])
    write_records(folder / "movi_c-validation.tfrecord-00003-of-00004", [video, video])
    assert len(find_clips(tmp_path, usual_split="train")) == 1
    clips = find_clips(folder, "val")
    assert [clip.name for clip in clips] == ["validation-00003-000", "validation-00003-001"]
    assert clips[1].labelled_frames == ["00000", "00001"]
    reads_back(clips[1], scene, metres=2e-4)


def test_a_raw_kubric_scene_reads_back(known, reads_back, png, tmp_path):
    scene = known(KUBRIC_FOV)
    distance, normals, quaternion = as_kubric_has_it(scene)
    png(np.dstack([scene.rgb, np.full(scene.ids.shape, 255, np.uint8)]), tmp_path / "rgba_00000.png")
    png(scene.ids.astype(np.uint8), tmp_path / "segmentation_00000.png")
    (tmp_path / "normal_00000.png").write_bytes(normals)
    Image.fromarray(distance.astype(np.float32)).save(tmp_path / "depth_00000.tiff")
    camera = {"focal_length": 35, "sensor_width": 32, "quaternions": [quaternion]}
    (tmp_path / "metadata.json").write_text(json.dumps({"camera": camera}))
    reads_back(*find_clips(tmp_path), scene)
