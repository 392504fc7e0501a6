from types import SimpleNamespace

import numpy as np
import pytest

import psgnet
from psgnet.model import tracking
from psgnet.motion.flow import match


class TrueObjects(SimpleNamespace):
    """A top level made from true masks, so that only the tracker is on trial."""

    def __len__(self):
        return len(self.area)


def track(video, truth):
    tracker, masks = tracking.Tracker(), []
    for time, (rgb, ids) in enumerate(zip(video, truth, strict=True)):
        back = match(rgb, video[time - 1]) if time else None
        order = np.random.default_rng(time).permutation(np.unique(ids))
        owners, regions = np.argmax(ids == order[:, None, None], axis=0), [ids == number for number in order]
        places = [(np.argwhere(region) + 0.5) / ids.shape * 2 - 1 for region in regions]
        flow = back.flow if back else np.zeros((*ids.shape, 2))
        objects = TrueObjects(
            background=order == 0,
            area=np.array([region.mean() for region in regions]),
            centroid=np.array([place.mean(0) for place in places]),
            spread=np.array([place.std(0) for place in places]),
            velocity=np.array([-2 * flow[region].mean(0) / ids.shape for region in regions]),
            rgb=np.array([rgb[region].mean(0) / 255 for region in regions])[..., None],
        )
        masks.append(tracker.update(objects, owners, back)[owners])
    return np.stack(masks)


@pytest.mark.parametrize("pan", [(0, 0), (1, -1)])
def test_an_id_outlasts_an_occlusion(film, pan):
    video, truth = film([(50, 24, 14, 0, 4), (34, 56, 44, 0, 0)], 23, pan=pan)
    assert sum(1 not in ids for ids in truth) >= 7
    assert (track(video, truth) == np.array([0, 2, 1])[truth]).all()  # numbered by size at first


def test_things_of_one_colour_keep_their_ids_as_they_pass(film):
    video, truth = film([(40, 10, 20, 0, 5), *[(-20, 0, 9, 0, 0)] * 3, (62, 100, 20, 0, -5)], 18)  # 1 and 5 are red
    assert psgnet.score(truth, track(video, truth))["video_fg_ari"] == 1


def test_ids_are_new_after_a_cut(film):
    shots = [film([(40, 40, 30, 0, 2)], 2, seed=seed) for seed in (0, 1)]
    assert track(*map(np.concatenate, zip(*shots, strict=True))).max((1, 2)).tolist() == [1, 1, 2, 2]


def test_ids_come_round_again_before_a_png_would_overflow(film, monkeypatch):
    monkeypatch.setattr(tracking, "MAX_ID", 3)
    shots = [film([(40, 40, 30, 0, 0)], 1, seed=seed) for seed in range(5)]
    assert track(*map(np.concatenate, zip(*shots, strict=True))).max((1, 2)).tolist() == [1, 2, 3, 1, 2]


@pytest.fixture
def panned(scene):
    frame, ids = scene(0, (64, 96))
    return (np.stack([picture[:, 24 - 2 * time : 88 - 2 * time] for time in range(8)]) for picture in (frame.rgb, ids))


def test_ids_hold_through_a_stream_and_nodes_carry_velocity(model, panned):
    video, truth = panned
    graph = model.parse(video)
    assert psgnet.score(truth, graph.masks())["video_fg_ari"] > 0.75
    assert (graph.masks() == [each.masks() for each in model.stream(iter(video))]).all()
    objects = graph.objects
    assert not objects.velocity[objects.frame == 0].any()
    moving = objects.velocity[(objects.frame > 0) & ~objects.background]
    np.testing.assert_allclose(np.median(moving, axis=0), (0, 2 * 2 / 64), atol=0.01)
    assert not model.parse(video, stills=True).objects.velocity.any()


def test_a_repeated_frame_keeps_its_ids_and_is_at_rest(model, panned):
    video, _ = panned
    graph = model.parse(video[[0, 1, 1, 1, 2]])
    assert (graph.masks() == model.parse(video[:3]).masks()[[0, 1, 1, 1, 2]]).all()
    assert not graph.render().delta[2:4].any()
    assert not graph.objects.velocity[graph.objects.frame == 2].any()


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (5, 300)])
def test_tiny_frames_are_tracked_too(model, shape):
    video = np.random.default_rng(0).integers(0, 256, (3, *shape, 3), np.uint8)
    graph = model.parse(video)
    assert graph.masks().shape == (3, *shape)
    assert np.isfinite(graph.objects.velocity).all()
