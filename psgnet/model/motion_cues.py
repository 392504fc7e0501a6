"""Motion at inference: what is seen to move together shifts the network's odds, which are from appearance alone."""

from dataclasses import replace

import numpy as np
import torch

from psgnet.model.grid import LINK_OFFSETS, STRIDE, Grid
from psgnet.motion.movers import Movers

JOIN, PART, STAND_OUT = 1.5, 1.0, 2.0  # logits


def heed_motion(grid: Grid, movers: Movers) -> Grid:
    """Strengthen the links within a mover, weaken those that leave it, and count it against being backdrop."""
    height, width = movers.ids.shape
    reach = np.abs(LINK_OFFSETS).max()
    labels = np.pad(movers.ids - movers.still, reach)  # -1 where still, 0 where unknown
    here, *ends = (
        labels[y : y + height : STRIDE, x : x + width : STRIDE] for y, x in reach + np.r_[[(0, 0)], LINK_OFFSETS]
    )
    near, far = here[..., None], np.stack(ends, axis=-1)
    telling = (near != 0) & (far != 0) & ((near > 0) | (far > 0))
    links = telling * np.where(near == far, np.float32(JOIN), np.float32(-PART))
    return replace(
        grid,
        link_logits=grid.link_logits + torch.from_numpy(links).to(grid.link_logits),
        backdrop=grid.backdrop - STAND_OUT * torch.from_numpy(here > 0).to(grid.backdrop),
    )
