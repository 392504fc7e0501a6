import numpy as np
import torch

from psgnet.graph.shape import claims, plain_shape
from psgnet.graph.texture import paint, pixel_positions


def test_pixel_centres():
    assert pixel_positions(1, 4).tolist() == [[[0, -0.75], [0, -0.25], [0, 0.25], [0, 0.75]]]


def test_a_quadratic_by_hand():
    texture = np.float32([[[9, 0, 0, 0, 0, 0]], [[1, 2, 3, 4, 5, 6]]])
    centroid, spread = np.float32([[0, 0], [0.5, 0]]), np.float32([[1, 1], [0.25, 0.5]])
    painted = paint(texture, centroid, spread, np.int32([1, 0]), np.float32([[1, -0.5], [1, 1]]))
    assert painted.tolist() == [[1 + 2 * 2 - 3 + 4 * 4 - 5 * 2 + 6], [9]]  # u = 2, v = -1


def test_a_parabola_bounds_a_shape():
    shape = torch.tensor([[[0.0, 1, -1, 0]] * 8])  # u < 1 - v^2
    positions = torch.tensor([[0.9, 0], [1.1, 0], [-0.1, 1], [0.1, 1]])
    logits = claims(shape, torch.zeros(1, 2), torch.ones(1, 2), torch.zeros(1), torch.tensor([False]), positions)
    assert (logits[0] > np.log(0.5)).tolist() == [True, False, True, False]


def test_the_nearer_of_two_shapes_shows_where_they_overlap():
    centroid, spread = torch.tensor([[0, -0.2], [0, 0.2]]), torch.full((2, 2), 0.2)
    positions = torch.tensor([[0, -0.5], [0, 0], [0, 0.5]])
    for log_depth, expected in (([0.0, 0.3], [0, 0, 1]), ([0.3, 0.0], [0, 1, 1])):
        logits = claims(
            plain_shape().expand(2, 8, 4), centroid, spread, torch.tensor(log_depth), torch.zeros(2), positions
        )
        assert logits.argmax(0).tolist() == expected
