"""Self-training: motion says nothing about things at rest, so the network's confident segments fill that gap."""

from copy import deepcopy

import numpy as np
import torch
from numpy.typing import NDArray

from psgnet.model.grid import to_numpy
from psgnet.model.network import Network
from psgnet.model.registration import cells_to_pixels
from psgnet.teachers.lesson import STILL
from psgnet.threads import ordered_map
from psgnet.training.batches import Batches
from psgnet.training.checkpoint import State

Labels = NDArray[np.int16]

SURE_THING = 0.2  # chance of backdrop. At 0.3, shadows and rugs are taken up, and each round adds more
MIN_STILL = 0.4  # of a segment: any less is a mover's fringe, and no new thing
MIN_AREA = 0.004  # of the frame
DRAWS_PER_FRAME = 3  # a round labels no more than one frame for this many that training has drawn
MAX_PIXELS = 2**27  # in all of a round's frames


def relabel(network: Network, state: State, batches: Batches, step: int) -> int:
    """One round, by the network as it is in `state`. Give `batches` new lessons for frames that only motion taught."""
    labeller, team = deepcopy(network), batches.team
    labeller.load_state_dict(state)
    labeller, largest = labeller.frozen(), np.max(network.config.image_size) ** 2
    most = min(step * batches.frames_a_step // DRAWS_PER_FRAME, MAX_PIXELS // largest)
    chosen = np.random.default_rng([batches.seed, step]).permutation(batches.motion_frames)[:most].tolist()

    def label(frame: int) -> tuple[int, Labels]:
        record = batches.record(frame)
        return frame, complete(record["objects"], *_segments(labeller, record["rgb"][None].copy()))

    batches.lessons.clear()
    for lessons in team.gather(dict(ordered_map(label, chosen[team.rank :: team.size]))):
        batches.lessons.update(lessons)
    return len(batches.lessons)


def complete(taught: Labels, owners: NDArray[np.int64], backdrop: NDArray[np.float32]) -> Labels:
    """Add segments `owners` [H, W], with chances `backdrop` [N], to the teacher's labels, whose movers stay."""
    areas, still = (
        np.bincount(pixels, minlength=len(backdrop)) for pixels in (owners.ravel(), owners[taught == STILL])
    )
    new = (backdrop < SURE_THING) & (still > np.maximum(MIN_STILL * areas, MIN_AREA * owners.size))
    return np.where(new[owners] & (taught <= 0), taught.max() + np.cumsum(new)[owners], taught).astype(np.int16)


@torch.inference_mode()
def _segments(network: Network, rgb: NDArray[np.uint8]) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
    grid = network(network.encode(*[torch.from_numpy(rgb)] * 2))
    objects = network.group(grid)[-1].nodes
    return cells_to_pixels(objects.labels, grid.links, rgb)[0].astype(np.int64), to_numpy(objects.backdrop)
