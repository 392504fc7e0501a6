"""The training loop."""

import time
from collections.abc import Callable
from itertools import count

import torch

from psgnet.errors import InputError
from psgnet.metrics.means import Means, Scores
from psgnet.model.network import Network
from psgnet.progress import Report
from psgnet.training.batches import Batches
from psgnet.training.budget import Budget, rate_factor
from psgnet.training.losses import compute_losses
from psgnet.training.optimiser import Optimiser
from psgnet.training.run import Run
from psgnet.training.self_training import relabel

LOG_STEPS = 50
MILESTONES = 5  # times in a run that the weights are saved and validated, the end included
CLOSING_SECONDS = 3.0  # kept back from a time budget, to save and exit


def fit(
    network: Network, batches: Batches, budget: Budget, run: Run, validate: Callable[[], Scores] | None, report: Report
) -> None:
    """Train until the budget is spent. Validation is only logged: nothing in the run depends on its scores."""
    config = run.config.training
    optimiser, recent = Optimiser(network, config.weight_decay), Means()
    weights = config.losses.model_dump()
    deadline, since, milestone = budget.deadline - CLOSING_SECONDS, time.monotonic(), 1
    budget.deadline, spent = deadline, 0.0
    rounds = sorted(config.self_training) if network.config.needs_teacher and batches.motion_frames else []
    network.train()

    for step in count(1):
        losses = compute_losses(network, batches[step - 1], config, step - 1)
        total = torch.stack([weights[name] * loss for name, loss in losses.items()]).sum()
        if not total.isfinite():
            raise InputError(f"{run.folder}: the loss is {total.item()} at step {step}; lower training.learning_rate")
        total.backward()
        rate = config.learning_rate * rate_factor(spent)
        optimiser.step(rate)

        spent = budget.spent(step, since)
        recent.add(**{name: loss.item() for name, loss in losses.items()})
        report(spent, f"step {step}")
        if step % LOG_STEPS == 0 or spent >= 1:
            means = recent.result()
            run.log(step, learning_rate=rate, loss=sum(weights[name] * means[name] for name in means), losses=means)
            recent = Means()
        if rounds and rounds[0] <= spent < 1:
            rounds = [share for share in rounds if share > spent]
            run.log(step, self_taught_frames=relabel(network.eval(), batches, step))
            network.train()
        if spent * MILESTONES >= milestone:
            milestone, before = int(spent * MILESTONES) + 1, time.monotonic()
            run.save(network)
            if validate:
                network.eval()
                run.log(step, val=validate())
                network.train()
            if spent >= 1:
                return
            budget.deadline = deadline - (time.monotonic() - before)  # the last milestone will take as long
