"""Where a run begins: with a new network, with a trained one, or where it stopped."""

from dataclasses import dataclass
from pathlib import Path

import torch

from psgnet.config import Config, load_config
from psgnet.data.clip import Clip, hash_names
from psgnet.errors import InputError
from psgnet.model.network import Network
from psgnet.model.weights import load_weights
from psgnet.training.budget import check_budget
from psgnet.training.checkpoint import Checkpoint, Job, Position


@dataclass(frozen=True)
class Request:
    """The options of one call. None, or False, is an option that was left out."""

    config: Config | None
    minutes: float | None
    steps: int | None
    seed: int | None
    rgb_only: bool
    split: str | None

    def __post_init__(self) -> None:
        check_budget(self.minutes, self.steps)
        if not 0 <= (self.seed or 0) < 2**63:
            raise InputError(f"the seed must be from 0 to 2^63, not {self.seed}")


def begin(request: Request, clips: list[Clip], init: str | Path | None) -> Checkpoint:
    torch.manual_seed(seed := request.seed or 0)
    config = request.config or load_config()
    network, config = (Network(config.model), config) if init is None else load_weights(init, request.config)
    minutes = None if request.steps else request.minutes or config.training.minutes
    settled = {"config": config, "minutes": minutes, "seed": seed, "clips": hash_names(clips)}
    job = Job.model_validate(vars(request) | settled)
    return Checkpoint(job, Position(taught=sorted(network.taught)), network.state_dict())


def go_on(checkpoint: Checkpoint, request: Request, clips: list[Clip], path: Path) -> None:
    """Amend the `checkpoint` from `path`, whose budget and training settings may change."""
    job = checkpoint.job
    changed = {
        "other data": hash_names(clips) != job.clips,
        "another seed": request.seed not in (None, job.seed),
        "another model in its config": request.config and request.config.model != job.config.model,
        "depth, and not --rgb-only": request.rgb_only and not job.rgb_only,
    }
    for what, differs in changed.items():
        if differs:
            raise InputError(f"{path.parent}: was started with {what}; resume it as it was, or start anew with --init")
    budget = {"minutes": request.minutes, "steps": request.steps} if request.minutes or request.steps else {}
    checkpoint.job = job.model_copy(update=budget | {"config": request.config or job.config})
    if budget not in ({}, {"minutes": job.minutes, "steps": job.steps}) and (position := checkpoint.position).step:
        position.spent = (
            position.step / request.steps if request.steps else position.seconds / 60 / (request.minutes or 1)
        )
