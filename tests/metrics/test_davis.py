import numpy as np
import pytest
from scipy.spatial.distance import cdist

import psgnet


def davis(truth, predicted):
    scores = psgnet.score(truth, predicted, "davis")
    assert scores["j_and_f"] == pytest.approx((scores["j"] + scores["f"]) / 2)
    return scores["j"], scores["f"]


def square(left, number=1):
    ids = np.zeros((40, 40), int)
    ids[10:20, left : left + 10] = number
    return ids


def test_a_shift_within_the_tolerance_costs_j_but_not_f():
    assert davis(square(10), square(11, 200)) == pytest.approx((9 / 11, 1))


def test_a_change_of_id_loses_the_frames_after_it():
    assert davis(np.stack([square(10)] * 4), np.stack([square(10, n) for n in (7, 7, 7, 8)])) == (0.75, 0.75)


def test_frames_that_rightly_show_nothing_score_one():
    truth = np.stack([square(10), square(10, 0)])
    assert davis(truth, truth) == (1, 1)
    assert davis(truth, 0 * truth) == (0.5, 0.5)  # background is never a track


def test_void_is_left_out():
    truth = square(10) - square(20)
    assert davis(truth, square(10) + square(20)) == (1, 1)


def test_only_the_twenty_largest_tracks_count():
    truth, predicted = np.zeros((2, 30, 30), int)
    truth[29, :2] = predicted[29, :2] = 99
    predicted[:20] = np.arange(1, 21)[:, None]
    assert davis(truth, predicted)[0] == 0
    assert davis(truth, np.where(predicted == 1, 0, predicted))[0] == 1


@pytest.mark.parametrize("seed", range(3))
def test_f_equals_its_definition_in_distances(seed):
    truth, predicted = np.random.default_rng(seed).random((2, 9, 12)).repeat(11, 1).repeat(10, 2) < 0.4

    def contour(mask):
        pixels = np.ndindex(mask.shape)
        return [(y, x) for y, x in pixels if (mask[y : y + 2, x : x + 2] != mask[y, x]).any()]

    near = cdist(contour(truth), contour(predicted)) <= 2  # 0.008 of the diagonal, rounded up
    recall, precision = near.any(1).mean(), near.any(0).mean()
    assert davis(truth, predicted)[1] == pytest.approx(2 * precision * recall / (precision + recall))
