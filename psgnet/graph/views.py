"""The pictures that show one frame's graph."""

from io import BytesIO
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from psgnet.data.resize import shape_within
from psgnet.graph.level import ancestors
from psgnet.graph.pictures import COLOURS, Picture, overlay, pass_pictures

if TYPE_CHECKING:
    from psgnet.graph.scene_graph import SceneGraph

NOTEBOOK_SIDE, NOTEBOOK_FRAMES = 240, 4


def node_colours(graph: "SceneGraph", number: int) -> NDArray[np.uint8]:
    """[N, 3] for the level with this number. Each node is a shade of the colour of its object's id."""
    objects = ancestors(graph.levels, number - 1, -1)
    background, mix = graph.objects.background[objects, None], (np.arange(len(objects))[:, None] * 0.381966) % 1
    colours = COLOURS.take(graph.objects.track[objects], axis=0, mode="wrap")
    shades = colours if number == len(graph.levels) else colours * (0.45 + 0.55 * mix)
    return np.where(background, 30 + 70 * mix, shades).astype(np.uint8)


def level_pictures(graph: "SceneGraph") -> dict[str, Picture]:
    return {level.name: node_colours(graph, n)[graph.owners(n)] for n, level in enumerate(graph.levels, 1)}


def graph_pictures(graph: "SceneGraph", rgb: Picture) -> dict[str, Picture]:
    """By heading: the input, each level, and what the finest level renders."""
    rendering = graph.render()
    rendered = pass_pictures(rendering.rgb, rendering.depth, rendering.normals)
    levels = level_pictures(graph) | {graph.objects.name: overlay(rgb, graph.masks())}
    return {"input": rgb} | levels | {f"rendered {name}": picture for name, picture in rendered.items()}


def notebook_picture(graph: "SceneGraph") -> bytes:
    """A PNG with a row for each of a few frames: the rendered RGB, and then each level."""
    frames, rows = graph.frames(), []
    for index in np.unique(np.linspace(0, len(frames) - 1, NOTEBOOK_FRAMES).round().astype(int)):
        frame = frames[index].resized(shape_within(frames[index].pixels.shape, NOTEBOOK_SIDE))
        rows.append(np.hstack([frame.render().rgb, *level_pictures(frame).values()]))
    Image.fromarray(np.vstack(rows)).save(file := BytesIO(), "PNG")
    return file.getvalue()
