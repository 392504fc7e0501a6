import numpy as np
import pytest
import torch
from scipy.ndimage import binary_erosion

import psgnet
from psgnet.graph.texture import pixel_positions
from psgnet.model.decoding import Painting
from psgnet.model.edges import pool_links
from psgnet.model.grid import LINK_OFFSETS, Grid
from psgnet.model.registration import cells_to_pixels, to_source_size
from psgnet.model.statistics import region_statistics
from psgnet.model.vectorization import GraphConvolution, Vectorizer

LINKS = len(LINK_OFFSETS)


@pytest.mark.parametrize("seed", range(4))
def test_statistics_match_numpy_in_every_region(seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.arange(12) % 3).reshape(3, 4).repeat(4, 0).repeat(3, 1)
    y, x = np.indices(labels.shape)
    values = np.dstack([random.normal(size=labels.shape), y, x])
    pooled = region_statistics(torch.tensor(values[None]), labels[None])
    means, variances, moments, sizes = np.split(pooled.table.numpy(), [18, 36, 72], axis=1)
    for node in range(3):
        whole = labels == node
        low, right = y >= y[whole].mean(), x >= x[whole].mean()
        spread = np.sqrt(values[whole, 1:].var(0) + (2 / np.array(labels.shape)) ** 2 / 12)
        np.testing.assert_allclose(pooled.spread[node], spread)
        for region, mask in enumerate(
            [whole, ~binary_erosion(whole), ~low & ~right, ~low & right, low & ~right, low & right]
        ):
            inside = values[whole & mask]
            assert sizes[node, region] == pytest.approx(np.log1p(len(inside)) / 4)
            inside = inside if len(inside) else np.zeros((1, 3))
            np.testing.assert_allclose(means[node].reshape(6, 3)[region], inside.mean(0))
            np.testing.assert_allclose(variances[node].reshape(6, 3)[region], inside.var(0), atol=1e-9)
            covariance = np.cov(inside.T, bias=True)[1:] / spread[:, None]
            np.testing.assert_allclose(moments[node].reshape(6, 2, 3)[region], covariance, atol=1e-9)


@pytest.mark.parametrize(("boundary", "quadrants"), [(True, True), (False, True), (True, False)])
def test_the_statistics_gradient_is_the_numerical_one_and_a_region_left_out_is_zeros(boundary, quadrants):
    random = np.random.default_rng(0)
    labels = np.array([[[0, 1]], [[3, 2]]]).repeat(4, 1).repeat(3, 2)
    positions = torch.tensor(pixel_positions(4, 6)).double().expand(2, -1, -1, -1)
    values = torch.tensor(random.normal(size=(2, 4, 6, 2)), requires_grad=True)

    def table(values, *regions):
        return region_statistics(torch.cat([values, positions], -1), labels, *regions).table

    assert torch.autograd.gradcheck(lambda values: table(values, boundary, quadrants), values)
    kept = torch.tensor([True, boundary, *[quadrants] * 4])[:, None]
    some, every = (table(values, *regions)[:, :24].view(4, 6, 4) for regions in ((boundary, quadrants), ()))
    torch.testing.assert_close(some, every * kept)


def test_a_ramp_on_a_slanted_segment_is_recovered_and_painted_with_a_true_gradient():
    positions = pixel_positions(64, 64)[::2, ::2].reshape(-1, 2)
    texture = torch.tensor(0.3 + positions @ np.float32([0.5, -0.2]))[:, None].expand(-1, 10)
    nothing = torch.zeros(1, 32, 32, LINKS)
    grid = Grid(texture.view(1, 32, 32, 10), nothing[..., 0], nothing[..., :8], nothing, nothing)
    parents = np.tri(32, dtype=np.int64).ravel()
    nodes = Vectorizer(psgnet.load_config().model, has_children=False)(grid, None, parents)
    quadratics = torch.cat([nodes.ramp, torch.zeros(2, 10, 3)], dim=-1)
    torch.testing.assert_close(Painting.apply(quadratics, nodes, parents, positions), texture, atol=0.005, rtol=0)
    assert nodes.area.tolist() == [496 / 1024, 528 / 1024]
    arguments = quadratics.double().requires_grad_(), nodes, parents[::99], positions[::99].copy()
    assert torch.autograd.gradcheck(Painting.apply, arguments)


def test_graph_convolution_by_hand():
    convolution = GraphConvolution(1)
    for layer, weight in ((convolution.receiver, 0.0), (convolution.sender, 1.0), (convolution.output, 1.0)):
        layer.weight.data.fill_(weight)
        layer.bias.data.zero_()
    result = convolution(torch.tensor([[1.0], [2.0], [5.0], [7.0]]), torch.tensor([[0, 1], [1, 2]]))
    assert result.flatten().tolist() == [1 + 2, 2 + (1 + 5) / 2, 5 + 2, 7]


def test_links_are_pooled_by_pair_and_ring():
    edges, totals = pool_links(np.array([[[0, 0, 1, 2]]]), np.full((1, 1, 4, LINKS), 0.25, np.float32), 2)
    found = {tuple(edge): total[:, :2].tolist() for edge, total in zip(edges.tolist(), totals, strict=True)}
    assert found == {(0, 1): [[1, 0], [0.25, 0]], (1, 2): [[1, 0], [0.25, 0]], (0, 2): [[0, 1], [0, 0.25]]}


def test_a_pixel_follows_its_link_and_then_its_colour():
    rgb, links = np.zeros((2, 2, 4, 3), np.uint8), np.full((2, 1, 2, LINKS), 0.9, np.float32)
    rgb[:, :, 1:], links[1, 0, 1] = 200, 0.1
    owners = cells_to_pixels(np.array([[[0, 1]], [[2, 3]]]), links, rgb)
    assert owners.tolist() == [[[0, 1, 1, 1]] * 2, [[2, 2, 3, 3]] * 2]


def test_enlarged_edges_follow_the_source():
    y, x = np.indices((160, 160))
    disc = np.hypot(y - 80, x - 77) < 50
    source = np.repeat(200 * disc[..., None], 3, -1).astype(np.uint8)
    working, labels = source[4::8, 4::8].copy(), disc[4::8, 4::8].astype(np.int32)
    blocky = np.count_nonzero(labels.repeat(8, 0).repeat(8, 1) != disc)
    assert np.count_nonzero(to_source_size(labels, working, source) != disc) < blocky / 10
