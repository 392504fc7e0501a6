"""Quickshift++ (Jiang, Jang and Kpotufe, 2018), written from the method's description and not from its authors' code.

Density is that of the k nearest neighbours. A core is a component of the mutual neighbour graph, at 1 - beta times
the density of its peak, that holds no earlier core. Every other point follows its nearest denser point.
"""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree


def quickshift_pp(points: NDArray[np.floating], k: int, beta: float) -> NDArray[np.int64]:
    """A label for each of `points` [N, D]."""
    distances, neighbours = KDTree(points).query(points, k)
    order = np.argsort(distances[:, -1], kind="stable")  # densest first
    ranks = np.argsort(order)
    slack = (1 - beta) ** (-1 / points.shape[1])
    return _cluster(points[order], distances[order], ranks[neighbours[order]], slack)[ranks]


@numba.njit(cache=True)
def _cluster(points: NDArray, distances: NDArray, neighbours: NDArray, slack: float) -> NDArray[np.int64]:
    """Points are in order of density, and so a component's lowest index is its peak."""
    count, radii = len(points), distances[:, -1]
    owners, labels, admitted = np.arange(count), np.full(count, -1), 0
    for point in range(count):
        while admitted < count and radii[admitted] <= slack * radii[point]:
            for other, distance in zip(neighbours[admitted], distances[admitted]):  # noqa: B905
                if other < admitted and distance <= radii[other]:
                    a, b = _root(owners, admitted), _root(owners, other)
                    owners[max(a, b)] = min(a, b)
            admitted += 1
        if _root(owners, point) == point:
            for member in range(point, admitted):
                if _root(owners, member) == point:
                    labels[member] = point
    for point in np.flatnonzero(labels < 0):
        denser = neighbours[point][neighbours[point] < point]
        nearest = denser[0] if len(denser) else ((points[:point] - points[point]) ** 2).sum(1).argmin()
        labels[point] = labels[nearest]
    return labels


@numba.njit(cache=True)
def _root(owners: NDArray[np.int64], point: int) -> int:
    while owners[point] != point:
        owners[point] = owners[owners[point]]
        point = owners[point]
    return point
