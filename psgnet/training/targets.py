"""A teacher's labels, restated as what the network predicts. Weight 0 is where the teacher abstains."""

import cv2
import numpy as np
from numpy.typing import NDArray

from psgnet.jit import compiled
from psgnet.model.grid import LINK_OFFSETS, STRIDE
from psgnet.teachers.lesson import STILL, UNSURE

Floats = NDArray[np.float32]
Labels = NDArray[np.int16]

BACKDROP_WEIGHT = 0.5
STILL_WEIGHT = 0.07  # low enough that a thing need move only now and then to be learned as a thing
BESIDE_WEIGHT, BESIDE_REACH = 0.4, 0.06  # for what is still within this share of the frame's side from a thing
TYPICAL_AREA = 0.03  # share of the frame at which a thing's pixels weigh 1
MAX_WEIGHT = 3.0


def pixel_weights(objects: Labels) -> Floats:
    """[H, W]. Small things count for more a pixel, since scores are means over objects."""
    ids = objects.clip(0)
    weights = np.sqrt(TYPICAL_AREA * ids.size / np.bincount(ids.ravel()).clip(1)).clip(1, MAX_WEIGHT).astype(np.float32)
    weights[0] = BACKDROP_WEIGHT
    weights = weights[ids] * (objects != UNSURE)
    if (still := objects == STILL).any():  # what stays put beside a mover is firm evidence of where that ends
        window = np.ones((2 * round(BESIDE_REACH * np.sqrt(ids.size)) + 1,) * 2, np.uint8)
        weights[still] = np.where(cv2.dilate((ids > 0).view(np.uint8), window)[still], BESIDE_WEIGHT, STILL_WEIGHT)
    return weights


@compiled
def link_targets(objects: Labels, weights: Floats) -> tuple[Floats, Floats]:
    """For labels and weights [B, H, W]: whether each link stays on one object, and its weight, [B, h, w, 24] each."""
    frames, height, width = objects.shape
    same = np.zeros((frames, height // STRIDE, width // STRIDE, len(LINK_OFFSETS)), np.float32)
    weight = np.zeros_like(same)
    for frame, row, link in np.ndindex(frames, same.shape[1], len(LINK_OFFSETS)):
        y, (dy, dx) = STRIDE * row, LINK_OFFSETS[link]
        if not 0 <= y + dy < height:
            continue
        here, there = objects[frame, y], objects[frame, y + dy]
        for column in range(max(0, -(dx // STRIDE)), min(same.shape[2], (width - 1 - dx) // STRIDE + 1)):
            x = STRIDE * column
            known = (here[x] != UNSURE) & (there[x + dx] != UNSURE)
            same[frame, row, column, link] = here[x] == there[x + dx]
            weight[frame, row, column, link] = known * max(weights[frame, y, x], weights[frame, y + dy, x + dx])
    return same, weight


def pair_targets(nodes: NDArray[np.int64], edges: NDArray[np.int64], labels: Labels) -> tuple[Floats, Floats]:
    """Whether each edge's two nodes have the same commonest label, and how far the teacher knows: [E] each.

    `nodes` and `labels` are both [h, w].
    """
    lowest = int(labels.min())
    span = int(labels.max()) - lowest + 1
    counts = np.bincount((nodes * span + labels - lowest).ravel(), minlength=(nodes.max() + 1) * span)
    a, b = (counts.reshape(-1, span).argmax(1) + lowest)[edges.T]
    known = (a != UNSURE) & (b != UNSURE)
    return (a == b).astype(np.float32), np.where((a == STILL) & (b == STILL), STILL_WEIGHT, known).astype(np.float32)
