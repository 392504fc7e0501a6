"""What a teacher says about one frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

UNSURE = 0
STILL = -1  # seen not to move: mostly backdrop, but also every thing at rest
BACKDROP = -2  # the first backdrop surface; the others count down from it


@dataclass(frozen=True)
class Lesson:
    """Two nested labellings of a frame, each [H, W]. The teacher abstains where they hold `UNSURE`.

    Things have positive ids. Each backdrop surface (a floor, a wall) has a negative id of its own.
    """

    surfaces: NDArray[np.int16]
    objects: NDArray[np.int16]
