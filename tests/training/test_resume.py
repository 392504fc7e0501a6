import errno
import json
import os
import signal
import subprocess
import sys
import time
from itertools import count

import pytest
import torch
from PIL import Image

import psgnet
from psgnet.training.checkpoint import load_checkpoint
from psgnet.training.keeper import Keeper


@pytest.fixture(scope="module")
def clips(film, tmp_path_factory):
    """Only motion teaches these, so a run on them trains itself too."""
    root = tmp_path_factory.mktemp("clips")
    for seed in range(6):
        (root / str(seed)).mkdir()
        for index, rgb in enumerate(film([(8, 8, 16, 1, 2), (40, 30, 16, 0, 0)], 4, size=64, seed=seed)[0]):
            Image.fromarray(rgb).save(root / f"{seed}/{index}.png")
    return root


@pytest.fixture(scope="module")
def unbroken(clips, scenes, tmp_path_factory):
    return psgnet.train(clips, tmp_path_factory.mktemp("run"), config=scenes / "small.yaml", steps=60, device="cpu")


@pytest.fixture
def train(clips, scenes, tmp_path):
    def train(**options):
        usual = {} if options.get("resume") else {"config": scenes / "small.yaml", "steps": 60}
        return psgnet.train(options.pop("data", clips), tmp_path / "run", device="cpu", **usual | options)

    return train


@pytest.fixture
def at_step(monkeypatch):
    """at_step(n, action) does something once, to the network, before step n."""

    def arrange(when, action):
        after_step = Keeper.after_step

        def watched(keeper, *news):
            after_step(keeper, *news)
            if keeper.run.position.step == when:
                monkeypatch.setattr(Keeper, "after_step", after_step)
                action(keeper.network)

        monkeypatch.setattr(Keeper, "after_step", watched)

    return arrange


def interrupt(_):
    raise KeyboardInterrupt


def weights(run):
    return (run / "model.safetensors").read_bytes()


def logged(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def position(run):
    return load_checkpoint(run / "checkpoint.safetensors").position


@pytest.mark.parametrize("stops", [[3], [13, 38, 55]], ids=["before the first save", "around self-training"])
def test_a_resumed_run_equals_an_unbroken_one(train, at_step, unbroken, stops, tmp_path, monkeypatch):
    for index, step in enumerate(stops):
        at_step(step, interrupt)
        with pytest.raises(KeyboardInterrupt):
            train(resume=index > 0)
        assert position(tmp_path / "run").step == step // 12 * 12
    monkeypatch.setenv("PSGNET_CACHE", str(tmp_path / "another cache"))
    run = train(resume=True)
    assert weights(run) == weights(unbroken)
    steps, expected = ([line["step"] for line in logged(each)] for each in (run, unbroken))
    assert steps == expected == [0, 7, 19, 37, 50, 60]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_a_killed_command_resumes(train, clips, scenes, unbroken, tmp_path, name):
    options = ["--config", scenes / "small.yaml", "--steps", "60", "--device", "cpu", "--resume"]
    command = [sys.executable, "-m", "psgnet", "train", clips, "--out", tmp_path / "run", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (tmp_path / "run/model.safetensors").exists():
            time.sleep(0.01)
        process.send_signal(getattr(signal, name))
        assert "Traceback" not in process.stderr.read()
    assert 0 < position(tmp_path / "run").step < 60
    assert weights(train(resume=True)) == weights(unbroken)


def test_a_full_disk_leaves_the_last_checkpoint(train, at_step, unbroken, tmp_path):
    def no_space(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.MonkeyPatch.context() as patch, pytest.raises(OSError, match=r"No space.*checkpoint\.safetensors"):
        at_step(13, lambda _: patch.setattr(os, "fsync", no_space))
        train()
    assert (position(tmp_path / "run").step, list(tmp_path.glob("run/.*"))) == (12, [])
    assert weights(train(resume=True)) == weights(unbroken)


@pytest.mark.parametrize("step", [14, 15, 23])
@pytest.mark.parametrize("poisoned", ["links.weight", "readout.weight", "convrnn", "shape"])
def test_nan_leaves_the_last_checkpoint(train, at_step, tmp_path, poisoned, step):
    def poison(network):
        next(values for name, values in network.named_parameters() if name.startswith(poisoned)).data.fill_(torch.nan)

    at_step(step, poison)
    with pytest.raises(psgnet.InputError, match=r"NaN.*learning_rate"):
        train()
    assert position(tmp_path / "run").step == 12
    assert all(values.isfinite().all() for values in psgnet.load(tmp_path / "run").network.parameters())


def test_minutes_count_over_all_of_a_runs_starts(train, at_step, monkeypatch):
    ticks = count()
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks) / 4)
    at_step(20, interrupt)
    with pytest.raises(KeyboardInterrupt):
        train(steps=None, minutes=1)
    run = train(resume=True)
    assert 54 < logged(run)[-1]["seconds"] <= 60
    finished = weights(run)
    assert weights(train(resume=True, minutes=1)) == finished
    assert 84 < logged(train(resume=True, minutes=1.5))[-1]["seconds"] <= 90


def test_resume_refuses_another_job_and_foreign_weights(train, clips, tmp_path):
    run = train(steps=2)
    for options, cause in [
        ({"seed": 1}, "another seed"),
        ({"config": "psgnet-s"}, "another model"),
        ({"data": clips / "0"}, "other data"),
    ]:
        with pytest.raises(psgnet.InputError, match=cause):
            train(resume=True, **options)
    assert position(train(resume=True, steps=4)).step == 4
    (run / "checkpoint.safetensors").unlink()
    with pytest.raises(psgnet.InputError, match="already holds model"):
        train(resume=True)
