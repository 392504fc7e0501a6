"""What the sections share: the data, a folder to work in, and commands that are timed."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile, mkdtemp

import yaml

import psgnet
from psgnet.data.discovery import find_clips

MASK_COLUMNS = {"mIoU": "miou", "Recall": "recall", "BoundF": "boundf", "ARI": "ari"}
GENERATED = {
    "train": {"clips": 600, "seed": 0},
    "val": {"clips": 200, "frames": 1, "seed": 1},
    "val-solids": {"scene": "primitives", "clips": 200, "frames": 1, "seed": 1},
    "val-pan": {"clips": 30, "frames": 12, "camera": "moving", "seed": 1},
    "tuning": {"clips": 40, "frames": 1, "seed": 2},
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # peak resident memory


@dataclass
class Bench:
    folder: Path
    data: Path | None  # None for generated clips
    minutes: float | None  # None for each section's own
    steps: int
    rgb_only: bool

    def split(self, name: str) -> Path:
        """A given folder stands for any split that it does not have."""
        if self.data:
            return self.data / name if (self.data / name).is_dir() else self.data
        if not (self.folder / name).exists():
            psgnet.generate(self.folder / name, **GENERATED[name])
        return self.folder / name

    @cached_property
    def scored_splits(self) -> list[Path]:
        if self.data:
            return sorted(self.data.glob("val*/")) or [self.data]
        return [self.split(name) for name in GENERATED if name.startswith("val")]

    def new_folder(self, name: str) -> Path:
        return Path(mkdtemp(prefix=f"{name}-", dir=self.folder))

    def command(self, *arguments: object, cache: Path | None = None) -> Cost:
        """Run `psgnet` in a process of its own, with an empty cache unless one is given."""
        return self.python("-m", "psgnet", *arguments, cache=cache)

    def python(self, *arguments: object, cache: Path | None = None) -> Cost:
        environment = os.environ | {"PSGNET_CACHE": str(cache or self.new_folder("cache"))}
        with TemporaryFile("w+") as output:
            started = time.perf_counter()
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
            _, status, usage = os.wait4(process.pid, 0)
            seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
            if process.returncode:
                output.seek(0)
                sys.exit(f"{' '.join(command)} failed:\n{output.read()}")
        return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)

    def train(self, *options: object, changes: dict | None = None, cache: Path | None = None) -> tuple[Path, Cost]:
        """A run on the training split. `changes` are to the default recipe."""
        run = self.new_folder("run")
        if changes:
            run.with_suffix(".yaml").write_text(yaml.safe_dump(changes))
            options += "--config", run.with_suffix(".yaml")
        options += ("--rgb-only",) * self.rgb_only
        return run, self.command("train", self.split("train"), "--out", run, *options, cache=cache)


def mask_columns(scores: dict) -> dict[str, str]:
    return {title: f"{scores[name]:.3f}" for title, name in MASK_COLUMNS.items()}


def last_step(run: Path) -> int:
    return json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])["step"]


def is_video(split: Path) -> bool:
    return any(len(clip) > 1 for clip in find_clips(split))
