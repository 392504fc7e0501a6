"""Inference: from frames to scene graphs, one frame at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import torch

from psgnet.data.clip import Frame
from psgnet.data.resize import resize_rgb, working_shape
from psgnet.graph.level import NO_PARENT, Level, ObjectLevel
from psgnet.graph.scene_graph import SceneGraph
from psgnet.graph.texture import CHANNELS
from psgnet.model.grid import to_numpy
from psgnet.model.network import Network, Stage
from psgnet.model.registration import cells_to_pixels, to_source_size


def with_previous(frames: Iterable[Frame], stills: bool) -> Iterator[tuple[Frame, Frame | None]]:
    """Each frame with the one before it. A still has none, nor has a frame that follows one of another size."""
    previous = None
    for frame in frames:
        yield frame, previous if previous and previous.rgb.shape == frame.rgb.shape else None
        previous = None if stills else frame


@torch.inference_mode()
def parse_frame(network: Network, frame: Frame, previous: Frame | None) -> SceneGraph:
    """From RGB alone. The frame passes through the network by itself, so no result depends on a batch."""
    working = resize_rgb(frame.rgb, working_shape(frame.rgb.shape, network.config.image_size))
    # A network that has only seen stills would be thrown by a frame difference.
    before = resize_rgb(previous.rgb, working.shape) if previous and "delta" in network.taught else working
    grid = network(network.encode(working[None], before[None]))[0]
    stages = network.group(grid)
    levels = [
        Level(name=level.name, parent=above.nodes.parents, **_columns(network, stage))
        for level, stage, above in zip(network.config.levels, stages, stages[1:], strict=False)
    ]
    pixels = cells_to_pixels(stages[0].nodes.labels, grid.links, working)
    return SceneGraph((*levels, _objects(network, stages[-1])), to_source_size(pixels, working, frame.rgb))


def _columns(network: Network, stage: Stage) -> dict[str, Any]:
    nodes = stage.nodes
    painted = {name: to_numpy(stage.texture[:, channels]).copy() for name, channels in CHANNELS.items()}
    painted["depth"][..., 0] += float(network.log_depth_origin)
    return {
        "frame": np.zeros(len(nodes.area), np.int64),
        "edges": nodes.edges,
        "area": to_numpy(nodes.area),
        "centroid": to_numpy(nodes.centroid).copy(),  # a view would keep all of the statistics alive
        "spread": to_numpy(nodes.spread),
        "features": to_numpy(nodes.attributes),
        "rgb": painted["rgb"],
        "delta": painted["delta"],
        "log_depth": painted["depth"] if "depth" in network.taught else None,
        "normals": painted["normals"] if "normals" in network.taught else None,
    }


def _objects(network: Network, stage: Stage) -> ObjectLevel:
    columns = _columns(network, stage)
    background = network.flag_background(stage.nodes).cpu().numpy()
    things = np.flatnonzero(~background)
    track = np.zeros(len(background), np.int64)
    track[things[np.argsort(-columns["area"][things], kind="stable")]] = np.arange(1, len(things) + 1)
    backdrop = to_numpy(stage.nodes.backdrop)
    confidence = np.maximum(backdrop, 1 - backdrop) if "backdrop" in network.taught else np.full_like(backdrop, 0.5)
    return ObjectLevel(
        name=network.config.levels[-1].name,
        parent=np.full(len(track), NO_PARENT),
        background=background,
        track=track,
        confidence=confidence,
        shape=to_numpy(network.shape(stage.nodes)),
        **columns,
    )
