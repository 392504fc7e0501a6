"""One frame of the HTML report, as the JSON that its script reads."""

import base64
import zlib
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from psgnet.data.clip import Frame
from psgnet.data.resize import resize_nearest, resize_rgb, shape_within
from psgnet.graph.pictures import Picture, overlay
from psgnet.graph.scene_graph import SceneGraph
from psgnet.graph.views import node_colours
from psgnet.report.panel import pass_rows

INPUT_SIDE, TILE_SIDE = 512, 192  # pixels, at most
QUALITY = 85


def frame_sheet(
    graph: SceneGraph, frame: Frame, previous: Frame | None, truth: NDArray[np.int32] | None
) -> dict[str, Any]:
    shape, tile = (shape_within(frame.rgb.shape, side) for side in (INPUT_SIDE, TILE_SIDE))
    depth, normals = (None if each is None else resize_nearest(each, tile) for each in (frame.depth, frame.normals))
    small = Frame("", resize_rgb(frame.rgb, tile), depth, normals)
    rows = pass_rows(graph.resized(tile), small, resize_rgb(previous.rgb, tile) if previous else None)
    if truth is not None:
        rows["input"]["true masks"] = overlay(small.rgb, resize_nearest(truth, tile))
    levels = []
    for number, level in enumerate(graph.levels, 1):
        table = graph.nodes(number)
        columns = [table[name] for name in table.dtype.names or ()]
        values = np.stack([*columns, *node_colours(graph, number).T], axis=1, dtype=np.float32)
        levels.append({"name": level.name, "columns": table.dtype.names, "values": _pack(values.astype("<f4"))})
    return {
        "shape": shape,
        "input": _jpeg(resize_rgb(frame.rgb, shape)),
        "pixels": _pack(resize_nearest(graph.pixels, shape).astype("<i4")),
        "levels": levels,
        "passes": [
            [row, {name: _jpeg(picture) for name, picture in pictures.items()}] for row, pictures in rows.items()
        ],
    }


def _pack(array: NDArray[Any]) -> str:
    return base64.b64encode(zlib.compress(array.tobytes())).decode()


def _jpeg(picture: Picture) -> str:
    Image.fromarray(picture).save(file := BytesIO(), "JPEG", quality=QUALITY, optimize=True)
    return base64.b64encode(file.getvalue()).decode()
