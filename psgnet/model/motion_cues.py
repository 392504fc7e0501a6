"""Motion at inference: what is seen to move together shifts the network's odds, which are from appearance alone."""

from dataclasses import replace

import numpy as np
import torch

from psgnet.jit import compiled
from psgnet.model.grid import LINK_OFFSETS, STRIDE, Floats, Grid, Indices
from psgnet.motion.movers import Movers

JOIN, PART, STAND_OUT = 1.5, 1.0, 2.0  # logits


def heed_motion(grid: Grid, movers: list[Movers | None]) -> Grid:
    """Strengthen the links within a mover, weaken those that leave it, and count it against being backdrop."""
    if not any(movers):
        return grid
    links, backdrop = np.zeros(grid.link_logits.shape, np.float32), np.zeros(grid.shape, np.float32)
    for frame, found in enumerate(movers):
        if found:
            _shift_links(links[frame], found.ids - found.still)
            backdrop[frame] = -STAND_OUT * (found.ids[::STRIDE, ::STRIDE] > 0)
    return replace(
        grid,
        link_logits=grid.link_logits + torch.from_numpy(links).to(grid.link_logits),
        backdrop=grid.backdrop + torch.from_numpy(backdrop).to(grid.backdrop),
    )


@compiled
def _shift_links(shifts: Floats, labels: Indices) -> None:
    """Fill `shifts` [h, w, 24] from `labels` [H, W], which are -1 where still and 0 where unknown."""
    for row, column, link in np.ndindex(shifts.shape):
        y, x = STRIDE * row + LINK_OFFSETS[link, 0], STRIDE * column + LINK_OFFSETS[link, 1]
        if 0 <= y < labels.shape[0] and 0 <= x < labels.shape[1]:
            near, far = labels[STRIDE * row, STRIDE * column], labels[y, x]
            if near and far and max(near, far) > 0:
                shifts[row, column, link] = JOIN if near == far else -PART
