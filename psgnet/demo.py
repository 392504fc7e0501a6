"""The whole job on generated scenes: train without labels, write masks, score them."""

import logging
from pathlib import Path

import numpy as np

from psgnet.api import evaluate, load, segment
from psgnet.data.camera import Camera
from psgnet.export.clip_folder import write_frame
from psgnet.files import check_output
from psgnet.metrics.means import Scores
from psgnet.synth.solids import draw, random_solids
from psgnet.training.trainer import train

TRAIN_SCENES, VAL_SCENES = 300, 30

log = logging.getLogger(__name__)


def write_scenes(folder: Path, count: int, seed: int, masks: bool, shape: tuple[int, int] = (128, 128)) -> None:
    camera = Camera()
    for index in range(count):
        random = np.random.default_rng([seed, index])
        frame, ids = draw(random_solids(random), camera, shape, random)
        write_frame(folder / f"{index:05d}", frame, camera, ids if masks else None)


def run_demo(out: Path, minutes: float, overwrite: bool) -> Scores:
    """Leaves train/, val/, run/ and masks/ in `out`."""
    check_output(out, ["train", "val", "run", "masks"], overwrite)
    log.info("Drawing %d scenes without masks to learn from, and %d with masks to score on.", TRAIN_SCENES, VAL_SCENES)
    write_scenes(out / "train", TRAIN_SCENES, seed=0, masks=False)
    write_scenes(out / "val", VAL_SCENES, seed=1, masks=True)
    model = load(train(out / "train", out / "run", minutes=minutes, overwrite=overwrite, progress=True))
    segment(out / "val", out, model, overwrite=overwrite)
    return evaluate(out / "val", model)
