"""The paper's way of learning from motion: P3 groups the nodes of two frames, and P4 learns its groups."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from psgnet.model.affinities.static import StaticAffinity
from psgnet.model.grid import STRIDE
from psgnet.model.network import Network, Stage
from psgnet.model.vectorization import Nodes, group_mean
from psgnet.motion.flow import Match, match, pixel_scale
from psgnet.motion.movers import find_movers
from psgnet.training.augment import Sample

MOVING_LOGIT = 2.0  # of a node that wholly moves
P4_WEIGHT = 10.0  # beside the VAEs' loss


def common_motion_losses(network: Network, stages: list[Stage], samples: Sample) -> Iterator[Tensor]:
    """A loss for each P4 level of each frame in `stages`, if something moved since the frame before."""
    previous = torch.from_numpy(samples.previous[: len(stages[0].nodes.counts)])
    with torch.no_grad():
        earlier = network.group(network(network.encode(previous, previous)))
    for frame, (rgb, before) in enumerate(zip(samples.rgb, previous.numpy(), strict=False)):
        back, ahead = match(rgb, before), match(before, rgb)
        if not (back and ahead and back.pace):
            continue
        for level, stage, below, then in zip(network.levels[1:], stages[1:], stages, earlier, strict=False):
            if isinstance(level.affinity, StaticAffinity) and (logits := stage.affinities.logits) is not None:
                counts = below.nodes.counts
                logits = logits.split([count**2 for count in counts])[frame].view(counts[frame], -1)
                looks = [nodes.looks[nodes.frame_slices[frame]] for nodes in (below.nodes, then.nodes)]
                motions = [_node_motion(below.nodes, frame, back, -1), _node_motion(then.nodes, frame, ahead, 1)]
                labels, loss = level.affinity.teacher(looks, motions)
                groups = torch.from_numpy(labels[: len(logits)]).to(logits.device)
                yield loss + P4_WEIGHT * _balanced_loss(logits, (groups[:, None] == groups).to(logits))


def _balanced_loss(logits: Tensor, same: Tensor) -> Tensor:
    """Most pairs are at rest, and so together. If they outweighed the others, P4 would join everything."""
    share = same.mean()
    return binary_cross_entropy_with_logits(logits, same, 2 * torch.where(same > 0, 1 - share, share))


def _node_motion(nodes: Nodes, frame: int, found: Match, direction: int) -> Tensor:
    """[N, 3], as P3 takes it. `direction` is that of the match in time."""
    moving = find_movers([found]).ids > 0
    velocity = direction * found.own_flow * moving[..., None] / pixel_scale(moving.shape)
    cells = np.dstack([velocity, MOVING_LOGIT * (2 * moving - 1)])[::STRIDE, ::STRIDE].reshape(-1, 3)
    labels = torch.from_numpy(nodes.labels[frame].ravel() - nodes.frame_slices[frame].start).to(nodes.spread.device)
    return group_mean(torch.from_numpy(cells).to(nodes.spread), labels, nodes.counts[frame])
