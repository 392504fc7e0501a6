from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from psgnet.data.camera import Camera
from psgnet.data.discovery import find_clips
from psgnet.export.clip_folder import write_frame
from psgnet.teachers import cache, records


def prepared(folder, geometry=True):
    return list(cache.prepare(find_clips(folder)[0], 64, geometry, False, lambda: True))


def test_the_teacher_runs_once_and_writes_nothing_beside_the_data(tmp_path, scene, monkeypatch):
    frame, _ = scene(0)
    write_frame(tmp_path, frame, Camera())
    before = sorted(tmp_path.rglob("*"))
    (shard,) = prepared(tmp_path)
    monkeypatch.setattr(records, "teach_from_geometry", lambda *_: pytest.fail("the teacher ran again"))
    assert prepared(tmp_path) == [shard]
    assert sorted(tmp_path.rglob("*")) == before
    assert (shard.read(0)["rgb"] == frame.rgb).all()
    np.testing.assert_allclose(np.exp(shard.read(0)["log_depth"].astype(float)), frame.depth, rtol=0.003)


def test_changed_data_or_settings_are_not_served_stale(tmp_path, scene):
    write_frame(tmp_path, scene(0)[0], Camera())
    prepared(tmp_path)
    write_frame(tmp_path, scene(1)[0], Camera())
    (metres,) = prepared(tmp_path)
    assert (metres.read(0)["rgb"] == scene(1)[0].rgb).all()
    (tmp_path / "camera.json").write_text('{"depth_units_per_metre": 100}')
    assert prepared(tmp_path)[0].log_depth == pytest.approx(metres.log_depth + np.log(10), abs=0.01)
    (hidden,) = prepared(tmp_path, geometry=False)
    assert (hidden.log_depth, hidden.has_normals, hidden.has_objects) == (None, False, False)


def test_a_change_of_size_starts_a_new_shard(tmp_path, scene):
    for name, shape in enumerate([(64, 64), (64, 64), (32, 128)]):
        write_frame(tmp_path, replace(scene(0, shape)[0], name=str(name)), Camera())
    assert [(shard.frames, shard.height, shard.width) for shard in prepared(tmp_path)] == [(2, 64, 64), (1, 32, 128)]


def test_a_clip_that_was_cut_short_is_not_remembered_as_whole(tmp_path, scene):
    for name in range(3):
        write_frame(tmp_path, replace(scene(name)[0], name=str(name)), Camera())
    (short,) = cache.prepare(find_clips(tmp_path)[0], 64, True, False, iter([True, True, False]).__next__)
    assert (short.frames, prepared(tmp_path)[0].frames) == (2, 3)


@pytest.mark.parametrize("pattern", ["*.json", "*.frames"])
def test_a_damaged_entry_is_made_again(tmp_path, scene, monkeypatch, pattern):
    monkeypatch.setenv("PSGNET_CACHE", str(tmp_path / "cache"))
    write_frame(tmp_path / "clip", scene(0)[0], Camera())
    prepared(tmp_path / "clip")
    next((tmp_path / "cache").glob(pattern)).write_bytes(b"")
    assert (prepared(tmp_path / "clip")[0].read(0)["rgb"] == scene(0)[0].rgb).all()


def test_runs_may_fill_the_cache_at_once(tmp_path, scene):
    for name in range(40):
        write_frame(tmp_path, replace(scene(name % 3)[0], name=str(name)), Camera())
    with ThreadPoolExecutor(3) as pool:
        first, *others = pool.map(prepared, [tmp_path] * 3)
    assert others == [first, first] == [prepared(tmp_path)] * 2
    assert (first[1].read(7)["rgb"] == scene(0)[0].rgb).all()
