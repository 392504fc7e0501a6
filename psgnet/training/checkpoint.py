"""Everything that a stopped run needs to go on, as one safetensors file."""

from dataclasses import dataclass, field
from pathlib import Path

from torch import Tensor

from psgnet.config import Config, Section, validate
from psgnet.model.weights import read_tensors, write_tensors

FORMAT_VERSION = 1
State = dict[str, Tensor]


class Job(Section):
    """What was asked for."""

    config: Config
    minutes: float | None
    steps: int | None
    seed: int
    rgb_only: bool
    split: str | None
    clips: str  # a hash of their names


@dataclass
class Position:
    """How far a run has come."""

    step: int = 0
    frames: int = 0  # that were prepared
    seconds: float = 0.0  # of the whole command, over all its starts
    training_seconds: float = 0.0
    spent: float = 0.0  # share of the budget
    labelled_at: int = 0  # the step of the latest round of self-training
    log_bytes: int = 0
    dashboard_id: str = ""  # of its run in Weights & Biases, if it has one
    taught: list[str] = field(default_factory=list)


@dataclass
class Checkpoint:
    job: Job
    position: Position
    network: State
    optimiser: State = field(default_factory=dict)
    labeller: State = field(default_factory=dict)  # the network at `labelled_at`, which gives those lessons again

    def save(self, path: Path) -> None:
        tensors = {f"{part}/{name}": tensor for part in PARTS for name, tensor in getattr(self, part).items()}
        header = {"format_version": FORMAT_VERSION, "job": self.job.model_dump(), "position": vars(self.position)}
        write_tensors(path, tensors, "checkpoint", header)


PARTS = ("network", "optimiser", "labeller")


def load_checkpoint(path: Path) -> Checkpoint:
    tensors, header = read_tensors(path, "checkpoint", FORMAT_VERSION)
    parts = {
        part: {key.removeprefix(f"{part}/"): tensor for key, tensor in tensors.items() if key.startswith(f"{part}/")}
        for part in PARTS
    }
    return Checkpoint(validate(Job, header["job"], path), Position(**header["position"]), **parts)
