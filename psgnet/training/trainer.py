"""`train`: from paths and settings to a run folder."""

import logging
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch

from psgnet.config import Config, load_config
from psgnet.data.clip import Clip
from psgnet.data.discovery import find_clips
from psgnet.errors import InputError
from psgnet.evaluation import evaluate_network, labelled
from psgnet.files import check_output
from psgnet.model.network import Network
from psgnet.model.weights import choose_device, load_weights
from psgnet.progress import progress_bar
from psgnet.training.batches import Batches
from psgnet.training.budget import Budget
from psgnet.training.loop import fit
from psgnet.training.preparation import note_what_is_taught, prepare_clips
from psgnet.training.run import RUN_FILES, Run

VAL_FRAMES = 100

log = logging.getLogger(__name__)


def train(
    data: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    config: str | Path | Config | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    rgb_only: bool = False,
    init: str | Path | None = None,
    val: str | Path | None = None,
    device: str = "auto",
    overwrite: bool = False,
    progress: bool = False,
    started: float | None = None,
) -> Path:
    """Train without labels, and give the run folder, which `psgnet.load` opens.

    `minutes` is wall time for everything, counted from `started` (a `time.monotonic()`; by default, now).
    `config` is a recipe's name or a file; by default it is that of `init`, or else `default`.
    """
    started = time.monotonic() if started is None else started
    out, sources = Path(out), [data] if isinstance(data, str | Path) else list(data)
    _check_numbers(minutes, steps, seed)
    check_output(out, RUN_FILES, overwrite)
    torch.manual_seed(seed)
    network, config = _build(config, init)
    network.to(choose_device(device))
    clips = [clip for source in sources for clip in find_clips(source)]
    validate = partial(evaluate_network, network, _sample_val(val), True, "default", False) if val else None

    budget = Budget(steps, started, deadline=started + 60 * (minutes or config.training.minutes))
    shards = prepare_clips(clips, ", ".join(map(str, sources)), config.model, rgb_only, budget, progress)
    frames = sum(shard.frames for shard in shards)
    log.info(
        "Training on %d frames%s.", frames, ", all that time allowed to prepare" if budget.teachers_must_stop() else ""
    )
    note_what_is_taught(network, shards, config.training.augment)
    run = Run(out, config, started, seed=seed, frames=frames, rgb_only=rgb_only, device=str(network.device))
    with progress_bar("Training", progress) as report:
        fit(network, Batches(shards, config.training, seed), budget, run, validate, report)
    return out


def _check_numbers(minutes: float | None, steps: int | None, seed: int) -> None:
    if minutes is not None and steps is not None:
        raise InputError("give minutes or steps, not both")
    for name, value in (("minutes", minutes), ("steps", steps)):
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be above 0, not {value}")
    if not 0 <= seed < 2**63:
        raise InputError(f"the seed must be from 0 to 2^63, not {seed}")


def _build(recipe: str | Path | Config | None, init: str | Path | None) -> tuple[Network, Config]:
    config = load_config(recipe) if isinstance(recipe, str | Path) else recipe
    if init is not None:
        return load_weights(init, config)
    config = config or load_config()
    return Network(config.model), config


def _sample_val(source: str | Path) -> list[Clip]:
    """Evenly spaced clips with about `VAL_FRAMES` frames in all, so that watching costs little of the budget."""
    clips = labelled(find_clips(source), source)
    clips = clips[:: max(1, sum(map(len, clips)) // VAL_FRAMES)]
    for clip in clips:  # a bad mask should stop the run before it starts
        clip.true_ids(clip.labelled_frames[0])
    return clips
