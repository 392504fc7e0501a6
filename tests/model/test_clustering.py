from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

from psgnet.model.merging import merge_by_mean
from psgnet.model.propagation import propagate_labels


def groups(labels):
    return sorted(np.flatnonzero(labels == label).tolist() for label in np.unique(labels))


def merge(edges, affinity, weight=None, areas=(1, 1, 1), threshold=0.5, min_area=0.0):
    affinity, weight, areas = (np.array(x, np.float32) for x in (affinity, weight or [1] * len(edges), areas))
    return merge_by_mean(np.array(edges, np.int64).reshape(-1, 2), affinity, weight, areas, threshold, min_area)


def test_propagation_does_not_cross_a_bridge():
    edges = np.array([*combinations(range(5), 2), *combinations(range(5, 10), 2), (4, 5)])
    assert groups(propagate_labels([11], edges, True)) == [[0, 1, 2, 3, 4], [5, 6, 7, 8, 9], [10]]


def test_a_listener_follows_without_being_heard():
    clique = [(a, b) for a in range(3) for b in range(3) if a != b]
    edges = np.array([*clique, (3, 0), (3, 1), (3, 2), (3, 4)])
    assert groups(propagate_labels([5], edges, False)) == [[0, 1, 2, 3], [4]]


@pytest.mark.parametrize("seed", range(5))
def test_propagation_follows_its_definition_whatever_other_frames_there_are(seed):
    random = np.random.default_rng(seed)
    edges = random.integers(30, size=(70, 2))
    labels = np.random.RandomState(0).permutation(30)
    for _ in range(10):
        votes = [Counter(labels[[node, *edges[edges[:, 0] == node, 1]]]) for node in range(30)]
        labels = np.array([max(own, key=lambda label: (own[label], label)) for own in votes])
    both = propagate_labels([7, 30], np.r_[random.integers(7, size=(20, 2)), edges + 7], False)
    assert (both[7:] == labels + 7).all()


def test_merging_goes_by_the_weighted_mean():
    edges, affinity = [(0, 1), (1, 2), (0, 2)], [0.9, 0.8, 0.1]
    assert groups(merge(edges, affinity)) == [[0, 1], [2]]  # (0.8 + 0.1) / 2
    assert groups(merge(edges, affinity, weight=[1, 3, 1])) == [[0, 1, 2]]  # (2.4 + 0.1) / 4


def test_a_speck_joins_its_best_neighbour_and_no_more():
    assert groups(merge([(0, 1), (1, 2)], [0.1, 0.2], areas=[5, 0.1, 5], min_area=1.0)) == [[0], [1, 2]]


def test_no_edges():
    assert groups(merge([], [])) == groups(propagate_labels([3], np.empty((0, 2), np.int64), True)) == [[0], [1], [2]]


@pytest.mark.parametrize("seed", range(10))
def test_merging_a_complete_graph_is_average_linkage(seed):
    edges = list(combinations(range(25), 2))
    affinity = np.random.default_rng(seed).random(len(edges), np.float32)
    expected = fcluster(linkage(1 - affinity.astype(float), "average"), 0.4, "distance")
    assert adjusted_rand_score(expected, merge(edges, affinity, areas=[1] * 25, threshold=0.6)) == 1
