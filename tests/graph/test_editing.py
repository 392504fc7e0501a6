import numpy as np
import pytest
from blocks import BLUE, GREEN, RED, WIDTH, build
from solids import draw, random_solids

import psgnet
from psgnet.data.camera import Camera


def where(graph, colour):
    return np.argwhere((graph.render().rgb == colour).all(-1))


def assert_renders_alike(a, b):
    assert (a.masks() == b.masks()).all()
    for level in (1, -1):
        np.testing.assert_allclose(a.render(level).rgb, b.render(level).rgb, atol=1)
        np.testing.assert_allclose(a.render(level).depth, b.render(level).depth, rtol=1e-4)


@pytest.fixture(scope="module")
def parsed(model):
    random = np.random.default_rng(5)
    return model.parse(draw(random_solids(random), Camera(), (90, 120), random)[0].rgb)


@pytest.mark.parametrize("to", [(8, 30), (30.3, 24.8), (7.5, 52.5)])
def test_a_moved_object_is_rendered_where_it_was_sent_with_its_parts(to):
    moved = build().move(1, to=to)
    red, green = where(moved, RED), where(moved, GREEN)
    assert np.abs(np.r_[red, green].mean(0) - to).max() <= 0.5
    assert (red + np.array([0, 4]) == green).all()
    assert len(red) == 48


def test_a_parsed_object_lands_within_half_a_pixel(parsed):
    moved = parsed.move(1, to=(40.2, 61.7), depth=0.1)
    assert np.abs(np.argwhere(moved.masks() == 1).mean(0) - (40.2, 61.7)).max() <= 0.5
    assert np.median(moved.render().depth[moved.masks() == 1]) == pytest.approx(0.1, rel=0.1)


def test_swapping_two_depths_swaps_who_hides_whom():
    overlapping = build().move(2, to=(19.5, 13.5))
    swapped = overlapping.move(1, depth=3).move(2, depth=2)
    assert (overlapping.masks()[20, 13], swapped.masks()[20, 13]) == (1, 2)
    assert (len(where(overlapping, BLUE)), len(where(swapped, BLUE))) == (100 - 80, 100)
    assert swapped.nodes()["area_px"][2:] == pytest.approx([96 - 80, 100])
    assert [2, 3] in swapped.objects.edges.tolist()


def test_without_depth_what_stands_lower_is_nearer():
    graph = build(depths=False)
    assert [graph.move(2, to=(y, 13.5)).masks()[20, 13] for y in (17.5, 23.5)] == [1, 2]
    with pytest.raises(psgnet.InputError, match="no depth"):
        graph.move(1, depth=2)


def test_deleting_shows_the_wall_and_the_floor_carried_on():
    emptied = build().delete(1).delete(2)
    rendering, ramp = emptied.render(), 255 * (0.5 + 0.3 * (2 * (np.arange(WIDTH) + 0.5) / WIDTH - 1))
    expected = np.r_[np.full((20, WIDTH), 128), np.tile(ramp, (20, 1))]
    assert not emptied.masks().any()
    np.testing.assert_allclose(rendering.rgb[..., 0], expected, atol=1.5)
    np.testing.assert_allclose(rendering.depth, np.repeat([5.0, 4.0], 20)[:, None] + 0 * expected, rtol=1e-4)
    assert emptied.objects.area == pytest.approx([0.5, 0.5])


def test_scaling_keeps_the_centre_and_the_poses_below():
    graph = build()
    edited = graph.scale(1, 2).move(1, by=(0, 6), depth=7)
    assert where(edited, RED).tolist() == [[y, x] for y in range(8, 32) for x in range(12, 20)]
    for poses in (graph.poses("parts"), edited.poses("parts")):
        np.testing.assert_allclose(poses.offset[2:4, 1], np.array([-2, 2]) / np.sqrt(63 / 12), rtol=1e-5)
        np.testing.assert_allclose(poses.size[2], [1, np.sqrt(15 / 63)], rtol=1e-5)
        np.testing.assert_allclose(poses.depth[2:4], 1, rtol=1e-5)


