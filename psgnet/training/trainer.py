"""`train`: from paths and settings to a run folder."""

import logging
import time
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from functools import partial
from pathlib import Path

from psgnet.config import Config, load_config
from psgnet.data.clip import Clip
from psgnet.data.discovery import find_clips
from psgnet.evaluation import evaluate_network, labelled
from psgnet.files import check_output
from psgnet.metrics.means import Scores
from psgnet.model.hardware import choose_device
from psgnet.model.network import Network
from psgnet.model.weights import WEIGHTS_NAME, fill_network, save_weights
from psgnet.progress import progress_bar
from psgnet.team import Team, joining
from psgnet.training.batches import Batches
from psgnet.training.budget import Budget
from psgnet.training.checkpoint import Checkpoint, load_checkpoint
from psgnet.training.dashboard import check_installed
from psgnet.training.keeper import Keeper
from psgnet.training.loop import fit
from psgnet.training.preparation import note_what_is_taught, prepare_clips
from psgnet.training.run import CHECKPOINT_NAME, RUN_FILES, Run
from psgnet.training.start import Request, begin, go_on
from psgnet.training.watching import Watcher

VAL_FRAMES = 100

log = logging.getLogger(__name__)


def train(
    data: str | Path | Sequence[str | Path],
    out: str | Path,
    *,
    config: str | Path | Config | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    rgb_only: bool = False,
    split: str | None = None,
    init: str | Path | None = None,
    val: str | Path | None = None,
    device: str = "auto",
    resume: bool = False,
    overwrite: bool = False,
    wandb: bool = False,
    distributed: bool = False,
    progress: bool = False,
    started: float | None = None,
) -> Path:
    """Train without labels, and give the run folder, which `psgnet.load` opens.

    `minutes` is wall time for everything, counted from `started` (a `time.monotonic()`; by default, now).
    `config` is a recipe's name or a file; by default it is that of `init`, or else `default`.
    With `resume`, a run in `out` goes on from its checkpoint, and options that are left out are its own.
    With `wandb`, the config, scalars and pictures also go to Weights & Biases.
    With `distributed`, all of the processes that `torchrun` started make this call, and share the work.
    """
    started = time.monotonic() if started is None else started
    out, sources = Path(out), [data] if isinstance(data, str | Path) else list(data)
    with joining(distributed) as team, ExitStack() as closing:
        if wandb and team.leads:
            check_installed()
        recipe = load_config(config) if isinstance(config, str | Path) else config
        request, hardware = Request(recipe, minutes, steps, seed, rgb_only, split), choose_device(device)
        checkpoint, clips = _start(request, sources, out, init, resume, overwrite, team)
        name, progress = ", ".join(map(str, sources)), progress and team.leads
        team.check_alike(clips, name)
        job, position = checkpoint.job, checkpoint.position
        network = fill_network(job.config, checkpoint.network, position.taught, out / CHECKPOINT_NAME).to(hardware)
        if position.spent >= 1:
            log.info("The run has had its budget already.")
            if team.leads:
                save_weights(network, job.config, out / WEIGHTS_NAME)  # it may have stopped just short of this
            return out
        validate = partial(_validate, _sample_val(val)) if val and team.leads else None

        budget = Budget(job.steps, started, deadline=started + 60 * (job.minutes or 0) - position.seconds)
        shards = prepare_clips(clips, name, job, budget, position.frames, team, progress)
        position.frames = sum(shard.frames for shard in shards)
        cut = ", all that time allowed to prepare" if budget.teachers_must_stop() else ""
        again = f", from step {position.step}" if position.step else ""
        log.info("Training on %d frames%s%s.", position.frames, cut, again)
        if not position.step:
            note_what_is_taught(network, shards, job.config.training.augment)
        checkpoint.network, position.taught = network.state_dict(), sorted(network.taught)

        batches, keeper = Batches(shards, job.config.training, job.seed, team), None
        if team.leads:
            run = Run(out, checkpoint, started - position.seconds, str(hardware))
            closing.enter_context(run.mirrored() if wandb else nullcontext())
            report = closing.enter_context(progress_bar("Training", progress))
            keeper = Keeper(network, run, Watcher(batches, run.logbook), budget, validate, report)
        fit(network, batches, budget, checkpoint, keeper)
    return out


def _start(
    request: Request,
    sources: list[str | Path],
    out: Path,
    init: str | Path | None,
    resume: bool,
    overwrite: bool,
    team: Team,
) -> tuple[Checkpoint, list[Clip]]:
    """Only the leader reads `out` and `init`, so other machines need nothing but the data."""
    if not team.leads:
        checkpoint: Checkpoint = team.first(None)
        return checkpoint, _find(sources, request.split or checkpoint.job.split)
    if resume and (out / CHECKPOINT_NAME).exists():
        checkpoint = load_checkpoint(out / CHECKPOINT_NAME)
        clips = _find(sources, request.split or checkpoint.job.split)
        go_on(checkpoint, request, clips, out / CHECKPOINT_NAME)
    else:
        check_output(out, RUN_FILES, overwrite, "--overwrite" if resume else "--resume or --overwrite")
        clips = _find(sources, request.split)
        checkpoint = begin(request, clips, init)
    return team.first(checkpoint), clips


def _find(sources: list[str | Path], split: str | None) -> list[Clip]:
    return [clip for source in sources for clip in find_clips(source, split, usual_split="train")]


def _validate(clips: list[Clip], network: Network) -> Scores:
    return evaluate_network(network, clips, stills=True, protocol="default").overall


def _sample_val(source: str | Path) -> list[Clip]:
    """Evenly spaced clips with about `VAL_FRAMES` frames in all, so that watching costs little of the budget."""
    clips = labelled(find_clips(source, usual_split="val"), source)
    clips = clips[:: max(1, sum(map(len, clips)) // VAL_FRAMES)]
    for clip in clips:  # a bad mask should stop the run before it starts
        clip.true_ids(clip.labelled_frames[0])
    return clips
