import numpy as np
import pytest

import psgnet
from psgnet.motion.keyframes import with_matches
from psgnet.teachers.lesson import BACKDROP, STILL, UNSURE, Lesson
from psgnet.teachers.motion import combine, teach_from_motion


def taught(video):
    """The labels of the middle frame."""
    _, matches = list(with_matches(enumerate(video)))[len(video) // 2]
    nothing = np.zeros(video.shape[1:3], np.int16)
    lesson = teach_from_motion(matches, Lesson(nothing, nothing))
    return lesson and lesson.objects


@pytest.mark.parametrize("options", [{}, {"pan": (1, -2)}, {"noise": 3}], ids=["plain", "panned", "noisy"])
def test_a_mover_has_sharp_edges_and_a_thing_at_rest_is_only_still(film, options):
    video, ids = film([(30, 30, 30, 1, 2), (85, 80, 24, 0, 0)], 5, **options)
    labels = taught(video)
    assert labels.max() == 1
    assert psgnet.score(ids[2] == 1, labels > 0)["miou"] > 0.92
    assert np.mean(labels[ids[2] != 1] == STILL) > 0.97


def test_a_shadow_is_not_its_object(film):
    video, ids = film([(30, 30, 30, 0, 3)], 5, shadow=16)
    assert psgnet.score(ids[2], taught(video) > 0)["miou"] > 0.9  # with the shadow it would be 0.65


def test_movers_that_touch_are_told_apart(film):
    video, ids = film([(40, 30, 32, 2, 0), (48, 62, 32, -2, 0)], 5)
    assert psgnet.score(ids[2], taught(video).clip(0))["miou"] > 0.85


def test_a_mover_of_two_colours_is_one_thing(film):
    video, ids = film([(40, 30, 28, 2, 1), (40, 58, 28, 2, 1)], 5)
    assert psgnet.score(ids[2] > 0, taught(video).clip(0))["miou"] > 0.9


def test_it_abstains_where_only_the_camera_moves(film):
    assert taught(film([(30, 30, 30, 0, 0)], 5, pan=(0, 7))[0]) is None


def row(*labels):
    return np.array([labels], np.int16)


def test_motion_parts_a_mover_from_what_depth_joined_it_to():
    geometry = Lesson(row(BACKDROP, 1, 1, 1, 1, 2, 2), row(BACKDROP, 1, 1, 1, 1, 1, 1))
    lesson = combine(geometry, row(1, 1, 1, 1, STILL, STILL, STILL))  # its edges are a pixel off
    assert lesson.objects.tolist() == [[BACKDROP, 1, 1, 1, 1, 2, 2]]
    assert lesson.surfaces.tolist() == geometry.surfaces.tolist()


def test_motion_adds_a_mover_that_has_no_depth_and_joins_nothing():
    labels = row(BACKDROP, 1, 2, UNSURE, UNSURE, BACKDROP, UNSURE)
    lesson = combine(Lesson(labels, labels), row(STILL, 1, 1, 2, 2, 2, STILL))
    assert lesson.objects.tolist() == [[BACKDROP, 1, 2, 4, 4, BACKDROP, UNSURE]]
