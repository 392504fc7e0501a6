"""What the sections share: the data, a folder to work in, and commands that are timed."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import yaml
from numpy.typing import NDArray

import psgnet
from psgnet.data.clip import Frame
from psgnet.data.discovery import find_clips
from psgnet.metrics.masks import MaskScorer
from psgnet.training.logbook import LOG_NAME

MASK_COLUMNS = {"mIoU": "miou", "Recall": "recall", "BoundF": "boundf", "ARI": "ari"}
MORE_COLUMNS = {
    "Video FG-ARI": ("video_fg_ari", ".3f"),
    "PSNR": ("psnr", ".1f"),
    "Depth error": ("depth_error", ".1%"),
    "Normal error": ("normal_error_degrees", ".1f"),
    "Delta error": ("delta_error", ".3f"),
    "Delta error of zero": ("delta_error_of_zero", ".3f"),
}
GENERATED = {
    "train": {"clips": 600, "seed": 0},
    "val": {"clips": 200, "frames": 1, "seed": 1},
    "val-solids": {"scene": "primitives", "clips": 200, "frames": 1, "seed": 1},
    "val-pan": {"clips": 30, "frames": 12, "camera": "moving", "seed": 1},
    "tuning": {"clips": 40, "frames": 1, "seed": 2},
}
# In a small process of its own, since a child's peak memory starts at its parent's.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # peak resident memory


@dataclass
class Bench:
    folder: Path
    data: Path | None  # None for generated clips
    video: Path | None  # likewise
    minutes: float | None  # None for each section's own
    steps: int
    rgb_only: bool

    def split(self, name: str) -> Path:
        """In a given folder, val/ stands for a split that is not there, and the folder itself for val/."""
        if self.data:
            return next(path for path in (self.data / name, self.data / "val", self.data) if path.is_dir())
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
        environment = os.environ | {"PSGNET_CACHE": str(cache or self.new_folder("cache"))}
        command = [sys.executable, "-m", "psgnet", *map(str, arguments)]
        done = subprocess.run(
            [sys.executable, "-c", MEASURE, *command], capture_output=True, text=True, env=environment
        )
        if done.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{done.stderr}")
        taken, peak = map(float, done.stdout.split()[-2:])
        return Cost(taken, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)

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


def logged(run: Path) -> list[dict]:
    return list(map(json.loads, (run / LOG_NAME).read_text().splitlines()))


def last_step(run: Path) -> int:
    return logged(run)[-1]["step"]


def labelled_frames(split: Path) -> Iterator[tuple[Frame, NDArray[np.int32]]]:
    for clip in find_clips(split):
        labelled = set(clip.labelled_frames)
        yield from (
            (frame, clip.true_ids(frame.name)) for frame in clip.frames(geometry=True) if frame.name in labelled
        )


def score_stills(pairs: Iterable[tuple[NDArray[np.int32], NDArray[np.integer]]]) -> dict:
    """Of true and predicted masks."""
    scorer = MaskScorer()
    for pair in pairs:
        scorer.add_clip([pair])
    return scorer.result()


def scored_rows(bench: Bench, model: psgnet.Model) -> Iterator[dict[str, object]]:
    """Each validation split as stills, and as video if it is one."""
    for split in bench.scored_splits:
        for stills in (True, False) if any(len(clip) > 1 for clip in find_clips(split)) else (True,):
            scores = psgnet.evaluate(split, model, stills=stills) | ({"video_fg_ari": None} if stills else {})
            more = {
                title: "" if scores.get(name) is None else format(scores[name], form)
                for title, (name, form) in MORE_COLUMNS.items()
            }
            yield {"Data": split.name, "Scored as": "stills" if stills else "video", **mask_columns(scores), **more}


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started
