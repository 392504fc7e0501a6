"""`SceneGraph`: levels of nodes, each a merging of the one below, registered to the source's pixels."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from numpy.typing import NDArray

from psgnet.errors import InputError, suggest
from psgnet.graph.level import Level, ObjectLevel
from psgnet.graph.rendering import Rendering, render_shapes, render_textures

Labels = NDArray[np.int32]


@dataclass(frozen=True, eq=False, repr=False)
class SceneGraph:
    """The graph of one image or of a run of frames.

    A level is given by name ("parts"), or by number: 1 is the finest, and -1 the top.
    """

    levels: tuple[Level, ...]  # finest first; the last is an ObjectLevel
    pixels: Labels  # [H, W] or [T, H, W], each pixel's row in the finest level

    @property
    def objects(self) -> ObjectLevel:
        return cast(ObjectLevel, self.levels[-1])

    def level(self, level: int | str) -> Level:
        return self.levels[self._index(level)]

    def owners(self, level: int | str = -1) -> Labels:
        """Each pixel's row in a level's table. Unlike in `masks`, each floor and wall stays apart."""
        return self._ancestors(0, self._index(level))[self.pixels]

    def masks(self, level: int | str = -1) -> Labels:
        """Integer ids at the source's size, [H, W] or [T, H, W]. Background is 0 at every level."""
        index, top = self._index(level), len(self.levels) - 1
        ids = self.objects.track
        if index < top:
            frame = self.levels[index].frame
            within_frame = np.arange(len(frame)) - np.searchsorted(frame, frame)
            ids = np.where(self.objects.background[self._ancestors(index, top)], 0, within_frame + 1)
        return ids.astype(np.int32)[self._ancestors(0, index)].take(self.pixels)

    def render(self, level: int | str = 1) -> Rendering:
        """RGB, depth, normals and motion delta, painted from one level's nodes."""
        return render_textures(self.level(level), self.owners(level))

    def silhouettes(self) -> Labels:
        """Ids as in `masks`, but drawn from the objects' shape attributes, without the pixel registration."""
        return self.objects.track.astype(np.int32)[render_shapes(self.objects, self.pixels.shape)]

    def with_tracks(self, track: NDArray[np.int64]) -> Self:
        """The same graph with other ids [N] for its objects."""
        return replace(self, levels=(*self.levels[:-1], replace(self.objects, track=track)))

    def all_objects(self) -> Self:
        """A single frame's graph with no background: each floor and wall has an id of its own, after the things'."""
        objects = self.objects
        track = np.where(objects.background, objects.track.max() + np.cumsum(objects.background), objects.track)
        return replace(self, levels=(*self.levels[:-1], replace(objects, track=track, background=track == 0)))

    def frames(self) -> list[Self]:
        """The graph of each frame: the reverse of `stack`."""
        starts = np.searchsorted(self.levels[0].frame, np.arange(self.levels[0].frame[-1] + 1)).tolist()
        by_frame = zip(*(level.split() for level in self.levels), strict=True)
        pixels = self.pixels.reshape(-1, *self.pixels.shape[-2:])
        return [type(self)(levels, rows - start) for levels, rows, start in zip(by_frame, pixels, starts, strict=True)]

    @classmethod
    def stack(cls, graphs: list[Self]) -> Self:
        """The graph of a run of frames, from those of single frames of one size."""
        by_level = zip(*(graph.levels for graph in graphs), strict=True)
        levels = tuple(type(tables[0]).concatenate(list(tables)) for tables in by_level)
        pixels = np.stack([graph.pixels for graph in graphs])
        pixels += np.searchsorted(levels[0].frame, np.arange(len(graphs))).astype(np.int32)[:, None, None]
        return cls(levels, pixels)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, SceneGraph):
            return NotImplemented
        return self.levels == other.levels and np.array_equal(self.pixels, other.pixels)

    def __repr__(self) -> str:
        counts = ", ".join(f"{len(level)} {level.name}" for level in self.levels)
        return f"SceneGraph({'x'.join(map(str, self.pixels.shape))}: {counts})"

    def _ancestors(self, lower: int, upper: int) -> Labels:
        """For each row of one level, its row in a higher one."""
        rows = np.arange(len(self.levels[lower]))
        for level in self.levels[lower:upper]:
            rows = level.parent[rows]
        return rows.astype(np.int32)

    def _index(self, level: int | str) -> int:
        names = [table.name for table in self.levels]
        if isinstance(level, str):
            if level not in names:
                raise InputError(f"no level is called '{level}'; {suggest(level, names)}")
            return names.index(level)
        if not 1 <= abs(level) <= len(names):
            raise InputError(f"there is no level {level}: they run from 1 ({names[0]}) to {len(names)} ({names[-1]})")
        return level - 1 if level > 0 else len(names) + level
