"""Peers that do not learn. Each is tuned for mIoU on true masks, which psgnet never sees."""

from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from joblib import Parallel, delayed
from numpy.typing import NDArray
from skimage.segmentation import felzenszwalb, quickshift

from benchmarks.bench import Bench, labelled_frames, mask_columns, score_stills
from benchmarks.quickshift_pp import quickshift_pp
from psgnet.data.clip import Frame

TUNING_FRAMES, TRIALS = 16, 80
Segment = Callable[..., NDArray[np.integer]]


def by_felzenszwalb(frame: Frame, scale: float, sigma: float, min_size: float) -> NDArray[np.integer]:
    return felzenszwalb(frame.rgb, scale, sigma, round(min_size))


def by_quickshift(frame: Frame, ratio: float, kernel_size: float, max_dist: float, sigma: float) -> NDArray[np.integer]:
    return quickshift(frame.rgb, ratio, kernel_size, max_dist, sigma=sigma)


def by_quickshift_pp(
    frame: Frame, k: float, floor: float, position: float, depth: float = 0, normals: float = 0
) -> NDArray[np.integer]:
    """`floor` is 1 - beta. The rest weigh each kind of feature against colour."""
    shape = frame.rgb.shape[:2]
    features = [frame.rgb / 255, position * np.dstack(np.indices(shape)) / max(shape)]
    if depth:
        features += [depth * np.log(frame.depth.clip(1e-3)), normals * frame.normals]
    return quickshift_pp(np.dstack(features).reshape(np.prod(shape), -1), round(k), 1 - floor).reshape(shape)


QUICKSHIFT_PP = {"k": (4, 100), "floor": (1e-7, 0.5), "position": (0.2, 30)}
PEERS: dict[str, tuple[Segment, dict[str, tuple[float, float]]]] = {
    "Felzenszwalb": (by_felzenszwalb, {"scale": (50, 3000), "sigma": (0.05, 1.5), "min_size": (5, 300)}),
    "Quickshift": (
        by_quickshift,
        {"ratio": (0.1, 1), "kernel_size": (1.5, 8), "max_dist": (5, 80), "sigma": (0.05, 1.5)},
    ),
    "Quickshift++": (by_quickshift_pp, QUICKSHIFT_PP),
    "Quickshift++, given depth and normals": (
        by_quickshift_pp,
        QUICKSHIFT_PP | {"depth": (0.3, 100), "normals": (0.01, 2)},
    ),
}


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    first, _ = next(labelled_frames(bench.split("val")))
    for name, (segment, ranges) in PEERS.items():
        if "depth" in ranges and (first.depth is None or first.normals is None):
            continue
        settings = tune(segment, ranges, bench.split("tuning"))
        scores = _score(segment, settings, list(labelled_frames(bench.split("val"))))
        told = ", ".join(f"{key} {value:.3g}" for key, value in settings.items())
        yield {"Method": name, **mask_columns(scores), "Settings": told}


def tune(segment: Segment, ranges: dict[str, tuple[float, float]], split: Path) -> dict[str, float]:
    """Half of the trials are spread over the ranges' logarithms, and half lie around the best so far."""
    frames, random = list(islice(labelled_frames(split), TUNING_FRAMES)), np.random.default_rng(0)
    low, high = np.log(list(ranges.values())).T
    tried: list[tuple[float, list[float]]] = []
    for trial in range(TRIALS):
        near = trial >= TRIALS / 2
        point = random.normal(max(tried)[1], (high - low) / 10).clip(low, high) if near else random.uniform(low, high)
        tried.append((_score(segment, dict(zip(ranges, np.exp(point), strict=True)), frames)["miou"], point.tolist()))
    return dict(zip(ranges, np.exp(max(tried)[1]), strict=True))


def _score(segment: Segment, settings: dict[str, float], frames: list[tuple[Frame, NDArray[np.int32]]]) -> dict:
    masks = Parallel(torch.get_num_threads())(delayed(segment)(frame, **settings) for frame, _ in frames)
    return score_stills((truth, found) for (_, truth), found in zip(frames, masks, strict=True))
