"""The training loop."""

import time
from collections.abc import Callable
from copy import deepcopy

import torch

from psgnet.metrics.means import Means, Scores
from psgnet.model.network import Network
from psgnet.progress import Report
from psgnet.training.batches import Batches
from psgnet.training.budget import Budget, rate_factor
from psgnet.training.losses import compute_losses
from psgnet.training.optimiser import Optimiser
from psgnet.training.run import Run
from psgnet.training.self_training import relabel
from psgnet.training.watching import Watcher

LOG_STEPS, AGREEMENT_STEPS = 50, 250
MILESTONES = 5  # times in a run that the weights are validated and saved, the end included
SAVE_SECONDS = 20.0  # between those, the longest that work goes unsaved
DRAW_SECONDS = 60.0  # between the run's pictures
CLOSING_SECONDS = 4.0  # kept back from a time budget, to save, draw and exit


def fit(
    network: Network, batches: Batches, budget: Budget, run: Run, validate: Callable[[], Scores] | None, report: Report
) -> None:
    """Train from the run's position until the budget is spent. Nothing in the run depends on validation's scores."""
    config, position, checkpoint = run.job.config.training, run.position, run.checkpoint
    optimiser, recent = _restore(network, batches, run), Means()
    log, watcher = run.logbook.write, Watcher(batches, run.logbook)
    weights = config.losses.model_dump()
    rounds = config.self_training if network.config.needs_teacher and batches.motion_frames else ()
    budget.deadline = deadline = budget.deadline - CLOSING_SECONDS
    saved = drawn = time.monotonic()
    since = saved - position.training_seconds
    spent = budget.spent(position.step, since)

    coming = batches.onward(position.step)
    while True:
        losses = compute_losses(network.train(), next(coming), config, position.step)
        total = torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()
        run.check_finite(total)
        total.backward()
        rate = config.learning_rate * max(rate_factor(spent), 0)
        optimiser.step(rate)

        step, before = position.step + 1, position.spent
        spent = budget.spent(step, since)
        position.step, position.spent = step, spent
        recent.add(**{name: loss.item() for name, loss in losses.items()})
        report(spent, f"step {step}")
        if step % LOG_STEPS == 0 or spent >= 1:
            means = recent.result()
            line = {"learning_rate": rate, "loss": sum(weights[name] * means[name] for name in means), "losses": means}
            if network.config.needs_teacher and (step % AGREEMENT_STEPS == LOG_STEPS or spent >= 1):
                line["teacher"] = watcher.agreement(network.eval())
            log(step, **line)
            recent = Means()
        if any(before <= share < spent < 1 for share in rounds):
            checkpoint.labeller, position.labelled_at = deepcopy(network.state_dict()), step
            coming.close()  # the batch that is under way has the old lessons
            log(step, self_taught_frames=relabel(network.eval(), batches, step))
            coming = batches.onward(step)

        now, milestone = time.monotonic(), spent >= 1 or int(spent * MILESTONES) > int(before * MILESTONES)
        if milestone and validate:
            network.eval()
            log(step, val=validate())
        if milestone or now > saved + SAVE_SECONDS:
            position.training_seconds = time.monotonic() - since
            run.save(network, optimiser)
            saved = time.monotonic()
        if spent >= 1 or now > drawn + DRAW_SECONDS:
            watcher.draw(network.eval(), step)
            drawn = now
        if spent >= 1:
            return
        if milestone:
            budget.deadline = deadline - (saved - now)  # the last one will take as long


def _restore(network: Network, batches: Batches, run: Run) -> Optimiser:
    checkpoint, optimiser = run.checkpoint, Optimiser(network, run.job.config.training.weight_decay)
    if checkpoint.labeller:
        labeller = deepcopy(network)
        labeller.load_state_dict(checkpoint.labeller)
        relabel(labeller.eval(), batches, run.position.labelled_at)
    if checkpoint.optimiser:
        optimiser.load(checkpoint.optimiser)
    torch.set_rng_state(checkpoint.random["cpu"])
    return optimiser
