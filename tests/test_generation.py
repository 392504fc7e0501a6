import json

import numpy as np
import pytest

import psgnet
from psgnet import generation
from psgnet.cli import main
from psgnet.data.depth import normals_from_depth
from psgnet.data.discovery import find_clips


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_clip_depends_on_the_seed_and_not_on_the_count_or_the_cores(tmp_path, monkeypatch):
    alone = contents(psgnet.generate(tmp_path / "a", clips=2, frames=2, size=32))
    other = contents(psgnet.generate(tmp_path / "b", clips=2, frames=2, size=32, seed=1))
    monkeypatch.setattr(generation, "PIXELS_PER_WORKER", 1)
    shared = contents(psgnet.generate(tmp_path / "c", clips=3, frames=2, size=32))
    assert alone.items() < shared.items()
    assert len(alone) == 2 * (2 * 4 + 2)
    assert all(other[name] != data for name, data in alone.items() if "rgb" in name)


@pytest.mark.parametrize("scene", ["primitives", "playroom"])
def test_depth_normals_masks_and_poses_describe_one_world(tmp_path, scene):
    assert main(f"generate {tmp_path} --scene {scene} --clips 4 --frames 3 --size 96x64 --camera moving".split()) == 0
    for clip in find_clips(tmp_path):
        poses = np.array(json.loads((clip.path / "poses.json").read_text())["camera_to_world"])
        assert np.abs(poses[0] - poses[-1]).max() > 0.01
        for frame, pose in zip(clip.frames(geometry=True), poses, strict=True):
            assert frame.depth.shape == (64, 96)
            assert frame.depth.min() > 0
            assert np.median((normals_from_depth(frame.depth, clip.camera) * frame.normals).sum(-1)) > 0.995
            height = clip.camera.unproject(frame.depth) @ pose[2, :3] + pose[2, 3]
            level = frame.normals @ pose[2, :3] > 0.999
            ids = clip.true_ids(frame.name)
            assert np.quantile(height[level & (ids == 0)], 0.95) == pytest.approx(0, abs=0.005)
            assert np.median(height[ids > 0]) > 0.02


def test_with_a_still_camera_only_things_move(tmp_path):
    for clip in find_clips(psgnet.generate(tmp_path, "primitives", 4, size=64)):
        first, *_, last = clip.frames(geometry=True)
        things = (clip.true_ids(first.name) > 0) | (clip.true_ids(last.name) > 0)
        changed = first.depth != last.depth
        assert changed[things].any()
        assert not changed[~things].any()


def test_overwriting_replaces_the_whole_set_and_nothing_else(tmp_path):
    psgnet.generate(tmp_path, clips=3, frames=2, size=16)
    (tmp_path / "notes.txt").write_text("mine")
    before = contents(tmp_path)
    with pytest.raises(psgnet.InputError, match="--overwrite"):
        psgnet.generate(tmp_path, clips=1)
    assert contents(tmp_path) == before
    psgnet.generate(tmp_path, clips=1, frames=1, size=16, overwrite=True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["00000", "notes.txt"]
    assert len(find_clips(tmp_path)[0]) == 1

    (tmp_path / "00007/rgb").mkdir(parents=True)
    with pytest.raises(psgnet.InputError, match="00007, which is not a generated clip"):
        psgnet.generate(tmp_path, clips=1, overwrite=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scene playrom", "did you mean 'playroom'"),
        ("--camera pan", "choose from still"),
        ("--clips 0", "clips must be from 1"),
        ("--seed -1", "the seed must be from 0"),
        ("--size 64x9000", "height must be from 16 to 2048"),
        ("--assets nowhere", "nowhere: no such folder"),
        ("--assets .", "holds no meshes"),
        ("--scene primitives --assets .", "go into the playroom"),
    ],
)
def test_bad_options_get_one_line(tmp_path, monkeypatch, capsys, options, message):
    monkeypatch.chdir(tmp_path)
    assert main(["generate", "out", *options.split()]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
