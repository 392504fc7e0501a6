"""One level of a scene graph: a flat table with a row for each node, across all frames."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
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
    edges: Indices  # [E, 2], rows of this level whose segments touch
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
        tables, owners = [], self.frame[self.edges[:, 0]]
        for frame in range(self.frame[-1] + 1):
            rows, edges = (slice(*np.searchsorted(frames, [frame, frame + 1])) for frames in (self.frame, owners))
            columns: dict[str, Any] = {name: values[rows] for name, values in self.columns().items()}
            parent = columns["parent"] - max(columns["parent"].min(), 0)  # every parent has a child
            moved = {"frame": columns["frame"] - frame, "parent": parent, "edges": self.edges[edges] - rows.start}
            tables.append(replace(self, **columns | moved))
        return tables

    @classmethod
    def concatenate(cls, levels: list[Self]) -> Self:
        """One table from those of single frames."""
        columns: dict[str, list[Any]] = {field.name: [] for field in fields(cls) if field.name != "name"}
        rows = parent_rows = 0
        for frame, level in enumerate(levels):
            parent = np.where(level.parent == NO_PARENT, NO_PARENT, level.parent + parent_rows)
            moved = vars(level) | {"frame": level.frame + frame, "parent": parent, "edges": level.edges + rows}
            for name, column in columns.items():
                column.append(moved[name])
            rows, parent_rows = rows + len(level), int(parent.max()) + 1  # every parent has a child
        joined: dict[str, Any] = {
            name: None if column[0] is None else np.concatenate(column) for name, column in columns.items()
        }
        return cls(levels[0].name, **joined)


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
        table.take(pixels[frame], out=found[frame])
    return found
