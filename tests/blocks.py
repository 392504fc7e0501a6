"""A small scene graph, built by hand."""

import numpy as np

import psgnet
from psgnet.graph.level import Level, ObjectLevel
from psgnet.graph.shape import plain_shape

RED, GREEN, BLUE = (255, 0, 0), (0, 255, 0), (0, 0, 255)
HEIGHT, WIDTH = 40, 60


def build(depths=True):
    """A grey wall over a floor that brightens to the right. Object 1, at 2 m, is red and green; 2, at 3 m, is blue."""
    pixels = np.zeros((HEIGHT, WIDTH), np.int32)
    pixels[20:], pixels[14:26, 10:14], pixels[14:26, 14:18], pixels[24:34, 40:50] = 1, 2, 3, 4
    parent, colours = np.array([0, 1, 2, 2, 3]), np.array([(128,) * 3, (0,) * 3, RED, GREEN, BLUE]) / 255
    positions = 2 * (np.indices(pixels.shape).transpose(1, 2, 0) + 0.5) / pixels.shape - 1

    def columns(labels, rgb, depth):
        regions, count = [positions[labels == row] for row in range(len(rgb))], len(rgb)
        centroid, spread = (np.float32([measure(region, 0) for region in regions]) for measure in (np.mean, np.std))
        texture = np.zeros((count, 4, 6), np.float32)
        texture[:, :3, 0], texture[:, 3, 0] = rgb, np.log(depth)
        texture[1, :3, 0], texture[1, :3, 2] = 0.5 + 0.3 * centroid[1, 1], 0.3 * spread[1, 1]
        return {
            "frame": np.zeros(count, np.int64),
            "edges": np.zeros((0, 2), np.int64),
            "area": np.float32([len(region) / pixels.size for region in regions]),
            "centroid": centroid,
            "spread": spread,
            "velocity": 0 * centroid,
            "features": 0 * centroid,
            "rgb": texture[:, :3],
            "delta": 0 * texture[:, :3],
            "log_depth": texture[:, 3:] if depths else None,
            "normals": None,
        }

    parts = Level("parts", parent=parent, **columns(pixels, colours, [5, 4, 2, 2, 3]))
    objects = ObjectLevel(
        "objects",
        parent=np.full(4, -1),
        background=np.array([True, True, False, False]),
        track=np.array([0, 0, 1, 2]),
        confidence=np.ones(4, np.float32),
        shape=np.tile(plain_shape().numpy(), (4, 1, 1)),
        **columns(parent[pixels], [*colours[:2], (0.5, 0.5, 0), colours[4]], [5, 4, 2, 3]),
    )
    return psgnet.SceneGraph((parts, objects), pixels)
