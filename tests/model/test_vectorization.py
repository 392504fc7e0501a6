import numpy as np
import pytest
import torch
from scipy.ndimage import binary_erosion

from psgnet.graph.texture import paint, pixel_positions
from psgnet.model.grid import LINK_OFFSETS, Grid, pool_links
from psgnet.model.registration import cells_to_pixels, to_source_size
from psgnet.model.statistics import products, region_statistics
from psgnet.model.vectorization import GraphConvolution, Vectorizer, pooling_table

LINKS = len(LINK_OFFSETS)


@pytest.mark.parametrize("seed", range(4))
def test_statistics_match_numpy_in_every_region(seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(12) % 3).reshape(3, 4).repeat(4, 0).repeat(3, 1)
    y, x = np.indices(labels.shape)
    values = np.dstack([random.normal(size=labels.shape), y, x])
    pooled = region_statistics(products(torch.tensor(values).flatten(0, 1)), labels)
    for node in range(3):
        whole = labels == node
        low, right = y >= y[whole].mean(), x >= x[whole].mean()
        for region, mask in enumerate(
            [whole, ~binary_erosion(whole), ~low & ~right, ~low & right, low & ~right, low & right]
        ):
            inside = values[whole & mask]
            assert pooled.cells[node, region] == len(inside)
            inside = inside if len(inside) else np.zeros((1, 3))
            np.testing.assert_allclose(pooled.mean[node, region], inside.mean(0))
            np.testing.assert_allclose(pooled.variance[node, region], inside.var(0), atol=1e-9)
            np.testing.assert_allclose(pooled.moments[node, region], np.cov(inside.T, bias=True)[1:], atol=1e-9)


def test_a_ramp_on_a_slanted_segment_is_recovered():
    positions = pixel_positions(64, 64)[::2, ::2]
    texture = (0.3 + positions @ torch.tensor([0.5, -0.2]))[..., None].expand(32, 32, 10)
    grid = Grid(
        texture, torch.zeros(32, 32), torch.zeros(32, 32, 1), torch.zeros(32, 32, 1), torch.zeros(32, 32, LINKS)
    )
    parents = np.tri(32, dtype=np.int64).ravel()
    nodes = Vectorizer(1, 4, has_children=False)(grid, pooling_table(grid), None, parents)
    quadratics = torch.cat([nodes.ramp, torch.zeros(2, 10, 3)], dim=-1)
    painted = paint(quadratics, nodes.centroid, nodes.spread, torch.from_numpy(parents), positions.flatten(0, 1))
    torch.testing.assert_close(painted, texture.flatten(0, 1), atol=0.005, rtol=0)
    assert nodes.area.tolist() == [496 / 1024, 528 / 1024]


def test_graph_convolution_by_hand():
    convolution = GraphConvolution(1)
    for layer, weight in ((convolution.receiver, 0.0), (convolution.sender, 1.0), (convolution.output, 1.0)):
        layer.weight.data.fill_(weight)
        layer.bias.data.zero_()
    result = convolution(torch.tensor([[1.0], [2.0], [5.0], [7.0]]), torch.tensor([[0, 1], [1, 2]]))
    assert result.flatten().tolist() == [1 + 2, 2 + (1 + 5) / 2, 5 + 2, 7]


def test_links_are_pooled_by_pair_and_ring():
    edges, totals = pool_links(np.array([[0, 0, 1, 2]]), np.full((1, 4, LINKS), 0.25, np.float32), 2)
    found = {tuple(edge): total[:, :2].tolist() for edge, total in zip(edges.tolist(), totals, strict=True)}
    assert found == {(0, 1): [[1, 0], [0.25, 0]], (1, 2): [[1, 0], [0.25, 0]], (0, 2): [[0, 1], [0, 0.25]]}


def test_a_pixel_follows_its_link_and_then_its_colour():
    rgb, links = np.zeros((2, 4, 3), np.uint8), np.full((1, 2, LINKS), 0.9, np.float32)
    rgb[:, 1:] = 200
    assert cells_to_pixels(np.array([[0, 1]]), links, rgb).tolist() == [[0, 1, 1, 1]] * 2
    links[0, 1] = 0.1
    assert cells_to_pixels(np.array([[0, 1]]), links, rgb).tolist() == [[0, 0, 1, 1]] * 2


def test_enlarged_edges_follow_the_source():
    y, x = np.indices((160, 160))
    disc = np.hypot(y - 80, x - 77) < 50
    source = np.repeat(200 * disc[..., None], 3, -1).astype(np.uint8)
    working, labels = source[4::8, 4::8].copy(), disc[4::8, 4::8].astype(np.int32)
    blocky = np.count_nonzero(labels.repeat(8, 0).repeat(8, 1) != disc)
    assert np.count_nonzero(to_source_size(labels, working, source) != disc) < blocky / 10
