"""What every kind of affinity gives to the clustering."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True)
class Affinities:
    edges: NDArray[np.int64]  # [E, 2]
    strength: NDArray[np.float32]  # [E], from 0 to 1
    weight: NDArray[np.float32]  # [E], how much evidence stands behind each, for averaging
    mutual: bool = True  # if not, an edge says only that its first node follows its second
    logits: Tensor | None = None  # [E], or [N, N] for P4, where a teacher can correct them
    loss: Tensor | None = None  # where the affinity teaches itself
