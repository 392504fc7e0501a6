"""Two gloo processes on loopback, started by torchrun."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from PIL import Image
from team.member import gradients

import psgnet
from psgnet.segmentation import EXPORTERS
from psgnet.team import ALONE, Team

ROOT = Path(__file__).parents[2]
LOOPBACK = {"GLOO_SOCKET_IFNAME": socket.if_indextoname(1), "OMP_NUM_THREADS": "1"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def torchrun(*arguments):
    options = ["--nproc-per-node", 2, "--master-addr", "127.0.0.1", "--master-port", free_port()]
    command = [sys.executable, "-m", "torch.distributed.run", *map(str, [*options, *arguments])]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | LOOPBACK, timeout=240)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, scenes, run, film):
    folder = tmp_path_factory.mktemp("team")
    (folder / "scenes").symlink_to(scenes)
    (folder / "model").symlink_to(run)
    for seed in range(6):
        (folder / f"moving/{seed}").mkdir(parents=True)
        for index, rgb in enumerate(film([(8, 8, 16, 1, 2), (40, 30, 16, 0, 0)], 3 + seed, size=64, seed=seed)[0]):
            Image.fromarray(rgb).save(folder / f"moving/{seed}/{index}.png")
    shutil.copytree(folder / "moving", folder / "mixed")
    shutil.copytree(scenes / "val", folder / "mixed/stills")
    shutil.copytree(folder / "moving", folder / "spoilt")
    (folder / "spoilt/4/1.png").write_text("not an image")
    shutil.copytree(folder / "moving", folder / "short", ignore=shutil.ignore_patterns("7.png"))
    launch = torchrun(Path(__file__).with_name("member.py"), folder)
    assert launch.returncode == 0, launch.stderr
    return folder


@pytest.fixture
def told(folder):
    return [json.loads((folder / f"told-{rank}").read_text()) for rank in (0, 1)]


def logged(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def test_jobs_are_shared_by_cost():
    assert [Team(rank, 2).share([1, 9, 3, 4, 1]) for rank in (0, 1)] == [[1], [0, 2, 3, 4]]
    assert Team(2, 3).share([5]) == []


def test_gradients_are_those_of_one_process_on_the_whole_batch(folder):
    expected = gradients(folder, ALONE)
    assert [step["shape.correction.weight"] is None for step in expected] == [False, False, True]
    for rank in (0, 1):
        torch.testing.assert_close(torch.load(folder / f"gradients-{rank}"), expected, rtol=1e-3, atol=1e-5)


def test_teaching_is_shared_and_only_the_leader_writes(folder, told):
    assert [each["clips_taught"] for each in told] == [3, 3]
    shards = [{path.name for path in folder.glob(f"cache-{rank}/*.frames")} for rank in (0, 1)]
    assert shards[0] == shards[1]
    assert logged(folder / "unbroken-0")[0]["frames"] == 33
    assert list(folder.glob("*ed-1")) == list(folder.glob("*en-1")) == []


def test_a_resumed_team_ends_as_an_unbroken_one(folder):
    unbroken, resumed = ((folder / f"{name}-0/model.safetensors").read_bytes() for name in ("unbroken", "resumed"))
    assert resumed == unbroken
    assert sum("self_taught_frames" in line for line in logged(folder / "resumed-0")) == 3


def test_a_time_budget_ends_for_all_by_the_leaders_clock(folder):
    assert 54 < logged(folder / "timed")[-1]["seconds"] <= 60


def test_every_export_and_score_is_that_of_one_process(folder, told, model, tmp_path):
    frames = psgnet.segment(folder / "mixed", tmp_path / "out", model, export=list(EXPORTERS))
    scores = psgnet.evaluate(folder / "scenes/val", model, csv=tmp_path / "scores.csv")
    assert [(each["frames"], each["scores"]) for each in told] == [(frames, scores)] * 2
    ours, theirs = ({path.relative_to(root) for path in root.glob("out/**/*.*")} for root in (tmp_path, folder))
    assert ours == theirs
    for name in [*ours, Path("scores.csv")]:
        read = psgnet.load_graph if name.suffix == ".psg" else Path.read_bytes
        assert read(tmp_path / name) == read(folder / name), name


@pytest.mark.parametrize(
    ("fault", "message"),
    [("full_disk", "No space left"), ("bad_file", "4/1.png: cannot be read"), ("other_data", "the same clips")],
)
def test_a_fault_in_one_process_ends_both_with_its_message(folder, told, fault, message):
    assert all(message in each[fault] for each in told)
    assert list(folder.glob("spoilt-out/*.json")) == list(folder.glob("nothing")) == []


def test_the_commands_join_a_launch_and_speak_once(scenes, tmp_path):
    run = tmp_path / "run"
    trained = torchrun(ROOT / "train.py", scenes / "val", "--out", run, "--config", scenes / "small.yaml", "--steps", 2)
    assert (trained.stdout.count("Saved"), trained.stderr.count("Training on 8 frames")) == (1, 1), trained.stderr
    scored = torchrun(ROOT / "evaluate.py", scenes / "val", "--model", run, "--json")
    assert json.loads(scored.stdout)["frames"] == 8


def test_a_model_that_one_machine_lacks_ends_the_command_on_both(scenes, tmp_path):
    place = {"WORLD_SIZE": "2", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free_port())}
    processes = [
        subprocess.Popen(
            [sys.executable, ROOT / "evaluate.py", scenes / "val", "--model", model],
            env=os.environ | LOOPBACK | place | {"RANK": str(rank)},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank, model in enumerate(["shipped", tmp_path / "absent"])
    ]
    try:
        for process in processes:
            assert process.communicate(timeout=120)[1].endswith("absent: no such file\n")
            assert process.returncode == 1
    finally:
        for process in processes:
            process.kill()
