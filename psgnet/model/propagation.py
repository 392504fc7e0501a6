"""Label propagation, the paper's clustering: every node takes the commonest label among those it listens to."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled

Indices = NDArray[np.int64]

ITERATIONS = 10


def propagate_labels(count: int, edges: Indices, mutual: bool) -> Indices:
    """A label [count] for each node. In `edges` [E, 2] the first node listens to the second, and back if `mutual`.

    Nodes listen to themselves too. Ties go to the highest label.
    """
    return _propagate(_priorities(count).copy(), *_neighbour_lists(count, edges, mutual))


@lru_cache(maxsize=16)
def _priorities(count: int) -> Indices:
    """Starting labels. Their order is scrambled, or ties would sweep across the image in one direction."""
    return np.random.RandomState(0).permutation(count).astype(np.int64)  # a stream that NumPy never changes


@compiled
def _propagate(labels: Indices, starts: Indices, heard: Indices) -> Indices:
    count = len(labels)
    votes, updated = np.zeros(count, np.int64), labels.copy()
    for _ in range(ITERATIONS):
        for node in range(count):
            best = 0
            for slot in range(starts[node], starts[node + 1]):
                label = labels[heard[slot]]
                votes[label] += 1
                best = max(best, votes[label] << 32 | label)
            for slot in range(starts[node], starts[node + 1]):
                votes[labels[heard[slot]]] = 0
            updated[node] = best & 0xFFFFFFFF
        labels, updated = updated, labels
    return labels


@compiled
def _neighbour_lists(count: int, edges: Indices, mutual: bool) -> tuple[Indices, Indices]:
    """Node n listens to heard[starts[n]:starts[n + 1]]."""
    ends = np.ones(count, np.int64)
    for edge in range(len(edges)):
        for side in range(1 + mutual):
            ends[edges[edge, side]] += 1
    starts = np.zeros(count + 1, np.int64)
    for node in range(count):
        starts[node + 1] = starts[node] + ends[node]
    heard = np.empty(starts[count], np.int64)
    for node in range(count):
        heard[starts[node]], ends[node] = node, starts[node] + 1
    for edge in range(len(edges)):
        for side in range(1 + mutual):
            heard[ends[edges[edge, side]]] = edges[edge, 1 - side]
            ends[edges[edge, side]] += 1
    return starts, heard
