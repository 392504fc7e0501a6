"""Mean-affinity merging: join the two groups with the highest mean affinity between them, again and again."""

import heapq

import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled

Indices = NDArray[np.int64]
Floats = NDArray[np.float32]


def merge_by_mean(
    edges: Indices, affinity: Floats, weight: Floats, areas: Floats, threshold: float, min_area: float
) -> Indices:
    """A label for each node of `areas` [N], from `edges` [E, 2] with an `affinity` and a `weight` each.

    Merging stops at `threshold`, except that a group under `min_area` joins its best neighbour whatever the affinity.
    """
    # Strongest first. A nudge breaks ties by index, which is far faster than a stable sort.
    order = np.argsort(np.arange(len(edges)) * np.finfo(float).eps - affinity)
    return _merge(edges, affinity, weight, areas, threshold, min_area, order)


@compiled
def _merge(
    edges: Indices, affinity: Floats, weight: Floats, areas: Floats, threshold: float, min_area: float, order: Indices
) -> Indices:
    ends = edges.copy().ravel()  # half-edge h belongs to edge h // 2 and starts at ends[h]
    mean, mass, areas = affinity.astype(np.float64), weight.astype(np.float64), areas.copy()
    first, following = np.full(len(areas), -1), np.empty(len(ends), np.int64)  # each group's half-edges, as a chain
    for half in range(len(ends)):
        following[half], first[ends[half]] = first[ends[half]], half

    labels, edge_to = np.arange(len(areas)), np.full(len(areas), -1)
    # Edges come in `order`, or once their mean has changed from a heap, whose type this empty list tells numba.
    taken, changed = 0, [(0.0, 0) for _ in range(0)]
    while taken < len(order) or changed:
        if not changed or (taken < len(order) and -affinity[order[taken]] <= changed[0][0]):
            priority, edge, taken = -float(affinity[order[taken]]), order[taken], taken + 1
        else:
            priority, edge = heapq.heappop(changed)
        keep, drop = ends[2 * edge], ends[2 * edge + 1]
        if mass[edge] == 0 or -priority != mean[edge]:  # gone, or changed since it was queued
            continue
        if mean[edge] <= threshold and min(areas[keep], areas[drop]) >= min_area:
            continue
        labels[drop] = keep
        areas[keep] += areas[drop]

        # Thread both groups' edges onto one chain, folding together those that lead to the same neighbour.
        chains, first[keep] = (first[keep], first[drop]), -1
        for half in chains:
            while half >= 0:
                edge, neighbour, after = half // 2, ends[half ^ 1], following[half]
                twin = edge_to[neighbour]
                if mass[edge] == 0 or neighbour in (keep, drop):
                    mass[edge] = 0
                elif twin >= 0:
                    mean[twin] = (mean[twin] * mass[twin] + mean[edge] * mass[edge]) / (mass[twin] + mass[edge])
                    mass[twin], mass[edge] = mass[twin] + mass[edge], 0
                    if min_area or mean[twin] > threshold:
                        heapq.heappush(changed, (-mean[twin], twin))
                else:
                    edge_to[neighbour], ends[half] = edge, keep
                    following[half], first[keep] = first[keep], half
                half = after
        half = first[keep]
        while half >= 0:
            edge_to[ends[half ^ 1]], half = -1, following[half]

    for node in range(len(labels)):
        while labels[labels[node]] != labels[node]:
            labels[node] = labels[labels[node]]
    return labels
