"""Edits of one frame's graph. Each changes the rows of a subtree, and then lets depth settle what shows."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.errors import InputError
from psgnet.graph.backdrop import continue_background
from psgnet.graph.layers import NOTHING, Layer, Point, flatten, select
from psgnet.graph.level import NO_PARENT, PAINTED, Level, ancestors
from psgnet.graph.shape import plain_shape

if TYPE_CHECKING:
    from psgnet.graph.scene_graph import SceneGraph

Node = tuple[int, int]  # the index of a level, and a row in it


def warp(
    graph: "SceneGraph", node: Node, by: Point, to: Point | None = None, factor: float = 1, depth: float | None = None
) -> "SceneGraph":
    """Scale about the node's centre, and then shift it `by` pixels, or `to` a pixel. `depth` is in metres."""
    graph, size = _lifted(graph), np.array(graph.pixels.shape)
    subtree, root, (layers,) = _subtree(graph, node), graph.levels[node[0]], graph.layers
    chosen = subtree[0]
    moving = select(layers, chosen)
    places = [layer.places() for layer in moving] or [(root.centroid[node[1], None] + 1) / 2 * size]
    pivot = np.concatenate(places).mean(0)
    shift = by if to is None else to + 0.5 - pivot
    if depth is not None and root.log_depth is None:
        raise InputError("this graph has no depth to set: its model was trained without any")

    levels, centre = list(graph.levels), 2 * pivot / size - 1
    for index, rows in enumerate(subtree):
        level = levels[index] = levels[index].copy()
        level.centroid[rows] = centre + factor * (level.centroid[rows] - centre) + 2 * shift / size
        level.spread[rows] *= factor
        if depth is not None and level.log_depth is not None and root.log_depth is not None:
            level.log_depth[rows, 0, 0] += np.log(depth) - root.log_depth[node[1], 0, 0]
    moved = (layer.warped(pivot, factor, shift) for layer in moving)
    return _settled(graph, levels, (*select(layers, ~chosen), *moved))


def recolor(graph: "SceneGraph", node: Node, rgb: NDArray[np.float64]) -> "SceneGraph":
    """Add to the subtree's colours whatever makes the node's own `rgb`, which is from 0 to 1."""
    levels, change = list(graph.levels), rgb - graph.levels[node[0]].rgb[node[1], :, 0]
    for index, rows in enumerate(_subtree(graph, node)):
        levels[index] = levels[index].copy()
        levels[index].rgb[rows, :, 0] += change
    return replace(graph, levels=tuple(levels))


def delete(graph: "SceneGraph", node: Node) -> "SceneGraph":
    graph = _lifted(graph)
    return _settled(graph, *_pruned(graph, ~_subtree(graph, node)[0]))


def insert(graph: "SceneGraph", source: "SceneGraph", node: Node, track: int) -> "SceneGraph":
    """Add the subtree of `source` as the object `track`, on the same pixels. It is the last row of the top level."""
    if list(map(_form, graph.levels)) != list(map(_form, source.levels)):
        raise InputError("the two graphs differ in their levels or columns; parse both frames with one model")
    graph, source = _lifted(graph), _cut_out(source)
    guests, cutouts = _pruned(source, _subtree(source, node)[0])
    if node[0] < len(guests) - 1:  # a part becomes an object, so its ancestors shrink to it
        own = {name: getattr(guests[node[0]], name) for name in ("centroid", "spread", "velocity", *PAINTED)}
        guests[node[0] + 1 :] = (level.with_columns(**own) for level in guests[node[0] + 1 :])
        guests[-1] = guests[-1].with_columns(shape=plain_shape().numpy()[None])
    guests[-1] = guests[-1].with_columns(track=np.array([track]))

    levels, ratio = [], np.divide(source.pixels.shape, graph.pixels.shape, dtype=np.float32)
    for host, guest, above in zip(graph.levels, guests, [*map(len, graph.levels[1:]), 0], strict=True):
        resized = {name: getattr(guest, name) * ratio for name in ("spread", "velocity")}
        added = guest.rows() | resized | {"centroid": (guest.centroid + 1) * ratio - 1, "parent": guest.parent + above}
        levels.append(host.with_columns(**{name: np.r_[values, added[name]] for name, values in host.rows().items()}))
    numbers = np.arange(len(graph.levels[0]), len(levels[0]))
    return _settled(graph, levels, (*graph.layers[0], *(layer.renumbered(numbers) for layer in cutouts)))


