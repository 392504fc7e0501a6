from fractions import Fraction
from itertools import permutations
from math import comb

import numpy as np
import pytest
from skimage.segmentation import find_boundaries
from sklearn.metrics import adjusted_rand_score

from psgnet import InputError, score
from psgnet.metrics.masks import rand_index


def blobs(random, shape, ids):
    coarse = random.choice(ids, (*shape[:-2], 5, 6))
    rows, columns = (np.sort(random.integers(0, cells, side)) for cells, side in zip((5, 6), shape[-2:], strict=True))
    return coarse[..., rows, :][..., columns]


def test_by_hand():
    # One prediction covers both objects: IoUs 4/6 and 2/6, but it can be matched only once.
    scores = score([[1, 1, 1, 1, 2, 2, 0, 0]], [[7, 7, 7, 7, 7, 7, 200, 200]])
    assert scores["recall"] == 0.5
    assert scores["mbo"] == pytest.approx(1 / 2)
    assert scores["miou"] == pytest.approx(1 / 3)
    assert scores["boundf"] == pytest.approx((0 + 2 * 2 / (4 + 2)) / 2)  # bands {3,4} and {3,4,5,6} against {5,6}
    assert scores["ari"] == pytest.approx((8 - 8 * 16 / 28) / (12 - 8 * 16 / 28))
    assert (scores["fg_ari"], scores["segments"]) == (0, 2)


@pytest.mark.parametrize("seed", range(12))
def test_against_sklearn_skimage_and_brute_force(seed):
    random = np.random.default_rng(seed)
    shape, step = [((40, 57), 1), ((128, 150), 2)][seed % 2]
    truth, predicted = blobs(random, shape, [0, 3, 9, 70000]), blobs(random, shape, [-4, 0, 1, 7, 200])
    objects, found = (
        [ids == i for i in np.unique(chosen)] for ids, chosen in ((truth, truth[truth > 0]), (predicted,) * 2)
    )
    iou = np.array([[(t & p).sum() / (t | p).sum() for p in found] for t in objects])

    def band(mask):
        return find_boundaries(mask[::step, ::step], connectivity=2, mode="thick")

    bands = [(band(t), band(found[best])) for t, best in zip(objects, iou.argmax(1), strict=True)]
    expected = {
        "ari": adjusted_rand_score(truth.ravel(), predicted.ravel()),
        "fg_ari": adjusted_rand_score(truth[truth > 0], predicted[truth > 0]),
        "miou": max(iou[range(len(iou)), order].mean() for order in permutations(range(len(found)), len(iou))),
        "mbo": iou.max(1).mean(),
        "recall": np.mean(iou.max(1) >= 0.5),
        "boundf": np.mean([2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in bands]),
    }
    scores = score(truth, predicted)
    assert {name: scores[name] for name in expected} == pytest.approx(expected)


def test_swapped_ids_cost_only_the_video_score():
    truth = np.array([[[1, 1, 2, 2, 0]]] * 2)
    predicted = np.array([[[1, 1, 2, 2, 0]], [[2, 2, 1, 1, 0]]])
    scores = score(truth, predicted)
    assert scores["miou"] == scores["fg_ari"] == 1
    assert scores["video_fg_ari"] == pytest.approx(adjusted_rand_score(truth[truth > 0], predicted[truth > 0]))


def test_void_pixels_are_left_out():
    scores = score([[1, 1, 0, 0, -1, -1, -1]], [[4, 4, 0, 0, 4, 9, 4]])
    assert [scores[name] for name in ("miou", "ari", "boundf", "segments")] == [1, 1, 1, 2]


def test_frames_without_objects_are_counted_and_nothing_is_nan():
    truth = np.array([[[0, 0]], [[1, 1]], [[-1, -1]]])
    scores = score(truth, np.zeros_like(truth))
    assert [scores[name] for name in ("frames", "frames_skipped", "ari", "fg_ari", "miou")] == [1, 2, 1, 1, 1]
    assert score(truth[0], truth[0])["miou"] is None


def test_the_paper_protocol_strides_to_64():
    random = np.random.default_rng(0)
    truth, predicted = (blobs(random, (256, 256), range(5)) for _ in range(2))
    assert score(truth, predicted, "paper") == score(truth[::4, ::4], predicted[::4, ::4])
    whole = np.ones((64, 64), int)
    assert (score(whole, whole, "paper")["boundf"], score(whole, whole)["boundf"]) == (1, 0)


def test_ari_is_exact_past_64_bits():
    n = 10**12
    both, sides, total = 2 * comb(3 * n, 2) + 2 * comb(n, 2), 2 * comb(4 * n, 2), comb(8 * n, 2)
    chance = Fraction(sides * sides, total)
    assert rand_index([3 * n, n, n, 3 * n], [4 * n] * 2, [4 * n] * 2) == float((both - chance) / (sides - chance))


def test_300_objects():
    truth = np.arange(1, 301).reshape(15, 20).repeat(3, 0).repeat(3, 1)
    scores = score(truth, 1000 - truth)
    assert [scores[name] for name in ("miou", "boundf", "segments")] == [1, 1, 300]


@pytest.mark.parametrize("predicted", [np.zeros((2, 3), int), np.zeros((2, 2))])
def test_wrong_shapes_and_floats_are_refused(predicted):
    with pytest.raises(InputError, match="masks must"):
        score(np.ones((2, 2), int), predicted)
