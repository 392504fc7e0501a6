"""An edited frame as cut-outs laid over a backdrop. They keep what edits hide, so that a later edit can show it again.

Positions here are in pixels, (down, across), from the frame's top left corner.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Labels = NDArray[np.int32]
Point = NDArray[np.float64]  # [2]

NOTHING = -1


@dataclass(frozen=True, eq=False)
class Layer:
    rows: Labels  # [h, w], rows of the frame's finest level; NOTHING where the layer is clear
    origin: Point  # where its top left corner lies
    zoom: float = 1.0

    def renumbered(self, numbers: NDArray[np.integer]) -> Self:
        """With each row r as `numbers[r]`, which may be NOTHING."""
        return replace(self, rows=np.append(numbers, NOTHING).astype(np.int32)[self.rows])

    def warped(self, pivot: Point, factor: float, shift: Point) -> Self:
        return replace(self, origin=pivot + factor * (self.origin - pivot) + shift, zoom=self.zoom * factor)

    def places(self) -> NDArray[np.float64]:
        """The centres [P, 2] of its own pixels."""
        return self.origin + self.zoom * (np.argwhere(self.rows != NOTHING) + 0.5)


def select(layers: tuple[Layer, ...], chosen: NDArray[np.bool_]) -> tuple[Layer, ...]:
    """What is left of the layers with only the `chosen` rows."""
    numbers = np.where(chosen, np.arange(len(chosen)), NOTHING)
    return tuple(kept for layer in layers if ((kept := layer.renumbered(numbers)).rows != NOTHING).any())


def flatten(layers: tuple[Layer, ...], nearness: NDArray[np.int64]) -> Labels:
    """The row that shows at each pixel. The first layer fills the frame; the others' rows rank by `nearness` [N]."""
    backdrop, *cutouts = layers
    pixels, front = backdrop.rows.copy(), np.full(backdrop.rows.shape, -1)
    ranks = np.append(nearness, -1)
    for layer in cutouts:
        sources, window = [], []
        for side, length, start in zip(pixels.shape, layer.rows.shape, layer.origin, strict=True):
            source = np.floor((np.arange(side) + 0.5 - start) / layer.zoom + 1e-9)
            window.append(slice(*np.searchsorted(source, [0, length])))
            sources.append(source[window[-1]].astype(np.int64))
        rows = layer.rows[np.ix_(*sources)]
        nearer = ranks[rows] > front[*window]
        pixels[*window][nearer], front[*window][nearer] = rows[nearer], ranks[rows[nearer]]
    return pixels
