"""Inference on a few frames of one size, each with the frame before it if there is one."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from psgnet.data.clip import Frame
from psgnet.data.resize import resize_rgb, working_shape
from psgnet.graph.level import NO_PARENT, Level, ObjectLevel
from psgnet.graph.scene_graph import SceneGraph
from psgnet.graph.texture import CHANNELS
from psgnet.model.grid import STRIDE, to_numpy
from psgnet.model.motion_cues import heed_motion
from psgnet.model.network import Network, Stage
from psgnet.model.registration import cells_to_pixels, to_source_size
from psgnet.model.vectorization import Nodes
from psgnet.motion.flow import Match, match
from psgnet.motion.movers import find_movers


@dataclass(frozen=True)
class Parse:
    """A graph whose objects have no ids yet, and what the tracker needs to give them."""

    graph: SceneGraph
    working: SceneGraph  # the same, registered to the working image
    back: Match | None  # with the frame before; None for a still, or after a cut


@torch.inference_mode()
def parse_frames(network: Network, frames: list[tuple[Frame, Frame | None]]) -> list[Parse]:
    """From RGB alone. Each of the `frames` comes with the one before it, and has no bearing on the others."""
    shape = working_shape(frames[0][0].rgb.shape, network.config.image_size)
    working = np.stack([resize_rgb(frame.rgb, shape) for frame, _ in frames])
    backs = [
        match(rgb, resize_rgb(previous.rgb, shape)) if previous else None
        for rgb, (_, previous) in zip(working, frames, strict=True)
    ]
    before = working
    if "delta" in network.taught:  # a network that has only seen stills would be thrown by a frame difference
        before = np.stack([back.other if back else rgb for rgb, back in zip(working, backs, strict=True)])
    grid = network(network.encode(torch.from_numpy(working), torch.from_numpy(before)))
    if network.config.needs_teacher:
        grid = heed_motion(grid, [find_movers([back]) if back and back.pace else None for back in backs])
    stages = network.group(grid)
    levels = [
        Level(name=level.name, parent=above.nodes.parents, **_columns(network, stage, backs))
        for level, stage, above in zip(network.config.levels, stages, stages[1:], strict=False)
    ]
    levels.append(_objects(network, stages[-1], backs))
    graphs = SceneGraph(tuple(levels), cells_to_pixels(stages[0].nodes.labels, grid.links, working)).frames()
    return [
        Parse(SceneGraph(graph.levels, to_source_size(graph.pixels, rgb, frame.rgb)), graph, back)
        for graph, rgb, (frame, _), back in zip(graphs, working, frames, backs, strict=True)
    ]


def _velocity(nodes: Nodes, backs: list[Match | None]) -> NDArray[np.float32]:
    """[N, 2], the mean over each segment."""
    velocity = np.zeros((len(nodes.area), 2), np.float32)
    for rows, labels, back in zip(nodes.frame_slices, nodes.labels, backs, strict=True):
        if back:
            cells, owners = back.flow[::STRIDE, ::STRIDE].reshape(-1, 2), labels.ravel() - rows.start
            sums = np.stack([np.bincount(owners, axis) for axis in cells.T], axis=1)
            velocity[rows] = -2 * sums / np.bincount(owners)[:, None] / back.flow.shape[:2]
    return velocity


def _columns(network: Network, stage: Stage, backs: list[Match | None]) -> dict[str, Any]:
    nodes = stage.nodes
    texture = to_numpy(stage.texture)
    painted = {name: texture[:, channels].copy() for name, channels in CHANNELS.items()}
    painted["depth"][..., 0] += float(network.log_depth_origin)
    return {
        "frame": np.arange(len(nodes.counts)).repeat(nodes.counts),
        "edges": nodes.edges,
        "area": nodes.area,
        "centroid": to_numpy(nodes.centroid).copy(),  # a view would keep all of the statistics alive
        "spread": to_numpy(nodes.spread),
        "velocity": _velocity(nodes, backs),
        "features": to_numpy(nodes.attributes),
        "rgb": painted["rgb"],
        "delta": painted["delta"],
        "log_depth": painted["depth"] if "depth" in network.taught else None,
        "normals": painted["normals"] if "normals" in network.taught else None,
    }


def _objects(network: Network, stage: Stage, backs: list[Match | None]) -> ObjectLevel:
    backdrop = to_numpy(stage.nodes.backdrop)
    confidence = np.maximum(backdrop, 1 - backdrop) if "backdrop" in network.taught else np.full_like(backdrop, 0.5)
    return ObjectLevel(
        name=network.config.levels[-1].name,
        parent=np.full(len(backdrop), NO_PARENT),
        background=network.flag_background(stage.nodes),
        track=np.zeros(len(backdrop), np.int64),
        confidence=confidence,
        shape=to_numpy(network.shape(stage.nodes)),
        **_columns(network, stage, backs),
    )
