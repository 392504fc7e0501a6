"""What happens between steps: logging, validating, saving and drawing. Nothing in a run depends on its scores."""

import time
from collections.abc import Callable

import torch

from psgnet.metrics.means import Means, Scores
from psgnet.model.network import Network
from psgnet.progress import Report
from psgnet.training.budget import Budget
from psgnet.training.optimiser import Optimiser
from psgnet.training.run import Run
from psgnet.training.watching import Watcher

LOG_STEPS, AGREEMENT_STEPS = 50, 250
MILESTONES = 5  # times in a run that the weights are validated and saved, the end included
SAVE_SECONDS = 20.0  # between those, the longest that work goes unsaved
DRAW_SECONDS = 60.0  # between the run's pictures
CLOSING_SECONDS = 3.0  # kept back from a time budget, to save, draw and exit

Validate = Callable[[Network], Scores]


class Keeper:
    def __init__(
        self, network: Network, run: Run, watcher: Watcher, budget: Budget, validate: Validate | None, report: Report
    ) -> None:
        self.network, self.run, self.watcher, self.budget = network, run, watcher, budget
        self.validate, self.report, self.recent = validate, report, Means()
        budget.deadline = self.deadline = budget.deadline - CLOSING_SECONDS
        self.saved = self.drawn = time.monotonic()

    def after_step(
        self, optimiser: Optimiser, rate: float, losses: dict[str, float], before: float, self_taught: int | None
    ) -> None:
        """`before` is the share of the budget that was spent before the step."""
        step, spent, log = self.run.position.step, self.run.position.spent, self.run.logbook.write
        self.run.check_finite(torch.tensor(list(losses.values())))
        self.recent.add(**losses)
        self.report(spent, f"step {step}")
        if step % LOG_STEPS == 0 or spent >= 1:
            self._log_losses(rate, agreement=step % AGREEMENT_STEPS == LOG_STEPS or spent >= 1)
        if self_taught is not None:
            log(step, self_taught_frames=self_taught)

        now, milestone = time.monotonic(), spent >= 1 or int(spent * MILESTONES) > int(before * MILESTONES)
        if milestone and self.validate:
            log(step, val=self.validate(self.network.frozen()))
        if milestone or now > self.saved + SAVE_SECONDS:
            self.run.save(self.network, optimiser)
            self.saved = time.monotonic()
        if milestone:
            self.budget.deadline = self.deadline - (self.saved - now)  # the last one will take as long
        if spent >= 1 or now > self.drawn + DRAW_SECONDS:
            self.watcher.draw(self.network.frozen(), step)
            self.drawn = now

    def _log_losses(self, rate: float, agreement: bool) -> None:
        weights = self.run.job.config.training.losses.model_dump()
        means = {name: mean for name, mean in self.recent.result().items() if weights[name]}
        line = {"learning_rate": rate, "loss": sum(weights[name] * means[name] for name in means), "losses": means}
        if agreement and self.network.config.needs_teacher:
            line["teacher"] = self.watcher.agreement(self.network.frozen())
        self.run.logbook.write(self.run.position.step, **line)
        self.recent = Means()
