import re
from pathlib import Path

import numpy as np
import pytest

import psgnet
from psgnet.graph.storage import writing_graph


@pytest.fixture
def frames(scene):
    return np.stack([scene(seed)[0].rgb for seed in range(3)])


def test_levels_nest_and_stay_in_their_frame(model, frames):
    graph = model.parse(frames)
    assert [level.name for level in graph.levels] == ["parts", "surfaces", "objects"]
    for number, level in enumerate(graph.levels, 1):
        assert (level.frame[graph.owners(number)] == np.arange(3)[:, None, None]).all()
        assert (level.frame[level.edges[:, 0]] == level.frame[level.edges[:, 1]]).all()
        np.testing.assert_allclose(np.bincount(level.frame, level.area), 1, rtol=1e-5)
        assert ((graph.masks(level.name) == 0) == (graph.masks() == 0)).all()
    for below, above in zip(graph.levels, graph.levels[1:], strict=False):
        assert len(above) < len(below)
        np.testing.assert_allclose(np.bincount(below.parent, below.area), above.area, rtol=1e-5)
    assert (graph.objects.parent == -1).all()


def test_a_frame_does_not_depend_on_its_batch(model, frames):
    together = model.parse(frames, stills=True)
    for index, rgb in enumerate(frames):
        alone = model.parse(rgb)
        for level in (1, 2, 3):
            assert (alone.masks(level) == together.masks(level)[index]).all()
        assert (alone.render().depth == together.render().depth[index]).all()


@pytest.mark.parametrize("shape", [(1, 1), (8, 8), (16, 512), (101, 37), (300, 400)])
def test_any_size_comes_back_at_that_size(model, scene, shape):
    graph = model.parse(scene(0, shape)[0].rgb)
    rendering = graph.render("objects")
    assert graph.masks().shape == graph.silhouettes().shape == rendering.depth.shape == shape
    assert np.isfinite(rendering.depth).all()
    np.testing.assert_allclose(np.linalg.norm(rendering.normals, axis=-1), 1, rtol=1e-4)


def test_a_large_frame_gets_good_masks_with_background_0(model, scene):
    frame, truth = scene(2, (333, 333))
    masks = model.parse(frame.rgb).masks()
    assert np.mean((masks == 0) == (truth == 0)) > 0.97


def test_silhouettes_resemble_the_masks(model, frames):
    graph = model.parse(frames, stills=True)
    assert psgnet.score(graph.masks(), graph.silhouettes())["miou"] > 0.6


def test_the_motion_delta_is_rendered(model, frames):
    clip = np.stack([frames[0], np.roll(frames[0], 3, axis=1)])
    delta = (clip[1] - clip[0].astype(float)) / 255
    assert np.mean((model.parse(clip).render().delta[1] - delta) ** 2) < 0.8 * np.mean(delta**2)
    assert np.abs(model.parse(clip, stills=True).render().delta).mean() < 0.01


def test_mistakes_are_explained(model, frames):
    graph = model.parse(frames[0])
    with pytest.raises(psgnet.InputError, match="did you mean 'parts'"):
        graph.masks("part")
    with pytest.raises(psgnet.InputError, match="no level 0"):
        graph.masks(0)
    with pytest.raises(psgnet.InputError, match=r"uint8 RGB .* not float64"):
        model.parse(frames / 255)


def test_the_manuals_worked_example_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs/scene-graph.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names := {})
    edited = names["edited"]
    assert edited.masks()[64, 64] == 1
    assert edited.render().rgb[edited.masks() == 1].mean(0) == pytest.approx((40, 80, 240), abs=20)


def test_a_file_that_names_a_missing_row_is_refused(model, scene, tmp_path):
    graph = model.parse(scene(0)[0].rgb)
    graph.levels[0].parent[0] = len(graph.levels[1])
    with writing_graph(tmp_path / "a.psg") as write:
        write("0", graph)
    with pytest.raises(psgnet.InputError, match=r"a\.psg: cannot be read.*surfaces lack rows"):
        psgnet.load_graph(tmp_path / "a.psg")
