"""released/<version> holds what a released psgnet stored: a tiny run, its data, and the graph that it gave."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import psgnet
from psgnet.data.discovery import find_clips

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_released_weights_give_the_released_graph(release):
    (frame,) = find_clips(release / "clips")[0].frames()
    stored, parsed = (
        psgnet.load_graph(release / "graph.psg"),
        psgnet.load(release / "run", "cpu", exact=True).parse(frame.rgb),
    )
    assert (stored.pixels == parsed.pixels).all()
    for old, new in zip(stored.levels, parsed.levels, strict=True):
        for name, values in new.columns().items():
            np.testing.assert_allclose(old.columns()[name], values, atol=1e-2, err_msg=name)


@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_released_run_resumes_and_keeps_its_log(release, tmp_path):
    run = shutil.copytree(release / "run", tmp_path / "run")
    psgnet.load_config(run / "config.yaml")
    psgnet.train(release / "clips", run, steps=102, resume=True, device="cpu")
    log = (run / "metrics.jsonl").read_text()
    assert log.startswith((release / "run/metrics.jsonl").read_text())
    assert json.loads(log.splitlines()[-1])["step"] == 102
