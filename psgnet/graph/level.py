"""One level of a scene graph: a flat table with a row for each node, across all frames."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

NO_PARENT = -1
MAX_ID = 65535  # of a track: what a PNG holds
PAINTED = ("rgb", "delta", "log_depth", "normals")


@dataclass(frozen=True, eq=False, repr=False)
class Level:
    """N nodes, in order of frame. Positions are (down, across), from -1 to 1 between the frame's edges."""

    name: str
    frame: Indices  # [N]
    parent: Indices  # [N], a row of the next level; NO_PARENT at the top
    edges: Indices  # [E, 2], rows of this level whose segments touch, in order of frame
    area: Floats  # [N], share of the frame
    centroid: Floats  # [N, 2]
    spread: Floats  # [N, 2], standard deviation of position
    velocity: Floats  # [N, 2], change of position since the frame before; 0 if there is none
    features: Floats  # [N, A], learned
    # Quadratics [N, channels, 6], as `texture.paint` takes them. The first term is the value at the centroid.
    rgb: Floats  # 0 to 1
    delta: Floats  # RGB less that of the frame before
    log_depth: Floats | None  # log metres; None if the model was trained without depth
    normals: Floats | None  # x right, y up, z toward the camera; None if it was trained without them

    def __len__(self) -> int:
        return len(self.frame)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r}, {len(self)} nodes, {len(self.edges)} edges)"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Level):
            return NotImplemented
        ours, theirs = self.columns(), other.columns()
        alike = self.name == other.name and ours.keys() == theirs.keys()
        return alike and all(np.array_equal(values, theirs[name]) for name, values in ours.items())

    def columns(self) -> dict[str, NDArray[Any]]:
        """The arrays that this level has, by name."""
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}

    def rows(self) -> dict[str, NDArray[Any]]:
        """Those `columns` that have a row for each node."""
        return {name: values for name, values in self.columns().items() if name != "edges"}

    def with_columns(self, **columns: Any) -> Self:
        return replace(self, **columns)

    def copy(self) -> Self:
        return self.with_columns(**{name: values.copy() for name, values in self.columns().items()})

    def split(self) -> list[Self]:
        """The tables of single frames: the reverse of `concatenate`."""
        numbers = np.arange(self.frame[-1] + 2)
        rows, edges = (np.searchsorted(frames, numbers) for frames in (self.frame, self.frame[self.edges[:, 0]]))
        first_parents = np.minimum.reduceat(self.parent, rows[:-1]).clip(0)  # every parent has a child
        columns = self.rows() | {"frame": 0 * self.frame, "parent": self.parent - first_parents[self.frame]}
        ends = self.edges - rows[:-1].repeat(np.diff(edges))[:, None]
        return [
            self.with_columns(
                edges=ends[slice(*own_edges)], **{name: values[start:stop] for name, values in columns.items()}
            )
            for (start, stop), own_edges in zip(pairwise(rows.tolist()), pairwise(edges.tolist()), strict=True)
        ]

    @classmethod
    def concatenate(cls, levels: list[Self]) -> Self:
        """One table from those of single frames."""
        joined = {name: np.concatenate([getattr(level, name) for level in levels]) for name in levels[0].columns()}
        counts = np.array([(len(level), len(level.edges), level.parent.max() + 1) for level in levels])
        first_rows, _, first_parents = (counts.cumsum(0) - counts).T  # every parent has a child
        joined["frame"] = np.arange(len(levels)).repeat(counts[:, 0])
        joined["parent"] += first_parents[joined["frame"]]
        joined["edges"] += first_rows.repeat(counts[:, 1])[:, None]
        return levels[0].with_columns(**joined)


@dataclass(frozen=True, eq=False, repr=False)
class ObjectLevel(Level):
    """The top level. Each floor or wall is a node here too, flagged as background."""

    background: NDArray[np.bool_]  # [N]
    track: Indices  # [N], the node's id in masks, which holds from frame to frame; 0 for background
    confidence: Floats  # [N], from 0 to 1, that the background flag is right
    shape: Floats  # [N, 8, 4], as `shape.claims` takes it


def ancestors(levels: Sequence[Level], lower: int, upper: int) -> NDArray[np.int32]:
    """For each row of one level, its row in the same or a higher one. Both are indices into `levels`."""
    rows = np.arange(len(levels[lower]))
    for level in levels[lower:upper]:
        rows = level.parent[rows]
    return rows.astype(np.int32)


def look_up(table: NDArray[np.int32], pixels: NDArray[np.int32]) -> NDArray[np.int32]:
    """`table[pixels]`, a frame at a time. NumPy would first widen all of a clip's pixels to 64 bits."""
    found = np.empty(pixels.shape, np.int32)
    for frame in np.ndindex(pixels.shape[:-2]):
        table.take(pixels[frame], out=found[frame], mode="wrap")  # the default mode would work on a copy
    return found
