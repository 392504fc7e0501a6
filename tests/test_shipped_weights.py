import pytest
import torch

import psgnet
from psgnet.cli import main
from psgnet.model.weights import SHIPPED_PATH


@pytest.fixture(scope="module")
def playroom(tmp_path_factory):
    return psgnet.generate(tmp_path_factory.mktemp("playroom"), clips=12, frames=1, seed=7)


def test_they_are_used_when_no_model_is_named(playroom, tmp_path):
    assert main(["segment", str(playroom), "--out", str(tmp_path)]) == 0
    scores = psgnet.evaluate(playroom)
    assert scores["miou"] == psgnet.evaluate(playroom, predictions=tmp_path / "masks")["miou"] > 0.6
    assert SHIPPED_PATH.stat().st_size < 15e6


def test_they_know_scenes_from_another_renderer(scene):
    frame, truth = scene(0, (240, 320))
    assert psgnet.score(truth, psgnet.load().parse(frame.rgb).masks())["miou"] > 0.85


def test_training_starts_from_them(playroom, tmp_path):
    assert main(["train", str(playroom), "--out", str(tmp_path), "--init", "shipped", "--steps", "1"]) == 0
    shipped, tuned = (psgnet.load(model, "cpu").network.links.weight for model in (None, tmp_path))
    assert 0 < torch.dist(shipped, tuned) < 0.01 * shipped.norm()
