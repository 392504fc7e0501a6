"""The command line: arguments in, calls out."""

import argparse
import atexit
import gc
import json
import logging
import os
import signal
import sys
import time
import warnings
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import psgnet
from psgnet.errors import InputError, describe

MODEL_HELP = "a run folder or a weights file (default: the shipped weights)"
GC_THRESHOLD = 200_000  # new objects between collections; at Python's own, importing PyTorch sets off hundreds


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments, argparse.Namespace(started=time.monotonic()))
    logging.basicConfig(format="%(message)s")
    logging.getLogger("psgnet").setLevel(logging.INFO if _speaks() else logging.ERROR)
    warnings.filterwarnings("ignore", "Image size")  # Pillow's; our own limit is lower, and refuses in one line
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that half-written files are cleared away
    gc.set_threshold(GC_THRESHOLD)
    atexit.register(gc.freeze)  # or leaving takes half a second
    try:
        with _team(options):
            options.command(options)
    except (InputError, OSError) as error:
        print(f"psgnet: {describe(error, getattr(options, 'out', 'error'))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("psgnet: interrupted", file=sys.stderr)
        return 130
    return 0


def _train(options: argparse.Namespace) -> None:
    settings = {name: value for name, value in vars(options).items() if name != "command"}
    _say(f"Saved the model in {psgnet.train(**settings, distributed=_launched(), progress=True)}")


def _segment(options: argparse.Namespace) -> None:
    model = _load(options)
    settings = _settings(options, "export", "split", "stills", "overwrite")
    count = psgnet.segment(options.source, options.out, model, **settings, distributed=_launched(), progress=True)
    _say(f"Segmented {count} {'frame' if count == 1 else 'frames'} into {options.out}")


def _evaluate(options: argparse.Namespace) -> None:
    model = None if options.predictions else _load(options)
    settings = _settings(options, "predictions", "split", "stills", "protocol", "csv", "overwrite")
    _print_scores(
        psgnet.evaluate(options.data, model, **settings, distributed=_launched(), progress=True), options.json
    )


def _report(options: argparse.Namespace) -> None:
    model, settings = _load(options), _settings(options, "split", "stills", "overwrite")
    print(f"Open {psgnet.write_report(options.source, options.out, model, **settings, progress=True)} in a browser")


def _inspect(options: argparse.Namespace) -> None:
    _print_facts(psgnet.inspect(options.data, **_settings(options, "split", "sheet", "overwrite")), options.json)


def _generate(options: argparse.Namespace) -> None:
    settings = _settings(options, "scene", "clips", "frames", "size", "camera", "seed", "assets", "overwrite")
    print(f"The clips are in {psgnet.generate(options.out, **settings, progress=True)}")


def size(text: str) -> tuple[int, int]:
    """`128` or `320x240`, as (width, height). argparse's errors quote this function's name."""
    width, times, height = text.lower().partition("x")
    return int(width), int(height if times else width)


def _demo(options: argparse.Namespace) -> None:
    from psgnet.demo import PICTURE_NAME, run_demo

    scores = run_demo(options.out, options.minutes, options.overwrite)
    print(f"{'':<22}{'before':>8}{'after':>8}")
    for name in ("miou", "recall", "boundf", "ari", "fg_ari"):
        print(f"{name:<22}{scores['before'][name]:8.2f}{scores['after'][name]:8.2f}")
    for what, name in {"Pictures": PICTURE_NAME, "Masks": "masks", "Model": "run", "Scenes": "val"}.items():
        print(f"{what:<22}{options.out / name}")


def _load(options: argparse.Namespace) -> "psgnet.Model":
    return psgnet.load(options.model, options.device, exact=options.exact)


def _launched() -> bool:
    """Whether `torchrun`, or a launcher like it, started this process."""
    return {"RANK", "WORLD_SIZE", "MASTER_ADDR", "MASTER_PORT"} <= os.environ.keys()


def _team(options: argparse.Namespace) -> AbstractContextManager[object]:
    """Joined before anything is read, so that a file which one machine lacks does not leave the others waiting."""
    if options.command not in (_train, _segment, _evaluate) or not _launched():
        return nullcontext()
    from psgnet.team import joining

    return joining(True)


def _speaks() -> bool:
    return not _launched() or os.environ["RANK"] == "0"


def _say(text: str) -> None:
    if _speaks():
        print(text)


def _settings(options: argparse.Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _print_scores(scores: dict[str, float | None], as_json: bool) -> None:
    _print_facts({name: value and round(value, 4) for name, value in scores.items()}, as_json)


def _print_facts(facts: dict[str, Any], as_json: bool) -> None:
    _say(json.dumps(facts) if as_json else "\n".join(f"{name:<22}{_as_text(value)}" for name, value in facts.items()))


def _as_text(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{name} {count}" for name, count in value.items()]
    return "-" if value in (None, []) else ", ".join(map(str, value)) if isinstance(value, list) else str(value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "psgnet", description="Scene graphs from images and video, learned without labels."
    )
    parser.add_argument("--version", action="version", version=psgnet.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    train = commands.add_parser("train", help="learn from clips, without their masks")
    train.set_defaults(command=_train)
    train.add_argument("data", nargs="+", type=Path, metavar="DATA", help="data sets, images or videos")
    train.add_argument("--out", required=True, type=Path, metavar="RUN", help="folder for the weights and the log")
    train.add_argument(
        "--config", metavar="NAME|FILE", help="default, general, large, psgnet-s, psgnet-m, or a YAML file"
    )
    budget = train.add_mutually_exclusive_group()
    budget.add_argument("--minutes", type=float, metavar="M", help="wall time for the whole command (the recipe's: 15)")
    budget.add_argument("--steps", type=int, metavar="N", help="train for this many steps instead")
    train.add_argument("--seed", type=int, metavar="S", help="default: 0")
    train.add_argument("--rgb-only", action="store_true", help="hide depth and normals")
    train.add_argument("--init", type=Path, metavar="MODEL", help="start from a run, a weights file or `shipped`")
    train.add_argument("--val", type=Path, metavar="DATA", help="log scores on a sample of these labelled clips")
    train.add_argument("--resume", action="store_true", help="go on from the checkpoint in RUN, if there is one")
    train.add_argument("--wandb", action="store_true", help="also log to Weights & Biases")

    segment = commands.add_parser("segment", help="write a mask for each frame")
    segment.set_defaults(command=_segment)
    segment.add_argument("--out", required=True, type=Path, metavar="DIR", help="gets masks/<clip>/<frame>.png")
    segment.add_argument(
        "--export",
        nargs="+",
        default="png",
        metavar="FORMAT",
        help="png (the default), davis, coco, ytvis, overlay, graph",
    )

    evaluate = commands.add_parser("evaluate", help="score a model, or any tool's masks")
    evaluate.set_defaults(command=_evaluate)
    evaluate.add_argument("data", type=Path, metavar="DATA", help="a data set with true masks")
    subject = evaluate.add_mutually_exclusive_group()
    subject.add_argument("--model", type=Path, help=MODEL_HELP)
    subject.add_argument("--predictions", type=Path, metavar="MASKS", help="a folder of <clip>/<frame>.png")
    evaluate.add_argument("--protocol", default="default", metavar="NAME", help="default, paper, davis or eisen")
    evaluate.add_argument("--csv", type=Path, metavar="FILE", help="also write a row of scores for each clip")

    report = commands.add_parser("report", help="write an HTML page in which to explore the graphs")
    report.set_defaults(command=_report)
    report.add_argument("--out", required=True, type=Path, metavar="FILE.html", help="needs no server or network")

    inspect = commands.add_parser("inspect", help="say what a source holds, as psgnet reads it")
    inspect.set_defaults(command=_inspect)
    inspect.add_argument("data", type=Path, metavar="DATA", help="a data set, an image or a video")
    inspect.add_argument("--sheet", type=Path, metavar="FILE.png", help="also write a contact sheet")

    generate = commands.add_parser("generate", help="simulate clips, with depth, normals and true masks")
    generate.set_defaults(command=_generate)
    generate.add_argument("out", type=Path, metavar="OUT", help="gets a folder for each clip")
    generate.add_argument("--scene", default="playroom", metavar="NAME", help="playroom (the default) or primitives")
    generate.add_argument("--clips", type=int, default=100, metavar="N", help="default: %(default)s")
    generate.add_argument("--frames", type=int, default=4, metavar="T", help="in each clip (default: %(default)s)")
    generate.add_argument("--size", type=size, default=128, metavar="SIDE|WxH", help="default: %(default)s")
    generate.add_argument("--camera", default="still", metavar="NAME", help="still (the default), moving or mixed")
    generate.add_argument("--seed", type=int, default=0, metavar="S", help="default: %(default)s")
    generate.add_argument("--assets", type=Path, metavar="DIR", help="meshes (OBJ, GLB, STL) and textures to add")

    demo = commands.add_parser("demo", help="simulate scenes, learn from them, score, and write masks and pictures")
    demo.set_defaults(command=_demo)
    demo.add_argument("--out", type=Path, default=Path("runs/demo"), metavar="DIR", help="default: %(default)s")
    demo.add_argument(
        "--minutes", type=float, default=2.0, metavar="M", help="time for training (default: %(default)s)"
    )

    for command in (segment, report):
        command.add_argument(
            "source", type=Path, metavar="SOURCE", help="an image, a video, or a folder of frames or clips"
        )
        command.add_argument("--model", type=Path, help=MODEL_HELP)
    for command in (segment, evaluate, report):
        command.add_argument("--stills", action="store_true", help="take each frame alone: no motion, no tracking")
        command.add_argument("--exact", action="store_true", help="work in float32, even where bfloat16 is faster")
    for command in (train, segment, evaluate, report):
        command.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    for command, usual in ((train, "train"), (segment, "all"), (evaluate, "val"), (report, "all"), (inspect, "all")):
        command.add_argument("--split", metavar="NAME", help=f"of a data set that has splits (default: {usual})")
    for command in (evaluate, inspect):
        command.add_argument("--json", action="store_true", help="print one JSON object")
    for command in (train, segment, evaluate, report, inspect, generate, demo):
        command.add_argument("--overwrite", action="store_true", help="replace results that are already there")
    return parser
