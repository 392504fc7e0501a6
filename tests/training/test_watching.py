import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image
from wandb.proto.wandb_internal_pb2 import Record

import psgnet
from psgnet.report.curves import scalars
from psgnet.training import dashboard, watching


@pytest.fixture
def train(scenes, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    for name in ("CACHE", "CONFIG", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / "wandb"))

    def train(name="run", **options):
        return psgnet.train(scenes / "val", tmp_path / name, config=scenes / "small.yaml", device="cpu", **options)

    return train


def logged(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def sent(run):
    """The records in wandb's offline files, which are LevelDB logs: 32 kB blocks of fragments with 7-byte headers."""
    for path in sorted(run.glob("wandb/offline-run-*/*.wandb")):
        data, at, message = path.read_bytes(), 7, b""
        while at + 7 <= len(data):
            length, kind = int.from_bytes(data[at + 4 : at + 6], "little"), data[at + 6]
            message, at = message + data[at + 7 : at + 7 + length], at + 7 + length
            at += -at % 32768 if -at % 32768 < 7 else 0
            if kind in (1, 4):  # whole, or the last fragment
                yield Record.FromString(message)
                message = b""


def test_a_run_follows_its_teacher_better_and_draws_its_panel_and_curves(run):
    agreement = [line["teacher"]["miou"] for line in logged(run) if "teacher" in line]
    assert len(agreement) == 4  # at steps 50, 300, 550 and 600
    assert agreement[0] < agreement[-1] > 0.75
    assert Image.open(run / "panel.png").size == (4 * 196 + 4, 4 * 208 + 20)  # four passes, the input and three levels
    assert len(np.unique(np.asarray(Image.open(run / "curves.png")).reshape(-1, 3), axis=0)) > 100


def test_wandb_gets_the_same_log_under_one_id_through_a_resume(train, scenes):
    train(steps=2, val=scenes / "val")
    train(steps=3, resume=True, wandb=True)
    run = train(steps=4, resume=True, wandb=True)
    records = list(sent(run))
    rows = [
        {".".join(item.nested_key) or item.key: json.loads(item.value_json) for item in record.history.item}
        for record in records
        if record.HasField("history")
    ]
    numbers = [{name: value for name, value in row.items() if name[0] != "_"} for row in rows if "seconds" in row]
    assert numbers == list(map(scalars, logged(run)))
    assert len({record.run.run_id for record in records if record.HasField("run")}) == 1
    assert {item.key: item.value_json for record in records for item in record.config.update}["steps"] == "4"
    assert (run / "panel.png").read_bytes() in [path.read_bytes() for path in run.glob("wandb/offline*/files/**/*.png")]
    files = {path.suffix for path in run.glob("wandb/offline*/files/**/*") if path.is_file()}
    assert files == {".png"}  # no code, console output or list of packages


@pytest.mark.parametrize(
    ("owner", "name"), [(dashboard.Dashboard, "__init__"), (dashboard.Dashboard, "send"), (watching, "curves")]
)
def test_a_logging_failure_is_told_once_and_changes_nothing(train, monkeypatch, caplog, owner, name):
    def fail(*_):
        raise RuntimeError("out of order")

    expected = (train("plain", steps=2) / "model.safetensors").read_bytes()
    monkeypatch.setattr(owner, name, fail)
    assert (train(steps=2, wandb=name != "curves") / "model.safetensors").read_bytes() == expected
    assert caplog.text.count("out of order") == 1


def test_wandb_is_needed_and_imported_only_when_asked_for(train, scenes, tmp_path, monkeypatch):
    options = ["--out", tmp_path / "a", "--steps", "1", "--config", scenes / "small.yaml"]
    command = [sys.executable, "-X", "importtime", "-m", "psgnet", "train", scenes / "val", *options]
    assert " wandb" not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    monkeypatch.setattr(dashboard, "find_spec", lambda _: None)
    with pytest.raises(psgnet.InputError, match=r"psgnet\[wandb\]"):
        train(wandb=True)
