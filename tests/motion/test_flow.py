import numpy as np
import pytest

from psgnet.motion.flow import match
from psgnet.motion.keyframes import MAX_GAP, with_matches


def test_flow_is_down_then_across_and_leaves_out_the_camera(film):
    video, ids = film([(40, 40, 36, 1, 3)], 2, pan=(-2, 1))
    found = match(*video)
    np.testing.assert_allclose(np.median(found.flow[ids[0] == 1], axis=0), (-1, 4), atol=0.2)
    np.testing.assert_allclose(np.median(found.own_flow[ids[0] == 1], axis=0), (1, 3), atol=0.2)
    assert np.abs(found.camera - (-2, 1)).max() < 0.3
    assert found.pace == pytest.approx(np.hypot(1, 3), abs=0.4)


@pytest.mark.parametrize("options", [{}, {"noise": 4}, {"pan": (1, 3)}], ids=["still", "noisy", "panned"])
def test_neither_noise_nor_the_camera_counts_as_motion(film, options):
    assert match(*film([(40, 40, 36, 0, 0)], 2, **options)[0]).pace == 0


def test_a_cut_has_no_match_but_a_leap_does(film):
    video, _ = film([(10, 10, 30, 70, 70)], 2)
    assert match(*video) is not None
    assert match(video[0], film([], 1, seed=1)[0][0]) is None
    assert match(video[0], video[0, :64]) is None


def keyframes(video):
    matched = list(with_matches(enumerate(video)))
    assert [index for index, _ in matched] == list(range(len(video)))
    return {index: len(matches) for index, matches in matched if matches}


def test_fast_frames_are_all_keyframes_with_a_partner_on_each_side(film):
    assert keyframes(film([(40, 20, 36, 0, 3)], 6)[0]) == {0: 1, 1: 2, 2: 2, 3: 2, 4: 2, 5: 1}


@pytest.mark.parametrize("speed", [0.1, 0.4])
def test_the_gap_follows_the_frame_rate(film, speed):
    gaps = np.diff(list(keyframes(film([(40, 20, 36, 0, speed)], round(10 / speed))[0])))
    assert 1 < np.median(gaps) * speed < 3  # pixels


def test_repeated_frames_are_passed_over(film):
    assert list(keyframes(film([(40, 20, 36, 0, 3)], 3)[0].repeat(3, axis=0))) == [0, 3, 6]


def test_no_match_reaches_across_a_cut(film):
    shots = [film([(40, 20, 36, 0, 3)], 2, seed=seed)[0] for seed in (0, 1)]
    assert keyframes(np.concatenate(shots)) == {0: 1, 1: 1, 2: 1, 3: 1}


def test_a_still_video_is_not_held_in_memory(film):
    picture, read = film([], 1, size=32)[0][0], []
    next(with_matches((read.append(index), picture) for index in range(100 * MAX_GAP)))
    assert len(read) <= 2 * MAX_GAP + 1
