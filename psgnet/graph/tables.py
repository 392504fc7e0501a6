"""A graph in the forms that other libraries take: poses, a table of nodes, and a NetworkX graph."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from psgnet.graph.level import Floats, Level, ancestors

if TYPE_CHECKING:
    from psgnet.graph.scene_graph import SceneGraph


@dataclass(frozen=True)
class Poses:
    """Each node relative to its parent, so that an edit of a node changes its own pose and none below it.

    An object's parent is the frame, which has its centre at 0, a spread of 1 and a depth of 1 m.
    """

    offset: Floats  # [N, 2], (down, across) from the parent's centroid, in the parent's spreads
    size: Floats  # [N, 2], spread over the parent's
    depth: Floats  # [N], depth over the parent's; NaN if there is none


def poses(level: Level, above: Level | None) -> Poses:
    if above is None:
        return Poses(level.centroid, level.spread, _depth(level))
    centroid, spread, depth = (column[level.parent] for column in (above.centroid, above.spread, _depth(above)))
    return Poses((level.centroid - centroid) / spread, level.spread / spread, _depth(level) / depth)


def node_table(graph: "SceneGraph", number: int) -> NDArray[np.void]:
    """Of the level with this number, from 1."""
    level, size = graph.level(number), np.array(graph.pixels.shape[-2:])
    objects, pose = ancestors(graph.levels, number - 1, -1), graph.poses(number)
    normals = np.full((len(level), 3), np.nan) if level.normals is None else level.normals[..., 0]
    columns: dict[str, NDArray[Any]] = {
        "frame": level.frame,
        "id": graph.ids(number),
        "object_id": graph.objects.track[objects],
        "parent_row": level.parent,
        "background": graph.objects.background[objects],
        "area_px": level.area * size.prod(),
        "y_px x_px": (level.centroid + 1) / 2 * size - 0.5,
        "spread_y_px spread_x_px": level.spread / 2 * size,
        "velocity_y_px_per_frame velocity_x_px_per_frame": level.velocity / 2 * size,
        "depth_m": _depth(level),
        "red green blue": 255 * level.rgb[..., 0],
        "normal_x normal_y normal_z": normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-6),
        "pose_y pose_x": pose.offset,
        "pose_height pose_width": pose.size,
        "pose_depth": pose.depth,
    }
    flat = {
        name: values
        for names, group in columns.items()
        for name, values in zip(names.split(), group.reshape(len(level), -1).T, strict=True)
    }
    return np.asarray(
        np.rec.fromarrays(list(flat.values()), dtype=[(name, values.dtype) for name, values in flat.items()])
    )


def to_networkx(graph: "SceneGraph") -> Any:
    import networkx  # takes a tenth of a second

    network = networkx.DiGraph()
    for number, level in enumerate(graph.levels, 1):
        table = node_table(graph, number)
        for row, values in enumerate(table.tolist()):
            columns = dict(zip(table.dtype.names or (), values, strict=True))
            network.add_node((level.name, row), level=level.name, **columns)
        both_ways = np.r_[level.edges, level.edges[:, ::-1]].tolist()
        network.add_edges_from((((level.name, a), (level.name, b)) for a, b in both_ways), kind="touches")
    for level, above in zip(graph.levels, graph.levels[1:], strict=False):
        links = (((above.name, parent), (level.name, row)) for row, parent in enumerate(level.parent.tolist()))
        network.add_edges_from(links, kind="child")
    return network


def _depth(level: Level) -> Floats:
    return np.full(len(level), np.nan, np.float32) if level.log_depth is None else np.exp(level.log_depth[:, 0, 0])
