"""The paper's figure for one training frame: levels down, passes across, under what they learn from."""

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Frame
from psgnet.graph.pictures import Picture, overlay, pass_pictures
from psgnet.graph.scene_graph import SceneGraph
from psgnet.graph.views import level_pictures
from psgnet.report.contact_sheet import contact_sheet


def pass_rows(graph: SceneGraph, frame: Frame, previous: Picture | None) -> dict[str, dict[str, Picture]]:
    """The frame's own passes as `input`, and then those that each level renders."""
    delta = None if previous is None else (frame.rgb.astype(np.float32) - previous) / np.float32(255)
    rows = {"input": pass_pictures(frame.rgb, frame.depth, frame.normals, delta)}
    renderings = {level.name: graph.render(level.name) for level in graph.levels}
    scale = renderings[graph.levels[0].name].depth  # not the input's: one picture cannot tell how large things are
    for name, each in renderings.items():
        rows[name] = pass_pictures(each.rgb, each.depth, each.normals, None if delta is None else each.delta, scale)
    return rows


def panel(graph: SceneGraph, frame: Frame, previous: Picture | None, taught: NDArray[np.int16]) -> Picture:
    """`taught` [H, W] is the teacher's objects. They head the column of segments."""
    segments = {"input": overlay(frame.rgb, taught)} | level_pictures(graph)
    rows = {name: {"segments": segments[name]} | row for name, row in pass_rows(graph, frame, previous).items()}
    return contact_sheet({"the teacher's labels, and the input": rows.pop("input")} | rows)
