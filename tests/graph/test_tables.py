from io import BytesIO

import networkx
import numpy as np
import pytest
from blocks import BLUE, build
from PIL import Image

import psgnet


def test_the_table_is_in_pixels_metres_and_bytes():
    table = build().nodes()
    (blue,) = table[table["id"] == 2]
    names = ["area_px", "y_px", "x_px", "spread_x_px", "depth_m", "red", "green", "blue"]
    assert blue[names].tolist() == pytest.approx((100, 28.5, 44.5, np.sqrt(99 / 12), 3, *BLUE), rel=1e-5)
    assert table["background"].tolist() == [True, True, False, False]
    assert np.isnan(table["normal_x"]).all()
    parts = build().nodes("parts")
    assert parts[["id", "object_id", "parent_row"]].tolist() == [(0, 0, 0), (0, 0, 1), (3, 1, 2), (4, 1, 2), (5, 2, 3)]


def test_networkx_gets_the_tree_and_what_touches(model, scene):
    graph = model.parse(scene(0)[0].rgb)
    network = graph.to_networkx()
    tree = network.edge_subgraph((a, b) for a, b, kind in network.edges(data="kind") if kind == "child")
    assert networkx.is_branching(tree)
    for row in range(len(graph.objects)):
        parts = {part for level, part in networkx.descendants(tree, ("objects", row)) if level == "parts"}
        assert parts == set(graph.pixels[graph.owners() == row].tolist())
        assert network.nodes["objects", row]["id"] == graph.objects.track[row]
    a, b = graph.objects.edges[0].tolist()
    assert network.edges[("objects", b), ("objects", a)] == {"kind": "touches"}


def test_a_notebook_shows_the_rendering_and_each_level_of_a_few_frames():
    graph = build()
    picture = np.asarray(Image.open(BytesIO(psgnet.SceneGraph.stack([graph] * 9)._repr_png_())))
    assert picture.shape == (4 * 40, 3 * 60, 3)
    assert (picture[:40, :60] == graph.render().rgb).all()
    assert [len(np.unique(picture[:40, left : left + 60].reshape(-1, 3), axis=0)) for left in (60, 120)] == [5, 4]
    assert repr(graph) == "SceneGraph(40x60: 5 parts, 4 objects)"
