"""A frame as small patches of one colour each, so that what is decided about motion has the picture's own edges."""

from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.jit import compiled
from psgnet.motion.flow import Image, pixel_scale

Indices = NDArray[np.int64]
Values = NDArray[np.float64]

GROWTH = 60.0  # the larger, the larger the patches
MIN_AREA, MAX_AREA = 3, 256  # reference pixels
COLOUR_SCALE = 20.0  # the RGB distance beyond which patches barely heed each other
SHADING = 0.6  # the share of a step in brightness that is put down to light
MIN_LIKENESS = 0.001
# SuperLU's settings for a small, symmetric system that needs no pivoting.
SYMMETRIC = {"permc_spec": "MMD_AT_PLUS_A", "diag_pivot_thresh": 0, "relax": 1, "panel_size": 1}


@dataclass(frozen=True)
class Patches:
    labels: Indices  # [H, W], from 0 to N - 1
    areas: Indices  # [N], pixels
    colours: Values  # [N, 3], mean RGB
    edges: Indices  # [E, 2], patches that touch
    borders: Indices  # [E], pixels along each edge

    def total(self, values: NDArray[np.floating]) -> Values:
        """Sums [N] of `values` [H, W]."""
        return np.bincount(self.labels.ravel(), values.ravel()).astype(np.float64)

    def spread(self, votes: Values, weights: Values, stiffness: float) -> Values:
        """Each patch's `votes` over its `weights` [N], pooled with those of its neighbours of like colour."""
        a, b = self.edges.T
        steps = self.colours[a] - self.colours[b]
        steps -= SHADING * steps.mean(1, keepdims=True)
        likeness = MIN_LIKENESS + np.exp(-(steps**2).sum(1) / COLOUR_SCALE**2)
        ties = stiffness * pixel_scale(self.labels.shape) * self.borders * likeness
        own = np.arange(len(votes))
        entries = np.concatenate([-ties, -ties, ties, ties, weights])
        places = np.concatenate([a, b, a, b, own]), np.concatenate([b, a, a, b, own])
        return scipy.sparse.linalg.splu(scipy.sparse.csc_array((entries, places)), **SYMMETRIC).solve(votes)

    def connect(self, kinds: Indices) -> Indices:
        """A group [N], from 1, for each run of touching patches of one kind. Kind 0 stays 0."""
        a, b = self.edges[kinds[self.edges[:, 0]] == kinds[self.edges[:, 1]]].T
        _, groups = scipy.sparse.csgraph.connected_components(
            scipy.sparse.coo_array((np.ones(len(a)), (a, b)), (len(kinds),) * 2), directed=False
        )
        return np.where(kinds, groups + 1, 0).astype(np.int64)


def find_patches(rgb: Image) -> Patches:
    scale = pixel_scale(rgb.shape)
    pixels = np.arange(rgb.shape[0] * rgb.shape[1]).reshape(rgb.shape[:2])
    first = np.concatenate([pixels[:, :-1].ravel(), pixels[:-1].ravel()])
    second = np.concatenate([pixels[:, 1:].ravel(), pixels[1:].ravel()])
    colours = rgb.reshape(-1, 3)
    steps = _steps(colours, first, second)
    labels = _grow(
        first, second, steps, np.argsort(steps, kind="stable"), GROWTH * scale, MIN_AREA * scale**2, MAX_AREA * scale**2
    )
    areas = np.bincount(labels)
    a, b = labels[first], labels[second]
    pairs, borders = np.unique((np.minimum(a, b) * len(areas) + np.maximum(a, b))[a != b], return_counts=True)
    means = np.stack([np.bincount(labels, channel) for channel in colours.T], axis=1) / areas[:, None]
    return Patches(labels.reshape(pixels.shape), areas, means, np.stack(np.divmod(pairs, len(areas)), 1), borders)


@compiled
def _steps(colours: Image, first: Indices, second: Indices) -> NDArray[np.uint16]:
    steps = np.zeros(len(first), np.uint16)
    for pair in range(len(first)):
        for channel in range(3):
            steps[pair] += abs(np.int32(colours[first[pair], channel]) - np.int32(colours[second[pair], channel]))
    return steps


@compiled
def _grow(
    first: Indices,
    second: Indices,
    steps: NDArray[np.uint16],
    order: Indices,
    growth: float,
    min_area: float,
    max_area: float,
) -> Indices:
    """Felzenszwalb and Huttenlocher's rule: join across a step that is little above the largest within either side.

    A second sweep gives each patch under `min_area` to its likest neighbour. Gives each pixel's patch.
    """
    owners = np.arange(second.max() + 1)
    areas, largest = np.ones(len(owners)), np.zeros(len(owners))
    for tidying in (False, True):
        for pair in order:
            a, b = _root(owners, first[pair]), _root(owners, second[pair])
            if a == b:
                continue
            alike = steps[pair] <= min(largest[a] + growth / areas[a], largest[b] + growth / areas[b])
            if (min(areas[a], areas[b]) < min_area) if tidying else (alike and areas[a] + areas[b] <= max_area):
                a, b = min(a, b), max(a, b)
                owners[b], areas[a], largest[a] = a, areas[a] + areas[b], steps[pair]
    labels, count = np.empty_like(owners), 0
    for pixel in range(len(owners)):  # an owner always comes before what it owns
        if owners[pixel] == pixel:
            labels[pixel], count = count, count + 1
        else:
            labels[pixel] = labels[owners[pixel]]
    return labels


@compiled
def _root(owners: Indices, pixel: int) -> int:
    while owners[pixel] != pixel:
        owners[pixel] = owners[owners[pixel]]
        pixel = owners[pixel]
    return pixel
