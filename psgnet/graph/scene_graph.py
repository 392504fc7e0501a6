"""`SceneGraph`: levels of nodes, each a merging of the one below, registered to the source's pixels."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from psgnet.data.resize import resize_nearest
from psgnet.errors import InputError, suggest
from psgnet.graph import editing, tables, views
from psgnet.graph.layers import Layer
from psgnet.graph.level import MAX_ID, Level, ObjectLevel, ancestors, look_up
from psgnet.graph.rendering import Rendering, render_shapes, render_textures

Labels = NDArray[np.int32]


@dataclass(frozen=True, eq=False, repr=False)
class SceneGraph:
    """The graph of one image or of a run of frames.

    A level is given by name ("parts"), or by number: 1 is the finest, and -1 the top.
    """

    levels: tuple[Level, ...]  # finest first; the last is an ObjectLevel
    pixels: Labels  # [H, W] or [T, H, W], each pixel's row in the finest level
    layers: tuple[tuple[Layer, ...], ...] = ()  # for each frame, the cut-outs that edits have made; or none at all

    @property
    def objects(self) -> ObjectLevel:
        return cast(ObjectLevel, self.levels[-1])

    def level(self, level: int | str) -> Level:
        return self.levels[self._index(level)]

    def owners(self, level: int | str = -1) -> Labels:
        """Each pixel's row in a level's table. Unlike in `masks`, each floor and wall stays apart."""
        return look_up(ancestors(self.levels, 0, self._index(level)), self.pixels)

    def ids(self, level: int | str = -1) -> Labels:
        """Each row's id in `masks`: an object's track, or a finer node's number in its frame. Background is 0."""
        index = self._index(level)
        if index == len(self.levels) - 1:
            return self.objects.track.astype(np.int32)
        frame = self.levels[index].frame
        within_frame = np.arange(len(frame)) - np.searchsorted(frame, frame)
        background = self.objects.background[ancestors(self.levels, index, -1)]
        return np.where(background, 0, within_frame + 1).astype(np.int32)

    def masks(self, level: int | str = -1) -> Labels:
        """Integer ids at the source's size, [H, W] or [T, H, W]. Background is 0 at every level."""
        return look_up(self.ids(level)[ancestors(self.levels, 0, self._index(level))], self.pixels)

    def render(self, level: int | str = 1) -> Rendering:
        """RGB, depth, normals and motion delta, painted from one level's nodes."""
        return render_textures(self.level(level), self.owners(level))

    def silhouettes(self) -> Labels:
        """Ids as in `masks`, but drawn from the objects' shape attributes, without the pixel registration."""
        return self.objects.track.astype(np.int32)[render_shapes(self.objects, self.pixels.shape)]

    def nodes(self, level: int | str = -1) -> NDArray[np.void]:
        """A level as a structured array whose columns are named with their units. `pandas.DataFrame` takes it."""
        return tables.node_table(self, self._index(level) + 1)

    def poses(self, level: int | str = -1) -> tables.Poses:
        """Each node's place, size and depth, relative to its parent's."""
        level_and_parents = *self.levels, None
        return tables.poses(self.level(level), level_and_parents[self._index(level) + 1])

    def to_networkx(self) -> Any:
        """A `DiGraph` of (level, row) with the columns of `nodes`. An edge's `kind` is `child` or `touches`."""
        return tables.to_networkx(self)

    def move(
        self,
        id: int,
        by: ArrayLike | None = None,
        *,
        to: ArrayLike | None = None,
        depth: float | None = None,
        level: int | str = -1,
    ) -> "SceneGraph":
        """Shift a node `by` (down, across) pixels, or put its centre at `to` (y, x). `depth`, in metres, sets its own.

        Like every edit, this takes an id from `masks(level)`, carries along all below that node, and gives a new graph.
        """
        if by is not None and to is not None:
            raise InputError("move a node `by` some pixels or `to` a pixel, not both")
        shift, place = _numbers("by", (0, 0) if by is None else by, 2), None if to is None else _numbers("to", to, 2)
        depth = None if depth is None else _positive("depth", depth)
        return self._edit(id, level, partial(editing.warp, by=shift, to=place, depth=depth))

    def scale(self, id: int, factor: float, *, level: int | str = -1) -> "SceneGraph":
        """Enlarge or shrink a node about its centre."""
        return self._edit(id, level, partial(editing.warp, by=np.zeros(2), factor=_positive("factor", factor)))

    def recolor(self, id: int, rgb: ArrayLike, *, level: int | str = -1) -> "SceneGraph":
        """Make a node's colour `rgb`, from 0 to 255. Its shading and markings stay."""
        return self._edit(id, level, partial(editing.recolor, rgb=_numbers("rgb", rgb, 3) / 255))

    def delete(self, id: int, *, level: int | str = -1) -> "SceneGraph":
        """Take a node out, and show what is behind it."""
        return self._edit(id, level, editing.delete)

    def insert(
        self, source: "SceneGraph", id: int, *, to: ArrayLike | None = None, level: int | str = -1
    ) -> "SceneGraph":
        """Copy a node of the single frame `source` into each frame, as an object with an id above all others."""
        (frame, *more), track = source.frames(), int(self.objects.track.max()) + 1
        if more:
            raise InputError("the source has several frames; choose one with source.frames()[n]")
        if track > MAX_ID:
            raise InputError(f"this graph has no id left above {MAX_ID}")
        node = frame._index(level), int(frame._rows(id, level)[0])
        graph = self._rejoined([editing.insert(own, frame, node, track) for own in self.frames()])
        return graph if to is None else graph.move(track, to=to)

    def resized(self, shape: tuple[int, int]) -> Self:
        """A single frame's graph, registered to (height, width) pixels. What edits have hidden is lost."""
        return replace(self, pixels=resize_nearest(self.pixels, shape), layers=())

    def with_tracks(self, track: NDArray[np.int64]) -> Self:
        """The same graph with other ids [N] for its objects."""
        return replace(self, levels=(*self.levels[:-1], replace(self.objects, track=track)))

    def all_objects(self) -> Self:
        """A single frame's graph with no background: each floor and wall has an id of its own, after the things'."""
        objects = self.objects
        track = np.where(objects.background, objects.track.max() + np.cumsum(objects.background), objects.track)
        return type(self)((*self.levels[:-1], replace(objects, track=track, background=track == 0)), self.pixels)

    def frames(self) -> list[Self]:
        """The graph of each frame: the reverse of `stack`."""
        starts = np.searchsorted(self.levels[0].frame, np.arange(self.levels[0].frame[-1] + 1)).tolist()
        by_frame = zip(*(level.split() for level in self.levels), strict=True)
        pixels = self.pixels.reshape(-1, *self.pixels.shape[-2:])
        layers = [(own,) if own else () for own in self.layers or [()] * len(starts)]
        return [
            type(self)(levels, rows - start, own)
            for levels, rows, start, own in zip(by_frame, pixels, starts, layers, strict=True)
        ]

    @classmethod
    def stack(cls, graphs: list[Self]) -> Self:
        """The graph of a run of frames, from those of single frames of one size."""
        by_level = zip(*(graph.levels for graph in graphs), strict=True)
        levels = tuple(type(tables[0]).concatenate(list(tables)) for tables in by_level)
        pixels = np.stack([graph.pixels for graph in graphs])
        pixels += np.searchsorted(levels[0].frame, np.arange(len(graphs))).astype(np.int32)[:, None, None]
        layers = tuple(graph.layers[0] if graph.layers else () for graph in graphs)
        return cls(levels, pixels, layers if any(layers) else ())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SceneGraph):
            return NotImplemented
        return self.levels == other.levels and np.array_equal(self.pixels, other.pixels)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(level)} {level.name}" for level in self.levels)
        return f"SceneGraph({'x'.join(map(str, self.pixels.shape))}: {counts})"

    def _repr_png_(self) -> bytes:
        return views.notebook_picture(self)

    def _edit(
        self, id: int, level: int | str, edit: Callable[["SceneGraph", editing.Node], "SceneGraph"]
    ) -> "SceneGraph":
        """In each frame that has the node."""
        index, frames = self._index(level), self.frames()
        if len(frames) > 1 and index < len(self.levels) - 1:
            raise InputError("only objects keep their ids through a clip; edit finer nodes in graph.frames()[n]")
        frame_of = self.levels[index].frame
        for row in self._rows(id, level):
            frame = frame_of[row]
            frames[frame] = edit(frames[frame], (index, int(row - np.searchsorted(frame_of, frame))))
        return self._rejoined(frames)

    def _rejoined(self, frames: list["SceneGraph"]) -> "SceneGraph":
        return SceneGraph.stack(frames) if self.pixels.ndim == 3 else frames[0]

    def _rows(self, id: int, level: int | str) -> NDArray[np.int64]:
        if id == 0:
            raise InputError("id 0 is the background, which is not one node")
        if not len(rows := np.flatnonzero(self.ids(level) == id)):
            raise InputError(f"none of the {self.level(level).name} has the id {id}")
        return rows

    def _index(self, level: int | str) -> int:
        names = [table.name for table in self.levels]
        if isinstance(level, str):
            if level not in names:
                raise InputError(f"no level is called '{level}'; {suggest(level, names)}")
            return names.index(level)
        if not 1 <= abs(level) <= len(names):
            raise InputError(f"there is no level {level}: they run from 1 ({names[0]}) to {len(names)} ({names[-1]})")
        return level - 1 if level > 0 else len(names) + level


def _numbers(name: str, values: ArrayLike, count: int) -> NDArray[np.float64]:
    numbers = np.asarray(values)
    if numbers.shape != (count,) or numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise InputError(f"`{name}` must be {count} numbers, not {values!r}")
    return numbers.astype(np.float64)


def _positive(name: str, value: float) -> float:
    if not 0 < value < np.inf:
        raise InputError(f"`{name}` must be above 0, not {value}")
    return value
