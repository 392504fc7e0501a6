"""Telling apart movers that touch: a group is cut in two where two rigid motions fit its flow far better than one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from psgnet.motion.flow import Floats, Match
from psgnet.motion.patches import Indices, Patches, Values

Points = NDArray[np.complex128]  # down + 1j * across, so that a shift, turn and zoom is a + b * point

MIN_MISFIT = 0.1  # the share of a group's squared flow that one motion must leave unexplained
MAX_REMAINDER = 0.3  # of that, the most that two motions may leave
MIN_SIDE = 0.15  # of the group's evidence
ROUNDS = 3


def split_rigid(patches: Patches, groups: Indices, matches: list[Match], evidence: Floats) -> Indices:
    """Finer `groups` [N] of patches, in which 0 stays 0. `evidence` [H, W] is how far each pixel's flow is believed."""
    rows, columns = np.nonzero(groups[patches.labels])
    owners, weights, points = patches.labels[rows, columns], evidence[rows, columns] + 1e-3, rows + 1j * columns
    flows = np.stack([found.own_flow[rows, columns].astype(float).view(complex)[:, 0] for found in matches], axis=1)
    groups, waiting = groups.copy(), list(np.unique(groups[owners]))
    while waiting:
        group = waiting.pop()
        inside = groups[owners] == group
        if (side := _bisect(owners[inside], points[inside], flows[inside], weights[inside])) is not None:
            groups[owners[inside][side]] = groups.max() + 1
            waiting += [group, groups.max()]
    return groups


def _bisect(owners: Indices, points: Points, flows: Points, weights: Values) -> NDArray[np.bool_] | None:
    """Which of P pixels, with `flows` [P, matches], go with a second motion; None if one will do."""
    single = _total(weights, _misfit(points, flows, weights))
    if single < MIN_MISFIT * _total(weights, (np.abs(flows) ** 2).sum(1)):
        return None
    centred = (flows - np.average(flows, 0, weights)).view(np.float64)
    side = _total(np.linalg.eigh(_total(centred.T * weights, centred))[1][:, -1], centred.T) > 0
    for _ in range(ROUNDS):
        first, second = (_misfit(points, flows, weights * part + 1e-9) for part in (~side, side))
        side = (np.bincount(owners, weights * (first - second)) > 0)[owners]
    balanced = MIN_SIDE < np.average(side, weights=weights) < 1 - MIN_SIDE
    return side if balanced and _total(weights, np.where(side, second, first)) < MAX_REMAINDER * single else None


def _misfit(points: Points, flows: Points, weights: Values) -> Values:
    """Squared distances [P] from the shift, turn and zoom that fit best."""
    points, flows = points - np.average(points, 0, weights), flows - np.average(flows, 0, weights)
    turn = _total(weights * points.conj(), flows) / (_total(weights, np.abs(points) ** 2) + 1e-12)
    return (np.abs(flows - points[:, None] * turn) ** 2).sum(1)


def _total(weights: NDArray[Any], values: NDArray[Any]) -> Any:
    """`weights @ values`. BLAS would wake threads for it, which then spin on the cores that other frames need."""
    return np.einsum("...p,p->..." if values.ndim == 1 else "...p,pk->...k", weights, values)