def test_a_part_is_edited_alone():
    graph = build()
    green = graph.masks("parts")[20, 15]
    moved = graph.move(green, by=(-10, 3), level="parts")
    assert (where(moved, GREEN) == where(graph, GREEN) + np.array([-10, 3])).all()
    assert (where(moved, RED) == where(graph, RED)).all()
    assert (graph.delete(green, level="parts").masks() == 1).sum() == 48
    assert len(where(graph.recolor(green, RED, level="parts"), RED)) == 96


@pytest.mark.parametrize("seed", range(6))
def test_edits_and_their_inverses_render_as_before(parsed, seed):
    random, graph = np.random.default_rng(seed), (parsed, build())[seed % 2]
    before = psgnet.SceneGraph(tuple(level.copy() for level in graph.levels), graph.pixels.copy())
    shift, factor = random.uniform(-70, 70, 2), random.uniform(0.05, 4)
    (row,) = graph.nodes()[graph.ids() == 1]
    edited = graph.move(1, shift, depth=9).scale(1, factor).recolor(1, (250, 0, 99)).insert(graph, 2, to=(20, 20))
    assert (edited.masks() != graph.masks()).any()
    undone = edited.delete(edited.ids().max()).recolor(1, row[["red", "green", "blue"]].tolist())
    assert_renders_alike(undone.scale(1, 1 / factor).move(1, -shift, depth=row["depth_m"]), graph)
    assert graph == before


def test_a_subtree_keeps_its_size_in_pixels_in_a_frame_of_another_shape():
    small, large = build(), build().resized((80, 70))
    edited = large.insert(small, 1, to=(69.5, 9.5))
    assert np.argwhere(edited.masks() == 3).tolist() == [[y, x] for y in range(64, 76) for x in range(6, 14)]
    assert edited.render().rgb[70, [9, 10]].tolist() == [list(RED), list(GREEN)]
    assert edited.nodes()[-1][["y_px", "x_px"]].tolist() == pytest.approx((69.5, 9.5))
    lone = large.insert(small, small.masks("parts")[20, 15], level="parts", to=(69.5, 9.5))
    assert (lone.render("objects").rgb[lone.masks() == 3] == GREEN).all()


def test_a_clip_is_edited_in_each_frame_that_has_the_id_and_saved_with_what_is_hidden(tmp_path):
    clip = psgnet.SceneGraph.stack([build(), build().with_tracks(np.array([0, 0, 7, 2])), build()])
    psgnet.save_graph(clip.move(1, by=(0, -100)), tmp_path / "a.psg")
    edited = psgnet.load_graph(tmp_path / "a.psg")
    assert [np.unique(ids).tolist() for ids in edited.masks()] == [[0, 2], [0, 2, 7], [0, 2]]
    assert_renders_alike(edited.move(1, by=(0, 100)), clip)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda graph: graph.delete(9), "none of the objects has the id 9"),
        (lambda graph: graph.delete(0), "background"),
        (lambda graph: graph.move(1, (1, 2), to=(3, 4)), "not both"),
        (lambda graph: graph.move(1, (1, np.nan)), "`by` must be 2 numbers"),
        (lambda graph: graph.scale(1, 0), "`factor` must be above 0"),
        (lambda graph: graph.recolor(1, "red"), "`rgb` must be 3 numbers"),
        (lambda graph: graph.insert(build(depths=False), 1), "differ in their levels or columns"),
        (lambda graph: graph.all_objects().delete(1), "no background"),
        (lambda graph: graph.stack([graph, graph]).delete(3, level="parts"), "only objects keep their ids"),
    ],
)
def test_a_bad_edit_says_why(edit, message):
    with pytest.raises(psgnet.InputError, match=message):
        edit(build())
