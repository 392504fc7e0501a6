"""Scene graphs on disk: a zip file of graph.json, and of one safetensors file for each frame."""

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.numpy import load, save

from psgnet.errors import InputError, reading
from psgnet.files import check_output_file, check_version, replacing
from psgnet.graph.layers import Layer
from psgnet.graph.level import PAINTED, Level, ObjectLevel
from psgnet.graph.scene_graph import SceneGraph
from psgnet.graph.texture import TERM_COUNT

FORMAT_VERSION = 1
HEADER, SUFFIX = "graph.json", ".psg"


def save_graph(graph: SceneGraph, path: str | Path, overwrite: bool = False) -> None:
    """Write the file that `load_graph` reads."""
    check_output_file(Path(path), overwrite)
    with writing_graph(Path(path), always_clip=graph.pixels.ndim == 3) as write:
        for index, frame in enumerate(graph.frames()):
            write(f"{index:05d}", frame)


@contextmanager
def writing_graph(path: Path, always_clip: bool = False) -> Iterator[Callable[[str, SceneGraph], None]]:
    """Gives a function to call with each frame's name and graph. A lone frame is an image, unless `always_clip`."""
    header: dict[str, Any] = {"format_version": FORMAT_VERSION, "frames": []}
    with replacing(path) as partial, ZipFile(partial, "w", ZIP_DEFLATED, compresslevel=1) as archive:

        def write(name: str, graph: SceneGraph) -> None:
            arrays = {"pixels": np.ascontiguousarray(graph.pixels)} | {
                f"{index}.{column}": np.ascontiguousarray(values)
                for index, level in enumerate(graph.levels)
                for column, values in level.columns().items()
            }
            for index, layer in enumerate(graph.layers[0] if graph.layers else ()):
                arrays[f"layer.{index}.rows"] = np.ascontiguousarray(layer.rows)
                arrays[f"layer.{index}.place"] = np.r_[layer.origin, layer.zoom]
            archive.writestr(f"{len(header['frames'])}.safetensors", save(arrays))
            header["frames"].append(name)
            header["levels"] = [level.name for level in graph.levels]

        yield write
        archive.writestr(HEADER, json.dumps(header | {"clip": always_clip or len(header["frames"]) > 1}))


def load_graph(path: str | Path, frames: int | slice | None = None) -> SceneGraph:
    """All of a saved graph, or one frame of it by number, or a slice of its frames."""
    path = Path(path)
    faults = BadZipFile, zlib.error, EOFError, SafetensorError, LookupError, TypeError, NotImplementedError
    with reading(path, "a scene graph", *faults), ZipFile(path) as archive:
        header = json.loads(archive.read(HEADER))
        check_version(path, header["format_version"], FORMAT_VERSION)
        count = len(header["frames"])
        if frames is None:
            frames = slice(None) if header["clip"] else 0
        wanted = range(count)[frames if isinstance(frames, slice) else slice(frames, frames + 1 or None)]
        graphs = [_unpack(archive.read(f"{index}.safetensors"), header["levels"]) for index in wanted]
    if not graphs:
        raise InputError(f"{path}: has {count} frames, so {frames} picks none")
    if len({graph.pixels.shape for graph in graphs}) > 1:
        raise InputError(f"{path}: its frames differ in size, so load them one at a time, with frames=N")
    return SceneGraph.stack(graphs) if isinstance(frames, slice) else graphs[0]


def _unpack(data: bytes, names: list[str]) -> SceneGraph:
    arrays: dict[str, Any] = load(data)
    levels = []
    for index, name in enumerate(names):
        kind = ObjectLevel if index == len(names) - 1 else Level
        columns: dict[str, Any] = {field.name: arrays.get(f"{index}.{field.name}") for field in fields(kind)}
        columns["name"] = name
        levels.append(kind(**columns))
    layers: list[Layer] = []
    while (place := arrays.get(f"layer.{len(layers)}.place")) is not None:
        layers.append(Layer(arrays[f"layer.{len(layers)}.rows"], place[:2], float(place[2])))
    _check_tables(levels, arrays["pixels"])
    return SceneGraph(tuple(levels), arrays["pixels"], (tuple(layers),) if layers else ())


def _check_tables(levels: list[Level], pixels: NDArray[np.int32]) -> None:
    """The renderer trusts that every number it is sent to is there."""
    references: list[NDArray[np.integer]] = [pixels, *(level.parent for level in levels)]
    for rows, level in zip(references, levels, strict=False):
        columns = level.rows()
        same_length = all(len(values) == len(level) for values in columns.values())
        six_terms = all(columns[name].shape[2:] == (TERM_COUNT,) for name in columns.keys() & PAINTED)
        two_axes = level.centroid.shape[1:] == level.spread.shape[1:] == (2,)
        if not (same_length and six_terms and two_axes and 0 <= rows.min() <= rows.max() < len(level)):
            raise ValueError(f"its {level.name} lack rows or columns")
