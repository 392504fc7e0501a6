import numpy as np
import pytest

from psgnet.data.clip import Frame
from psgnet.graph.rendering import Rendering
from psgnet.metrics.pictures import score_rendering


def test_by_hand():
    def rgb(value):
        return np.full((1, 2, 3), value, np.uint8)

    frame = Frame("1", rgb(102), depth=np.array([[2.0, 0]]), normals=np.array([[[0, 0, 1.0], [0, 0, 0]]]))
    rendering = Rendering(rgb(51), np.full((1, 2, 3), 0.3), np.array([[2.5, 9]]), np.array([[[0, 1.0, 0]] * 2]))
    assert score_rendering(rendering, frame, Frame("0", rgb(0))) == pytest.approx(
        {
            "psnr": 20 * np.log10(5),
            "depth_error": 0.25,
            "normal_error_degrees": 90,
            "delta_error": 0.1,
            "delta_error_of_zero": 0.4,
        },
        rel=1e-5,
    )
