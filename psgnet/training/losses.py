"""Every loss of one training step, under the names of `LossWeights`."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from psgnet.config import TrainingConfig
from psgnet.graph.shape import claims
from psgnet.graph.texture import CHANNELS, paint, pixel_positions
from psgnet.model.grid import STRIDE, Grid
from psgnet.model.network import Network, Stage
from psgnet.model.registration import cells_to_pixels
from psgnet.training.augment import Sample
from psgnet.training.motion_losses import common_motion_losses
from psgnet.training.targets import link_targets, pair_targets, pixel_weights

TEXTURE_PIXELS, SHAPE_PIXELS = 1024, 256  # drawn at random from each rendered frame
COLOUR_WEIGHT = 10.0


def compute_losses(network: Network, batch: Sample, config: TrainingConfig, step: int) -> dict[str, Tensor]:
    images = network.encode(batch.rgb, batch.previous)
    readout = network(images)
    geometry = torch.from_numpy(batch.geometry).to(network.device, copy=True)
    geometry[..., 0] -= network.log_depth_origin
    terms: defaultdict[str, list[Tensor]] = defaultdict(list)

    if config.losses.pixel_geometry:
        terms["pixel_geometry"].append(geometry_loss(readout.texture, geometry[:, ::STRIDE, ::STRIDE]))
    if network.config.needs_teacher:
        weights = np.stack([pixel_weights(objects) for objects in batch.objects])
        terms["links"].append(taught_loss(readout.link_logits, *link_targets(batch.objects, weights)))
        backdrop = (batch.objects[:, ::STRIDE, ::STRIDE] < 0).astype(np.float32)
        terms["backdrop"].append(taught_loss(readout.backdrop, backdrop, weights[:, ::STRIDE, ::STRIDE]))

    rate = config.graph_share * len(images)
    for frame in range(math.ceil((step + 1) * rate) - math.ceil(step * rate)):
        grid = readout[frame]
        stages = network.group(grid)
        sample = Sample(*(field[frame] for field in vars(batch).values()))
        terms["affinity"] += _affinity_losses(network, stages, sample)
        if network.config.needs_motion:
            terms["motion"] += common_motion_losses(network, stages, sample)
        for name, loss in _rendering_losses(network, grid, stages, sample.rgb, images[frame], geometry[frame]):
            terms[name].append(loss)
    return {name: torch.stack(values).mean() for name, values in terms.items() if values}


def taught_loss(logits: Tensor, target: NDArray[np.float32], weight: NDArray[np.float32]) -> Tensor:
    """Weighted mean cross-entropy; 0 if nothing has weight."""
    targets, weights = (torch.from_numpy(array).to(logits.device) for array in (target, weight))
    return binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum") / weights.sum().clamp(min=1)


def geometry_loss(texture: Tensor, geometry: Tensor) -> Tensor:
    """Absolute error of painted channels [..., 10] against log depth and normals [..., 4], where those are known."""
    depth, normals = geometry.split([1, 3], dim=-1)
    depth_error = (texture[..., CHANNELS["depth"]] - depth.nan_to_num()).abs()
    normal_error = (texture[..., CHANNELS["normals"]] - normals).abs()
    known_depth, known_normals = depth.isfinite(), (normals != 0).any(-1, keepdim=True)
    return _mean_where(depth_error, known_depth) + _mean_where(normal_error, known_normals) / 3


def _mean_where(errors: Tensor, known: Tensor) -> Tensor:
    return (errors * known).sum() / known.sum().clamp(min=1)


def _affinity_losses(network: Network, stages: list[Stage], sample: Sample) -> Iterator[Tensor]:
    for level, below, stage in zip(network.config.levels[1:], stages, stages[1:], strict=False):
        affinities = stage.affinities
        if affinities.loss is not None:
            yield affinities.loss
        if level.affinity == "learned" and affinities.logits is not None:
            labels = getattr(sample, level.target)[::STRIDE, ::STRIDE]
            same, known = pair_targets(below.nodes.labels, affinities.edges, labels)
            yield taught_loss(affinities.logits, same, known * np.sqrt(affinities.weight))


def _rendering_losses(
    network: Network, grid: Grid, stages: list[Stage], rgb: NDArray[np.uint8], image: Tensor, geometry: Tensor
) -> Iterator[tuple[str, Tensor]]:
    height, width = rgb.shape[:2]
    pixels = torch.randint(height * width, (TEXTURE_PIXELS,))
    owners = cells_to_pixels(stages[0].nodes.labels, grid.links, rgb).ravel()[pixels.numpy()].astype(np.int64)
    positions, image, geometry = (
        field.flatten(0, 1)[pixels] for field in (pixel_positions(height, width, image.device), image, geometry)
    )
    for level, stage in enumerate(stages):
        nodes = stage.nodes
        owners = nodes.parents[owners] if level else owners
        painted = paint(
            stage.texture, nodes.centroid, nodes.spread, torch.from_numpy(owners).to(image.device), positions
        )
        colour_error = ((painted[:, : image.shape[1]] - image) ** 2).sum(1).mean()  # RGB and delta
        yield "texture", COLOUR_WEIGHT * colour_error + geometry_loss(painted, geometry)

    log_depth = nodes.ramp[:, CHANNELS["depth"].start, 0].detach()
    background = network.flag_background(nodes)
    logits = claims(network.shape(nodes), nodes.centroid, nodes.spread, log_depth, background, positions[:SHAPE_PIXELS])
    errors = cross_entropy(logits.T, torch.from_numpy(owners[:SHAPE_PIXELS]).to(image.device), reduction="none")
    yield "shape", errors.log1p().mean()  # no convex shape fits a scattered segment, so far misses count for little
