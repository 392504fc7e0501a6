import numpy as np
import pytest

from psgnet.data.camera import Camera
from psgnet.synth import shapes
from psgnet.synth.raster import rasterise
from psgnet.synth.shading import look_up
from psgnet.synth.studio import Studio
from psgnet.synth.views import Lamp, Lighting, View


def cast(points, faces, rays):
    """Depth and face by solving for each ray's crossing with each triangle."""
    depth = np.full((len(faces), *rays.shape[:2]), np.inf)
    for face, (a, b, c) in enumerate(points[faces]):
        system = np.stack(np.broadcast_arrays(rays, a - b, a - c), axis=-1)
        distance, u, v = np.moveaxis(np.linalg.solve(system, a), -1, 0)
        depth[face] = np.where((distance > 0) & (u >= 0) & (v >= 0) & (u + v <= 1), distance, np.inf)
    return depth.min(0), np.where(np.isfinite(depth.min(0)), depth.argmin(0), -1)


@pytest.mark.parametrize("seed", range(5))
def test_triangles_land_where_rays_meet_them_even_from_behind_the_eye(seed):
    points, faces = np.random.default_rng(seed).normal((0, 0, -1), 1, (24, 3)), np.arange(24).reshape(8, 3)
    depth, face = cast(points, faces, Camera(70).unproject(np.ones((21, 30), np.float32)))
    nearness, seen = rasterise(points, faces, Camera(70).focal_length(21), 21, 30)
    assert (seen == face).all()
    np.testing.assert_allclose(nearness, 1 / depth, rtol=1e-4)


def test_no_pixel_falls_between_triangles_that_share_an_edge():
    wall = shapes.sheet().scaled(10).moved((0, 0, -2))  # its diagonal runs through pixel centres
    nearness, _ = rasterise(wall.vertices, wall.faces, 20.0, 33, 33)
    np.testing.assert_allclose(nearness, 0.5, rtol=1e-6)


def test_textures_blend_and_wrap_round():
    texels = np.array([(9, 9, 9), (0, 0, 0), (100, 40, 20)], np.uint8)  # a plain texture, then one 1 x 2
    uv = np.array([[(0.25, 0.3), (0.5, 0.3), (-0.25, 7.0), (1.0, 0.0), (0.7, 0.2)]], np.float32)
    colours = look_up(texels, np.array([(0, 1, 1), (1, 1, 2)]), np.array([[1, 1, 1, 1, 0]]), uv)
    np.testing.assert_allclose(colours[0, :, 0], [0, 50, 100, 50, 9], atol=1e-4)


def test_a_slab_over_a_floor_has_its_depth_and_casts_its_shadow():
    """Seen from 4 m above. The slab is 1 m square and 1 m up, and the sun is 45 degrees above -y."""
    sun = Lamp(View.toward(np.zeros(3), 100, 0, np.pi / 4), Camera(3), np.full(3, 0.5), softness=0.5)
    lighting = Lighting([sun], ambient=np.full(3, 0.25), headlight=0, occlusion=0, gamma=1)
    studio = Studio([shapes.sheet().scaled(20)], [[shapes.sheet()]], np.zeros(2), lighting)
    poses = np.array([(0.0, 0, 1)]), np.eye(3)[None]
    frame, ids = studio.photograph("", poses, View.toward(np.zeros(3), 4, 0, np.pi / 2), Camera(90), (96, 96))

    assert ids[40:56, 40:56].all()
    assert ids.sum() == 16 * 16  # a focal length of 48 pixels, at 3 m
    np.testing.assert_allclose(frame.depth, np.where(ids, 3, 4), rtol=1e-5)
    np.testing.assert_allclose(frame.normals, np.broadcast_to((0, 0, 1), (96, 96, 3)), atol=1e-5)
    shaded, lit = frame.rgb[35, 48, 0], frame.rgb[60, 48, 0]  # the floor at y = 1 and at y = -1
    assert shaded / lit == pytest.approx(0.25 / (0.25 + 0.5 * np.sqrt(0.5)), abs=0.01)
