"""How long to train, in steps or on the wall clock, and the learning rate that follows from it."""

import time
from dataclasses import dataclass

from psgnet.errors import InputError

WARMUP, DECAY = 0.03, 0.7  # shares of the run
TEACHER_SHARE = 0.35  # of a time budget, the most that reading and teaching may take


@dataclass
class Budget:
    """Times are `time.monotonic()` seconds."""

    steps: int | None  # if None, the clock decides
    started: float
    deadline: float

    def teachers_must_stop(self) -> bool:
        return self.steps is None and time.monotonic() > self.started + TEACHER_SHARE * (self.deadline - self.started)

    def spent(self, step: int, since: float) -> float:
        """The share that is used of a run that began to step at `since`."""
        if self.steps is not None:
            return step / self.steps
        return (time.monotonic() - since) / max(self.deadline - since, 1e-9) if step else 0.0


def check_budget(minutes: float | None, steps: int | None) -> None:
    if minutes is not None and steps is not None:
        raise InputError("give minutes or steps, not both")
    for name, value in (("minutes", minutes), ("steps", steps)):
        if value is not None and not 0 < value < float("inf"):
            raise InputError(f"{name} must be above 0, not {value}")


def rate_factor(spent: float) -> float:
    """Up quickly, level, then straight down to nothing."""
    return min(0.05 + spent / WARMUP, 1.0, (1 - spent) / DECAY)