def _form(level: Level) -> dict[str, tuple[int, ...]]:
    return {name: values.shape[1:] for name, values in level.rows().items()}


def _subtree(graph: "SceneGraph", node: Node) -> list[NDArray[np.bool_]]:
    """For each level up to the node's, which rows are the node or lie under it."""
    return [ancestors(graph.levels, index, node[0]) == node[1] for index in range(node[0] + 1)]


def _cut_out(graph: "SceneGraph") -> "SceneGraph":
    """With a layer for each thing, after one for the background, which has holes."""
    if graph.layers:
        return graph
    things = np.where(graph.objects.background, 0, np.arange(len(graph.objects)) + 1)[graph.owners()]
    layers = [Layer(np.where(things == 0, graph.pixels, NOTHING), np.zeros(2))]
    for thing, box in enumerate(scipy.ndimage.find_objects(things), 1):
        if box:
            origin = np.array([side.start for side in box], float)
            layers.append(Layer(np.where(things[box] == thing, graph.pixels[box], NOTHING), origin))
    return replace(graph, layers=(tuple(layers),))


def _lifted(graph: "SceneGraph") -> "SceneGraph":
    """With its things cut out, and the background continued behind them."""
    if graph.layers:
        return graph
    if not graph.objects.background[graph.owners()].any():
        raise InputError("this frame has no background to show behind its things")
    objects = ancestors(graph.levels, 0, -1)
    surface = np.where(graph.objects.background[objects], objects, -1)
    parts, behind = continue_background(graph.levels[0], graph.pixels, surface)
    backdrop, *cutouts = _cut_out(graph).layers[0]
    return replace(graph, levels=(parts, *graph.levels[1:]), layers=((replace(backdrop, rows=behind), *cutouts),))


def _pruned(graph: "SceneGraph", kept: NDArray[np.bool_]) -> tuple[list[Level], tuple[Layer, ...]]:
    """The `kept` rows of the finest level and their ancestors."""
    layers = tuple(layer.renumbered(np.cumsum(kept) - 1) for layer in select(graph.layers[0], kept))
    levels = []
    for level in graph.levels:
        rows = {name: values[kept] for name, values in level.rows().items()}
        if level.parent[0] != NO_PARENT:
            kept = np.bincount(rows["parent"], minlength=level.parent.max() + 1) > 0
            rows["parent"] = (np.cumsum(kept) - 1)[rows["parent"]]
        levels.append(level.with_columns(**rows))
    return levels, layers


def _settled(graph: "SceneGraph", levels: list[Level], layers: tuple[Layer, ...]) -> "SceneGraph":
    """Register the pixels again, and with them the areas and edges. Nearer objects hide farther ones."""
    objects = ancestors(levels, 0, -1)
    order = np.lexsort((-_remoteness(levels[0]), objects, -_remoteness(levels[-1])[objects]))
    pixels = flatten(layers, np.argsort(order))
    sides = (pixels[1:], pixels[:-1]), (pixels[:, 1:], pixels[:, :-1])
    touching = _distinct(np.concatenate([np.c_[a[a != b], b[a != b]] for a, b in sides]))
    areas = np.bincount(pixels.ravel(), minlength=len(levels[0])) / pixels.size
    for index, level in enumerate(levels):
        rows = ancestors(levels, 0, index).astype(np.int64)
        area = np.bincount(rows, areas).astype(np.float32)
        levels[index] = level.with_columns(area=area, edges=_distinct(rows[touching]))
    return replace(graph, levels=tuple(levels), pixels=pixels, layers=(layers,))


def _distinct(pairs: NDArray[np.integer]) -> NDArray[np.int64]:
    """The pairs [E, 2] of different rows, each once and in order."""
    first, second = pairs[pairs[:, 0] != pairs[:, 1]].astype(np.int64).T
    return np.stack(np.divmod(np.unique(np.minimum(first, second) << 32 | np.maximum(first, second)), 1 << 32), axis=1)


def _remoteness(level: Level) -> NDArray[np.float32]:
    """Depth, or without it how high in the frame a node's foot is."""
    return -level.centroid[:, 0] - 2 * level.spread[:, 0] if level.log_depth is None else level.log_depth[:, 0, 0]
