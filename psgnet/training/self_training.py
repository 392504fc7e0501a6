"""Self-training: motion says nothing about things at rest, so the network's confident segments fill that gap."""

import numpy as np
import torch
from numpy.typing import NDArray

from psgnet.model.grid import to_numpy
from psgnet.model.network import Network
from psgnet.model.registration import cells_to_pixels
from psgnet.teachers.lesson import BACKDROP, STILL, UNSURE
from psgnet.threads import ordered_map
from psgnet.training.batches import Batches

Labels = NDArray[np.int16]

SURE_THING, SURE_BACKDROP = 0.3, 0.8  # chances of backdrop
MAX_CLAIMED = 0.3  # of a segment: if the teacher's movers hold more, the rest is their fringe and no new thing
DRAWS_PER_FRAME = 3  # a round labels no more than one frame for this many that training has drawn
MAX_PIXELS = 2**27  # in all of a round's frames


def relabel(network: Network, batches: Batches, step: int) -> int:
    """One round: give `batches` new lessons for frames that only motion taught, and say how many."""
    most = min(step * batches.config.batch_size // DRAWS_PER_FRAME, MAX_PIXELS // network.config.image_size**2)
    chosen = np.random.default_rng([batches.seed, step]).permutation(batches.motion_frames)[:most].tolist()

    def label(frame: int) -> tuple[int, Labels]:
        record = batches.record(frame)
        return frame, complete(record["objects"], *_segments(network, record["rgb"]))

    batches.lessons.clear()
    batches.lessons.update(ordered_map(label, chosen))
    return len(batches.lessons)


def complete(
    taught: Labels, owners: NDArray[np.int64], backdrop: NDArray[np.float32], doubt: NDArray[np.bool_]
) -> Labels:
    """Add a frame's segments to the teacher's labels [H, W], whose movers stay as they are.

    `owners` [H, W] are the segments, `backdrop` [N] their chances of being backdrop, and `doubt` [H, W] marks
    pixels that may be things whatever their segment is.
    """
    areas = np.bincount(owners.ravel(), minlength=len(backdrop))
    claimed = np.bincount(owners[taught > 0], minlength=len(backdrop))
    new = (backdrop < SURE_THING) & (claimed <= MAX_CLAIMED * areas)
    labels = np.where(new, taught.max() + np.cumsum(new), np.where(backdrop > 0.5, BACKDROP, UNSURE))[owners]
    labels[(labels == BACKDROP) & (doubt | (taught != STILL))] = UNSURE
    return np.where(taught > 0, taught, labels).astype(np.int16)


@torch.inference_mode()
def _segments(
    network: Network, rgb: NDArray[np.uint8]
) -> tuple[NDArray[np.int64], NDArray[np.float32], NDArray[np.bool_]]:
    grid = network(network.encode(rgb[None], rgb[None]))[0]
    objects = network.group(grid)[-1].nodes
    cells = cells_to_pixels(np.arange(objects.labels.size).reshape(grid.shape), grid.links, np.array(rgb))
    doubt = to_numpy(grid.backdrop.sigmoid()) < SURE_BACKDROP
    return objects.labels.ravel()[cells], to_numpy(objects.backdrop), doubt.ravel()[cells]
