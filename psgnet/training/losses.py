"""Every loss of one training step, under the names of `LossWeights`."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from psgnet.config import LossWeights
from psgnet.graph.shape import claims
from psgnet.graph.texture import CHANNELS, pixel_positions
from psgnet.model.decoding import Painting
from psgnet.model.grid import STRIDE, Grid
from psgnet.model.network import Network, Stage
from psgnet.model.registration import cells_to_pixels
from psgnet.model.vectorization import Nodes
from psgnet.team import Team
from psgnet.training.batches import Batch
from psgnet.training.motion_losses import common_motion_losses
from psgnet.training.targets import Target, geometry_target, pair_targets

SHAPE_PIXELS = 256  # of a frame's rendered pixels
COLOUR_WEIGHT = 10.0
GEOMETRY = slice(CHANNELS["depth"].start, CHANNELS["normals"].stop)


class Term(NamedTuple):
    """A mean that is not yet divided, so that processes can pool theirs. A loss is the sum of its parts' means."""

    loss: str
    part: str
    total: Tensor
    divisor: float


class Objective(nn.Module):
    """The network with its losses, as one module for DistributedDataParallel to wrap."""

    def __init__(self, network: Network, weights: LossWeights, team: Team) -> None:
        super().__init__()
        self.network, self.weights, self.team = network, weights.model_dump(), team

    def forward(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The weighted sum, and each loss. Their means over a team are those of the team's whole batch."""
        terms = list(_terms(self.network, batch))
        divisors: defaultdict[tuple[str, str], float] = defaultdict(float)
        for told in self.team.gather([(term.loss, term.part, term.divisor) for term in terms]):
            for loss, part, divisor in told:
                divisors[loss, part] += divisor
        losses: dict[str, Tensor] = {}
        for loss, part, total, _ in terms:
            losses[loss] = losses.get(loss, 0) + total * (self.team.size / max(divisors[loss, part], 1))
        weighted = torch.stack([self.weights[name] * loss for name, loss in losses.items()]).sum()
        return weighted, {name: loss.detach() for name, loss in losses.items()}


def _terms(network: Network, batch: Batch) -> Iterator[Term]:
    dense = batch.dense
    images = network.encode(dense.rgb, dense.previous)
    grid = network(images)
    yield from _geometry_terms("pixel_geometry", network, grid.texture, dense.geometry)
    if network.config.needs_teacher:
        yield _taught("links", "", grid.link_logits, dense.links)
        yield _taught("backdrop", "", grid.backdrop, dense.backdrop)
    if len(batch.pixels):
        grid = grid[: len(batch.pixels)]
        stages = network.group(grid)
        yield from _affinity_terms(network, stages, batch)
        yield from _rendering_terms(network, grid, stages, images, batch)
        if network.config.needs_motion:
            yield from (Term("motion", "", loss, 1) for loss in common_motion_losses(network, stages, batch.samples))


def _taught(loss: str, part: str, logits: Tensor, target: Target) -> Term:
    values, weights = target.on(logits.device)
    return Term(loss, part, binary_cross_entropy_with_logits(logits, values, weights, reduction="sum"), *target.counts)


def _geometry_terms(loss: str, network: Network, texture: Tensor, target: Target) -> Iterator[Term]:
    """Absolute error of painted channels [..., 10] against log depth and normals [..., 4], where those are known."""
    values, known = target.on(texture.device)
    origin = nn.functional.pad(network.log_depth_origin[None], (0, 3))
    errors = ((texture[..., GEOMETRY] + origin - values).abs() * known).flatten(0, -2).sum(0)
    yield Term(loss, "depth", errors[0], target.counts[0])
    yield Term(loss, "normals", errors[1:].sum(), target.counts[1])


def _affinity_terms(network: Network, stages: list[Stage], batch: Batch) -> Iterator[Term]:
    frames, terms = len(batch.pixels), []
    for level, below, stage in zip(network.config.levels[1:], stages, stages[1:], strict=False):
        affinities = stage.affinities
        if affinities.loss is not None:
            terms.append(Term("affinity", level.name, affinities.loss * frames, frames))
        elif level.affinity == "learned" and affinities.logits is not None:
            labels = getattr(batch.samples, level.target)[:frames, ::STRIDE, ::STRIDE]
            target = pair_targets(below.nodes.labels, affinities, labels)
            terms.append(_taught("affinity", level.name, affinities.logits, target))
    taught_levels = sum(level.affinity != "static" for level in network.config.levels[1:])
    return (term._replace(total=term.total / taught_levels) for term in terms)


def _rendering_terms(network: Network, grid: Grid, stages: list[Stage], images: Tensor, batch: Batch) -> Iterator[Term]:
    (frames, drawn), (height, width) = batch.pixels.shape, images.shape[1:3]
    where = np.arange(frames).repeat(drawn), *np.divmod(batch.pixels.ravel(), width)
    owners = cells_to_pixels(stages[0].nodes.labels, grid.links, batch.samples.rgb[:frames])[where]
    positions, colours = pixel_positions(height, width)[where[1:]], images[where]  # RGB and delta
    geometry = geometry_target(batch.samples.geometry[where])
    for level, stage in enumerate(stages):
        owners = stage.nodes.parents[owners].astype(np.int32) if level else owners
        painted = Painting.apply(stage.texture, stage.nodes, owners, positions)
        errors = (painted[:, : colours.shape[1]] - colours) ** 2
        yield Term("texture", "colour", COLOUR_WEIGHT * errors.sum(), len(errors))
        yield from _geometry_terms("texture", network, painted, geometry)
    few = (each.reshape(frames, drawn, -1)[:, :SHAPE_PIXELS] for each in (owners, positions))
    yield from _shape_terms(network, stages[-1].nodes, *(torch.from_numpy(each).to(images.device) for each in few))


def _shape_terms(network: Network, nodes: Nodes, owners: Tensor, positions: Tensor) -> Iterator[Term]:
    """Whether each frame's `positions` [G, P, 2] are claimed by their `owners` [G, P, 1]."""
    shape, log_depth = network.shape(nodes), nodes.ramp[:, GEOMETRY.start, 0].detach()
    background = torch.from_numpy(network.flag_background(nodes)).to(shape.device)
    for rows, shown, places in zip(nodes.frame_slices, owners, positions, strict=True):
        logits = claims(
            shape[rows], nodes.centroid[rows], nodes.spread[rows], log_depth[rows], background[rows], places
        )
        errors = cross_entropy(logits.T, shown[:, 0].long() - rows.start, reduction="none")
        # No convex shape fits a scattered segment, so far misses count for little.
        yield Term("shape", "", errors.log1p().sum(), len(errors))
