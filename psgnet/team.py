"""The processes that `torchrun` starts for one command. Without it, a team of one."""

import atexit
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypeVar

from torch import distributed

from psgnet.data.clip import Clip, hash_names
from psgnet.errors import InputError, describe

Value = TypeVar("Value")

PATIENCE = timedelta(days=1)  # one process may have far more to read than another


@dataclass
class Team:
    """Every process must make the same calls of `gather`, `first` and `meet`, in the same order."""

    rank: int = 0
    size: int = 1
    group: Any = None  # carries messages, so that none is ever taken for a gradient

    @property
    def leads(self) -> bool:
        """Whether this is the process that writes and prints for all."""
        return self.rank == 0

    def gather(self, value: Value) -> list[Value]:
        """Each process's value, in order of rank. If one of them has failed instead, its error is raised here too."""
        if self.size == 1:
            return [value]
        values: list[Any] = [None] * self.size
        distributed.all_gather_object(values, value, self.group)
        for other in values:
            if isinstance(other, _Failure):
                raise _Relayed(other.message)
        return values

    def first(self, value: Value | None) -> Value:
        """The leader's value."""
        chosen: Any = self.gather(value if self.leads else None)[0]
        return chosen

    def meet(self) -> None:
        self.gather(None)

    def check_alike(self, clips: list[Clip], source: object) -> None:
        """Refuse a `source` that the processes see differently, as when a machine's copy is not whole."""
        if self.size > 1 and len(set(self.gather((hash_names(clips), *map(len, clips))))) > 1:
            raise _Relayed(f"{source}: does not hold the same clips and frames for every process")

    def share(self, costs: Sequence[int]) -> list[int]:
        """The indices of this process's jobs. Each job, largest first, goes to whoever has least so far."""
        loads, own = [0] * self.size, []
        for job in sorted(range(len(costs)), key=lambda job: -costs[job]):
            rank = loads.index(min(loads))
            loads[rank] += costs[job]
            own += [job] * (rank == self.rank)
        return sorted(own)


ALONE = Team()
_joined: list[Team] = []  # the team that this process is in, if any


@dataclass(frozen=True)
class _Failure:
    message: str


class _Relayed(InputError):
    """An error that the whole team knows of."""


@contextmanager
def joining(wanted: bool) -> Iterator[Team]:
    """The team of this launch, if one is `wanted`. Bad input in any process ends them all, with its message."""
    if not wanted or int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield ALONE
        return
    if _joined:
        yield _joined[0]
        return
    if not distributed.is_initialized():
        distributed.init_process_group("gloo", timeout=PATIENCE)
        atexit.register(distributed.destroy_process_group)
    team = Team(distributed.get_rank(), distributed.get_world_size())
    team.group = distributed.new_group(timeout=PATIENCE, backend="gloo")
    _joined.append(team)
    try:
        yield team
        team.meet()
    except _Relayed:
        raise
    except (InputError, OSError) as error:
        distributed.all_gather_object([None] * team.size, _Failure(describe(error)), team.group)
        raise
    finally:
        _joined.clear()
        distributed.destroy_process_group(team.group)
        team.group = None  # its threads end with it, and would abort an interpreter that is shutting down
