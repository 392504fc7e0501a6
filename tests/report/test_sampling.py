import numpy as np
import pytest

from psgnet.report.sampling import share_out


def test_cases_worked_by_hand():
    assert share_out([3, 50, 4], 100, 10) == {0: 3, 1: 50, 2: 4}
    assert share_out([3, 500, 500], 100, 10) == {0: 3, 1: 48, 2: 49}
    assert share_out([4] * 101, 12, 10) == {0: 4, 50: 4, 100: 4}
    assert share_out([300] * 9, 30, 10) == {0: 10, 4: 10, 8: 10}


@pytest.mark.parametrize("seed", range(20))
def test_the_budget_holds_and_no_clip_is_cut_to_a_scrap(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(1, random.integers(2, 60), random.integers(1, 300)).tolist()
    taken = share_out(lengths, 100, 10)
    assert min(sum(lengths), 50) <= sum(taken.values()) <= 100
    assert all(min(lengths[index], 10) <= count <= lengths[index] for index, count in taken.items())
