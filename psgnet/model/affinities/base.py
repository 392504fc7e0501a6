"""What every kind of affinity gives to the clustering."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Affinities:
    edges: NDArray[np.int64]  # [E, 2]
    strength: NDArray[np.float32]  # [E], from 0 to 1
    weight: NDArray[np.float32]  # [E], how much evidence stands behind each, for averaging
    mutual: bool = True  # if not, an edge says only that its first node follows its second
    logits: Tensor | None = None  # [E], or for P4 each frame's [N, N] in a row, where a teacher can correct them
    loss: Tensor | None = None  # where the affinity teaches itself

    @classmethod
    def of_frames(cls, frames: list[Self], rows: list[slice]) -> Self:
        """Join those of single frames, whose nodes have these `rows`."""
        logits = [frame.logits for frame in frames if frame.logits is not None]
        losses = [frame.loss for frame in frames if frame.loss is not None]
        return cls(
            np.concatenate([frame.edges + own.start for frame, own in zip(frames, rows, strict=True)]),
            np.concatenate([frame.strength for frame in frames]),
            np.concatenate([frame.weight for frame in frames]),
            logits=torch.cat(logits) if logits else None,
            loss=torch.stack(losses).mean() if losses else None,
        )
