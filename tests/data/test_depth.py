import numpy as np
import pytest

from psgnet.data.camera import Camera
from psgnet.data.depth import denoise, normals_from_depth, relative_noise


def test_unprojection_by_hand():
    points = Camera(90).unproject(np.full((2, 2), 4, np.float32))  # the focal length is 1 pixel
    np.testing.assert_allclose(points[0, 1], [2, 2, -4], rtol=1e-6)


def test_normals_match_the_ray_caster(scene):
    frame, _ = scene(0, (128, 160))
    cosine = (normals_from_depth(frame.depth, Camera()) * frame.normals).sum(-1)
    assert np.mean(cosine > np.cos(np.radians(6))) > 0.97


def test_noise_is_measured_and_removed(scene):
    frame, _ = scene(1, (240, 320))
    noisy = frame.depth * np.random.default_rng(0).normal(1, 0.002, frame.depth.shape).astype(np.float32)
    noise = relative_noise(noisy)
    assert noise == pytest.approx(0.002, rel=0.2)
    assert np.std(denoise(noisy, Camera(), noise) / frame.depth) < 0.001
