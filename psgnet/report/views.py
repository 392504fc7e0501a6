"""The pictures that show one frame's graph."""

from psgnet.graph.scene_graph import SceneGraph
from psgnet.report.pictures import COLOURS, Picture, depth_picture, normals_picture, overlay


def level_picture(graph: SceneGraph, level: int | str) -> Picture:
    """Each node in a flat colour, with the background's nodes dimmed. An object's colour follows its id."""
    masks = graph.masks(level)
    ids = masks + (masks == 0) * (graph.owners(level) + len(COLOURS) // 2)
    return COLOURS.take(ids, axis=0, mode="wrap") >> (2 * (masks == 0)[..., None]).astype("uint8")


def graph_pictures(graph: SceneGraph, rgb: Picture) -> dict[str, Picture]:
    """By heading: the input, each level, and what the finest level renders."""
    pictures = {"input": rgb} | {level.name: level_picture(graph, level.name) for level in graph.levels[:-1]}
    rendering = graph.render()
    pictures |= {graph.objects.name: overlay(rgb, graph.masks()), "rendered RGB": rendering.rgb}
    if rendering.depth is not None:
        pictures["rendered depth"] = depth_picture(rendering.depth)
    if rendering.normals is not None:
        pictures["rendered normals"] = normals_picture(rendering.normals)
    return pictures
