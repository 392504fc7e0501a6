"""Inference on one frame, with the frame before it if there is one."""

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
from psgnet.motion.flow import Match, match
from psgnet.motion.movers import find_movers


@dataclass(frozen=True)
class Parse:
    """A graph whose objects have no ids yet, and what the tracker needs to give them, at the working size."""

    graph: SceneGraph
    owners: NDArray[np.int32]  # [H, W], each pixel's object
    back: Match | None  # with the frame before; None for a still, or after a cut


@torch.inference_mode()
def parse_frame(network: Network, frame: Frame, previous: Frame | None) -> Parse:
    """From RGB alone. The frame passes through the network by itself, so no result depends on a batch."""
    working = resize_rgb(frame.rgb, working_shape(frame.rgb.shape, network.config.image_size))
    back = match(working, resize_rgb(previous.rgb, working.shape)) if previous else None
    # A network that has only seen stills would be thrown by a frame difference.
    before = back.other if back and "delta" in network.taught else working
    grid = network(network.encode(working[None], before[None]))[0]
    if back and back.pace and network.config.needs_teacher:
        grid = heed_motion(grid, find_movers([back]))
    stages = network.group(grid)
    levels = [
        Level(name=level.name, parent=above.nodes.parents, **_columns(network, stage, back))
        for level, stage, above in zip(network.config.levels, stages, stages[1:], strict=False)
    ]
    levels.append(_objects(network, stages[-1], back))
    pixels = cells_to_pixels(stages[0].nodes.labels, grid.links, working)
    graph = SceneGraph(tuple(levels), to_source_size(pixels, working, frame.rgb))
    return Parse(graph, SceneGraph(graph.levels, pixels).owners(), back)


def _velocity(labels: NDArray[np.int64], back: Match | None) -> NDArray[np.float32]:
    """[N, 2], the mean over each segment of `labels` [h, w]."""
    if back is None:
        return np.zeros((labels.max() + 1, 2), np.float32)
    cells = -2 * back.flow[::STRIDE, ::STRIDE].reshape(-1, 2) / back.flow.shape[:2]
    sums = np.stack([np.bincount(labels.ravel(), axis) for axis in cells.T], axis=1)
    return (sums / np.bincount(labels.ravel())[:, None]).astype(np.float32)


def _columns(network: Network, stage: Stage, back: Match | None) -> dict[str, Any]:
    nodes = stage.nodes
    painted = {name: to_numpy(stage.texture[:, channels]).copy() for name, channels in CHANNELS.items()}
    painted["depth"][..., 0] += float(network.log_depth_origin)
    return {
        "frame": np.zeros(len(nodes.area), np.int64),
        "edges": nodes.edges,
        "area": to_numpy(nodes.area),
        "centroid": to_numpy(nodes.centroid).copy(),  # a view would keep all of the statistics alive
        "spread": to_numpy(nodes.spread),
        "velocity": _velocity(nodes.labels, back),
        "features": to_numpy(nodes.attributes),
        "rgb": painted["rgb"],
        "delta": painted["delta"],
        "log_depth": painted["depth"] if "depth" in network.taught else None,
        "normals": painted["normals"] if "normals" in network.taught else None,
    }


def _objects(network: Network, stage: Stage, back: Match | None) -> ObjectLevel:
    backdrop = to_numpy(stage.nodes.backdrop)
    confidence = np.maximum(backdrop, 1 - backdrop) if "backdrop" in network.taught else np.full_like(backdrop, 0.5)
    return ObjectLevel(
        name=network.config.levels[-1].name,
        parent=np.full(len(backdrop), NO_PARENT),
        background=network.flag_background(stage.nodes).cpu().numpy(),
        track=np.zeros(len(backdrop), np.int64),
        confidence=confidence,
        shape=to_numpy(network.shape(stage.nodes)),
        **_columns(network, stage, back),
    )
