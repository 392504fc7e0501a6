import json
import shutil
import time
from itertools import count

import numpy as np
import pytest
import torch

import psgnet
from psgnet.model.weights import load_weights
from psgnet.training.budget import rate_factor


@pytest.fixture
def train(scenes, tmp_path):
    def train(data=scenes / "val", name="run", **options):
        options = {"config": scenes / "small.yaml", "steps": 3, "device": "cpu"} | options
        return psgnet.train(data, tmp_path / name, **options)

    return train


def weights(run):
    return torch.cat([tensor.flatten().float() for tensor in load_weights(run)[0].state_dict().values()])


def log_of(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def test_it_learns_to_segment_and_render(model, scenes):
    scores = psgnet.evaluate(scenes / "val", model)
    assert scores["miou"] > 0.75
    assert scores["psnr"] > 24
    assert scores["depth_error"] < 0.13
    assert scores["normal_error_degrees"] < 20


def test_the_run_folder_records_the_run(run, model):
    log = log_of(run)
    assert (log[0]["frames"], log[-1]["step"]) == (70, 600)
    assert log[-1]["loss"] < log[1]["loss"] / 2
    assert psgnet.load_config(run / "config.yaml") == model.config


def test_the_seed_alone_decides_and_masks_play_no_part(train, scenes, tmp_path):
    shutil.copytree(scenes / "val", tmp_path / "spoilt")
    for mask in tmp_path.glob("spoilt/*/masks/*"):
        mask.write_text("not an image")
    first = weights(train(steps=6))
    assert torch.equal(first, weights(train(tmp_path / "spoilt", "spoilt run", steps=6)))
    assert torch.equal(first, weights(watched := train(name="watched", steps=6, val=scenes / "val")))
    assert log_of(watched)[-1]["val"]["frames"] == 8
    assert not torch.equal(first, weights(train(name="other", steps=6, seed=1)))


def test_a_model_trained_on_single_images_is_not_thrown_by_video(train, scene):
    model, frames = psgnet.load(train()), np.stack([scene(seed)[0].rgb for seed in range(2)])
    assert (model.parse(frames).level(1).features == model.parse(frames, stills=True).level(1).features).all()


def test_a_time_budget_covers_the_whole_call(train, monkeypatch):
    ticks = count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 2)  # a clock that runs on being read
    last = log_of(train(steps=None, minutes=1))[-1]
    assert 54 < last["seconds"] <= 60
    assert last["learning_rate"] < psgnet.load_config().training.learning_rate / 10


def test_the_schedule_by_hand():
    assert [rate_factor(spent) for spent in (0, 0.2, 0.65, 1)] == pytest.approx([0.05, 1, 0.5, 0])


def test_init_goes_on_from_a_model(train, run, scenes):
    tuned = psgnet.load(train(scenes / "train", config=None, init=run, steps=1))
    assert psgnet.evaluate(scenes / "val", tuned)["miou"] > 0.7
    with pytest.raises(psgnet.InputError, match="do not fit"):
        train(name="misfit", config="default", init=run)


def test_psgnet_s_learns_from_video_and_admits_to_no_depth(train, scene, write_video, tmp_path):
    frames = np.stack([scene(seed, (48, 80))[0].rgb for seed in range(3)])
    run = train(write_video(tmp_path / "a.mp4", frames), config="psgnet-s", steps=2)
    assert set(log_of(run)[-1]["losses"]) == {"affinity", "texture", "shape"}
    rendering = psgnet.load(run).parse(frames).render()
    assert (rendering.depth, rendering.normals) == (None, None)
    assert np.abs(rendering.rgb - frames.astype(int)).mean() < 12


@pytest.mark.parametrize("recipe", ["general", "large"])
def test_the_wider_recipes_train(train, tmp_path, recipe):
    (tmp_path / "c.yaml").write_text(f"extends: {recipe}\ntraining: {{batch_size: 2}}")
    run = train(config=tmp_path / "c.yaml", steps=2)
    assert set(log_of(run)[-1]["losses"]) == {"pixel_geometry", "links", "backdrop", "affinity", "texture", "shape"}
    assert weights(run).isfinite().all()


@pytest.mark.parametrize(
    "upper",
    [[], ["learned, clustering: propagation", "cooccurrence, clustering: merging"] * 2],
    ids=["one", "five"],
)
def test_levels_stack_to_any_depth(train, scene, tmp_path, upper):
    levels = [f"{{name: l{i}, affinity: {kind}}}" for i, kind in enumerate(["learned, clustering: merging", *upper])]
    (tmp_path / "c.yaml").write_text(
        f"model: {{image_size: 32, convrnn: {{passes: 2}}, levels: [{', '.join(levels)}]}}"
    )
    graph = psgnet.load(train(config=tmp_path / "c.yaml")).parse(scene(0)[0].rgb)
    counts = [len(level) for level in graph.levels]
    assert len(counts) == len(levels)
    assert counts == sorted(counts, reverse=True)


def test_without_a_teacher_the_default_recipe_says_so_at_once(train, tmp_path):
    with pytest.raises(psgnet.InputError, match=r"leave out --rgb-only.*psgnet-s"):
        train(rgb_only=True)
    assert not (tmp_path / "run").exists()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_trains_and_agrees_with_the_cpu(train, run, model, scenes):
    assert weights(train(device="cuda")).isfinite().all()
    on_gpu = psgnet.evaluate(scenes / "val", psgnet.load(run, "cuda"))
    assert on_gpu["miou"] == pytest.approx(psgnet.evaluate(scenes / "val", model)["miou"], abs=0.02)
