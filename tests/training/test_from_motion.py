import json

import numpy as np
import pytest
import torch
from PIL import Image

import psgnet
from psgnet.teachers.lesson import STILL, UNSURE
from psgnet.training.self_training import complete


def write_frames(folder, video):
    folder.mkdir(parents=True)
    for index, rgb in enumerate(video):
        Image.fromarray(rgb).save(folder / f"{index}.png")
    return folder


@pytest.fixture
def train(scenes, tmp_path):
    def train(data, **options):
        return psgnet.train(data, tmp_path / "run", **{"config": scenes / "small.yaml", "steps": 3} | options)

    return train


def log_of(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def two_squares(film, seed):
    """One of them moves."""
    random = np.random.default_rng(seed)
    places = random.permutation([(8, 8), (8, 38), (38, 8), (38, 38)])[:2] + random.integers(-3, 4, (2, 2))
    steps = random.permutation([random.choice([-2, 2], 2), (0, 0)])
    return film([(*place, 16, *step) for place, step in zip(places, steps, strict=True)], 3, size=64, seed=seed)


def test_things_seen_to_move_are_found_at_rest(train, film, tmp_path):
    for seed in range(30):
        write_frames(tmp_path / "clips" / str(seed), two_squares(film, seed)[0])
    run = train(tmp_path / "clips", steps=300)
    assert [line["self_taught_frames"] for line in log_of(run) if "self_taught_frames" in line] == [82, 90, 90]
    video, truth = two_squares(film, 99)
    assert psgnet.score(truth, psgnet.load(run).parse(video, stills=True).masks())["miou"] > 0.85


def test_self_training_keeps_the_movers_and_adds_only_what_is_sure():
    taught = np.array([[4, 4, STILL, STILL, STILL, UNSURE, 4, STILL, STILL]], np.int16)
    owners = np.array([[0, 0, 0, 1, 1, 1, 1, 2, 3]])  # a mover and its fringe; a thing that touches one; two in doubt
    backdrop = np.array([0.0, 0.1, 0.3, 0.95], np.float32)
    assert complete(taught, owners, backdrop).tolist() == [[4, 4, STILL, 5, 5, 5, 4, STILL, STILL]]


def test_psgnet_m_trains_p3_and_p4(train, film, tmp_path):
    clip = write_frames(tmp_path / "clip", film([(20, 10, 20, 0, 2)], 8, size=64)[0])
    (tmp_path / "m.yaml").write_text("extends: psgnet-m\nmodel: {image_size: 64}")
    run = train(clip, config=tmp_path / "m.yaml", steps=2)
    assert set(log_of(run)[-1]["losses"]) == {"affinity", "motion", "texture", "shape"}
    trained = psgnet.load(run).network
    torch.manual_seed(0)
    fresh = type(trained)(trained.config).levels[-1].affinity.state_dict()
    assert not any(torch.equal(fresh[name], value) for name, value in trained.levels[-1].affinity.state_dict().items())


@pytest.mark.parametrize("recipe", ["default", "psgnet-m"])
@pytest.mark.parametrize(
    ("frames", "options", "cause"),
    [
        (1, {}, "single frames"),
        (6, {}, "nothing moves"),
        (6, {"noise": 3}, "nothing moves"),
        (6, {"pan": (0, 3)}, "nothing moves"),
    ],
    ids=["single", "repeated", "noisy", "panned"],
)
def test_with_nothing_to_learn_it_says_so_before_training(train, film, tmp_path, recipe, frames, options, cause):
    clip = write_frames(tmp_path / "clip", film([(40, 40, 30, 0, 0)], frames, **options)[0])
    with pytest.raises(psgnet.InputError, match=rf"clip: {cause}.*give video in which things move"):
        train(clip, config=recipe)
    assert not (tmp_path / "run").exists()


def test_the_motion_teacher_can_be_left_out_only_where_depth_teaches(train, film, scenes, tmp_path):
    (tmp_path / "c.yaml").write_text("model: {image_size: 64}\ntraining: {motion_teacher: false}")
    with pytest.raises(psgnet.InputError, match=r"clip: gives no depth.*motion_teacher"):
        train(write_frames(tmp_path / "clip", two_squares(film, 0)[0]), config=tmp_path / "c.yaml")
    assert log_of(train(scenes / "val", config=tmp_path / "c.yaml"))[0]["frames"] == 8


def test_unrelated_pictures_teach_nothing(train, film, tmp_path):
    pictures = [film([(10 * seed, 40, 30, 0, 0)], 1, seed=seed)[0][0] for seed in range(6)]
    with pytest.raises(psgnet.InputError, match="nothing moves"):
        train(write_frames(tmp_path / "album", pictures))


def test_very_little_motion_is_warned_of(train, film, tmp_path, caplog):
    train(write_frames(tmp_path / "clip", film([(4, 2, 8, 0, 1)], 4, size=24)[0]))
    assert "clip: only 4 frames have anything to teach" in caplog.text
