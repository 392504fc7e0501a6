"""Label propagation, the paper's clustering: every node takes the commonest label among those it listens to."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled

Labels = NDArray[np.int32]

ITERATIONS = 10
NOBODY = -1  # the label heard from an empty seat


def propagate_labels(counts: Sequence[int], edges: NDArray[np.int64], mutual: bool) -> Labels:
    """A label for each node of frames that have `counts` nodes. Later frames get higher labels.

    In `edges` [E, 2] the first node listens to the second, and back if `mutual`. Nodes listen to themselves too.
    Ties go to the highest label.
    """
    labels = [start + _scrambled(count) for start, count in zip(accumulate(counts, initial=0), counts, strict=False)]
    return _propagate(np.concatenate([*labels, [NOBODY]], dtype=np.int32), _seat_neighbours(sum(counts), edges, mutual))


@lru_cache(maxsize=16)
def _scrambled(count: int) -> NDArray[np.int64]:
    """A frame's first labels. If they were in order, ties would sweep across the image in one direction."""
    return np.random.RandomState(0).permutation(count)  # a stream that NumPy never changes


@compiled
def _propagate(labels: Labels, heard: NDArray[np.uint32]) -> Labels:
    """Nodes are the innermost loop, so that the processor counts the votes of many at once."""
    seats, count = heard.shape
    ballots, votes, most = np.empty(heard.shape, np.int32), np.empty(count, np.int32), np.empty(count, np.int32)
    for _ in range(ITERATIONS):
        for seat in range(seats):
            for node in range(count):
                ballots[seat, node] = labels[heard[seat, node]]
        most[:] = 0
        for seat in range(seats):
            votes[:] = 0
            for later in range(seat, seats):
                for node in range(count):
                    votes[node] += ballots[seat, node] == ballots[later, node]
            for node in range(count):
                label = ballots[seat, node]
                ahead = (votes[node] > most[node]) | ((votes[node] == most[node]) & (label > labels[node]))
                wins = ahead & (label != NOBODY)
                most[node] = votes[node] if wins else most[node]
                labels[node] = label if wins else labels[node]
    return labels[:count]


@compiled
def _seat_neighbours(count: int, edges: NDArray[np.int64], mutual: bool) -> NDArray[np.uint32]:
    """[seats, count]: node n listens to those in column n. An empty seat holds `count`."""
    taken = np.ones(count, np.int64)
    for edge in range(len(edges)):
        for side in range(1 + mutual):
            taken[edges[edge, side]] += 1
    heard = np.full((taken.max(), count), count, np.uint32)
    for node in range(count):
        heard[0, node] = node
    for edge in range(len(edges)):
        for side in range(1 + mutual):
            node = edges[edge, side]
            taken[node] -= 1
            heard[taken[node], node] = edges[edge, 1 - side]
    return heard
