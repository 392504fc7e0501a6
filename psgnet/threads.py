"""Spreading frames over the cores."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numpy as np
import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_WORKERS = 4  # more would only queue for the interpreter's lock


def ordered_map(function: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """Like `map`, on several threads, reading only a few items ahead.

    An item's tensors are too small to share out, so each worker keeps PyTorch to itself.
    That also makes results the same whatever the number of cores.
    """
    _keep_freed_memory()
    cores = torch.get_num_threads()
    workers = min(cores, MAX_WORKERS)
    pending: deque[Future[Result]] = deque()
    try:
        with ThreadPoolExecutor(workers, initializer=_work_alone) as pool:
            for item in items:
                pending.append(pool.submit(function, item))
                if len(pending) > 2 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
    finally:
        torch.set_num_threads(cores)  # threads made later start from the last value set


def _work_alone() -> None:
    torch.get_num_threads()  # a thread's first call would undo the setting
    torch.set_num_threads(1)


def _keep_freed_memory() -> None:
    """Once glibc has freed a block this large, it reuses smaller ones instead of faulting their pages in anew."""
    np.empty(31 << 20, np.uint8)
