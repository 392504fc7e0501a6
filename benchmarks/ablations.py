"""Short runs of the default recipe, each with one thing changed."""

from collections.abc import Iterator

import psgnet
from benchmarks.bench import Bench, mask_columns
from psgnet.data.discovery import find_clips
from psgnet.training.checkpoint import load_checkpoint
from psgnet.training.run import CHECKPOINT_NAME

PARTS, SURFACES, OBJECTS = (level.model_dump() for level in psgnet.load_config().model.levels)
CHANGES = {
    "Two passes": {"model": {"convrnn": {"passes": 2}}},
    "No feedback": {"model": {"convrnn": {"feedback": False}}},
    "No parts": {"model": {"levels": [SURFACES, OBJECTS]}},
    "No surfaces": {"model": {"levels": [PARTS, OBJECTS]}},
    "No objects": {"model": {"levels": [PARTS, SURFACES]}},
    "No boundary statistics": {"model": {"statistics": {"boundary": False}}},
    "No quadrant statistics": {"model": {"statistics": {"quadrants": False}}},
    "No texture loss": {"training": {"losses": {"texture": 0}}},
    "No shape loss": {"training": {"losses": {"shape": 0}}},
    "No loss on each cell's depth and normal": {"training": {"losses": {"pixel_geometry": 0}}},
    "Four times the frames grouped": {"training": {"graph_share": 4 * psgnet.load_config().training.graph_share}},
    "Geometry teacher alone": {"training": {"motion_teacher": False}},
}
VARIANTS = {
    "Default": ((), None),
    "Seed 1": (("--seed", 1), None),
    **{name: ((), changes) for name, changes in CHANGES.items()},
    "Motion teacher alone": (("--rgb-only",), None),
}


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    cache = bench.new_folder("cache")
    for name, (options, changes) in VARIANTS.items():
        if "teacher" in name and (bench.rgb_only or not find_clips(bench.split("train"))[0].has_depth):
            continue
        run, _ = bench.train("--steps", bench.steps, *options, changes=changes, cache=cache)
        scores = psgnet.evaluate(bench.split("val"), psgnet.load(run), stills=True)
        yield {
            "Change": name,
            **mask_columns(scores),
            "PSNR": f"{scores['psnr']:.1f}",
            "Depth error": f"{scores['depth_error']:.1%}" if "depth_error" in scores else "",
            "ms a step": round(1000 * load_checkpoint(run / CHECKPOINT_NAME).position.training_seconds / bench.steps),
        }
