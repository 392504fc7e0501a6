"""The whole job on generated scenes: train from scratch without labels, score before and after, write masks."""

import logging
from pathlib import Path

import torch

from psgnet.api import Model, evaluate, load, segment
from psgnet.config import load_config
from psgnet.data.discovery import find_clips
from psgnet.files import check_output
from psgnet.generation import generate
from psgnet.graph.pictures import save_picture
from psgnet.graph.views import graph_pictures
from psgnet.metrics.means import Scores
from psgnet.model.network import Network
from psgnet.report.contact_sheet import contact_sheet
from psgnet.training.budget import check_budget
from psgnet.training.trainer import train

TRAIN_CLIPS, VAL_CLIPS, PICTURED = 800, 40, 6
PICTURE_NAME = "graphs.png"

log = logging.getLogger(__name__)


def run_demo(out: Path, minutes: float, overwrite: bool) -> dict[str, Scores]:
    """Gives the scores `before` and `after`."""
    check_budget(minutes, None)
    check_output(out, ["train", "val", "run", "masks", PICTURE_NAME], overwrite)
    log.info("Simulating %d scenes to learn from, and %d to score on.", TRAIN_CLIPS, VAL_CLIPS)
    for seed, (name, clips) in enumerate([("train", TRAIN_CLIPS), ("val", VAL_CLIPS)]):
        generate(out / name, "playroom", clips, frames=1, seed=seed, overwrite=overwrite, progress=True)

    torch.manual_seed(0)
    config = load_config()
    before = evaluate(out / "val", Model(Network(config.model), config))
    log.info("Learning from their colour and depth for %g minutes. Their true masks are not read.", minutes)
    model = load(train(out / "train", out / "run", minutes=minutes, overwrite=overwrite, progress=True))

    segment(out / "val", out, model, overwrite=overwrite)
    frames = {clip.name: next(clip.frames()).rgb for clip in find_clips(out / "val")[:PICTURED]}
    rows = {name: graph_pictures(model.parse(rgb), rgb) for name, rgb in frames.items()}
    save_picture(contact_sheet(rows), out / PICTURE_NAME)
    return {"before": before, "after": evaluate(out / "val", model)}
