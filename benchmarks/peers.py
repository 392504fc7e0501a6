"""The recipes and Slot Attention, each given the same minutes to learn from scratch."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import torch

import psgnet
from benchmarks import slot_attention
from benchmarks.bench import Bench, labelled_frames, last_step, mask_columns, score_stills
from benchmarks.slot_attention import Settings, SlotAutoencoder
from psgnet.data.discovery import find_clips

MINUTES = 2
CANDIDATES = [Settings(1e-3, 8, 32), Settings(4e-3, 8, 32), Settings(4e-3, 4, 64), Settings(4e-3, 16, 16)]
TRIAL_SHARE = 0.25  # of the minutes, which each candidate gets besides
MAX_IMAGES = 20_000


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    minutes = bench.minutes or MINUTES
    for recipe in ("default", "psgnet-s", "psgnet-m"):
        run, _ = bench.train("--config", recipe, "--minutes", minutes)
        scores = psgnet.evaluate(bench.split("val"), psgnet.load(run), stills=True)
        yield {"Method": f"`{recipe}`", **mask_columns(scores), "Steps": last_step(run), "Settings": ""}

    frames = (frame.rgb for clip in find_clips(bench.split("train")) for frame in clip.frames())
    images = torch.stack(list(map(slot_attention.as_input, islice(frames, MAX_IMAGES))))

    def trial(settings: Settings) -> float:
        model, _ = slot_attention.train(images, settings, 60 * minutes * TRIAL_SHARE)
        return _score(model, bench.split("tuning"))["miou"]

    model, steps = slot_attention.train(images, best := max(CANDIDATES, key=trial), 60 * minutes)
    told = ", ".join(f"{name} {value}" for name, value in vars(best).items())
    yield {
        "Method": "Slot Attention",
        **mask_columns(_score(model, bench.split("val"))),
        "Steps": steps,
        "Settings": told,
    }


def _score(model: SlotAutoencoder, split: Path) -> dict:
    return score_stills((truth, model.masks(frame.rgb)) for frame, truth in labelled_frames(split))
