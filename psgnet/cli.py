"""The command line: arguments in, calls out."""

import argparse
import ctypes
import json
import logging
import platform
import sys
import time
from pathlib import Path

import psgnet
from psgnet.errors import InputError

MODEL_HELP = "a run folder or a weights file"
STILLS_HELP = "take each frame alone: no motion, no tracking"


def main(arguments: list[str] | None = None) -> int:
    options = _parser().parse_args(arguments, argparse.Namespace(started=time.monotonic()))
    logging.basicConfig(format="%(message)s")
    logging.getLogger("psgnet").setLevel(logging.INFO)
    _keep_freed_memory()
    try:
        options.command(options)
    except InputError as error:
        print(f"psgnet: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        print(
            f"psgnet: {error.filename or getattr(options, 'out', 'error')}: {error.strerror or error}", file=sys.stderr
        )
        return 1
    except KeyboardInterrupt:
        print("psgnet: interrupted", file=sys.stderr)
        return 130
    return 0


def _train(options: argparse.Namespace) -> None:
    settings = {name: value for name, value in vars(options).items() if name != "command"}
    print(f"Saved the model in {psgnet.train(**settings, progress=True)}")


def _segment(options: argparse.Namespace) -> None:
    model = psgnet.load(options.model, options.device)
    count = psgnet.segment(
        options.source, options.out, model, stills=options.stills, overwrite=options.overwrite, progress=True
    )
    print(f"Wrote {count} {'mask' if count == 1 else 'masks'} in {options.out / 'masks'}")


def _evaluate(options: argparse.Namespace) -> None:
    model = psgnet.load(options.model, options.device) if options.model else None
    scores = psgnet.evaluate(
        options.data,
        model,
        predictions=options.predictions,
        stills=options.stills,
        protocol=options.protocol,
        progress=True,
    )
    _print_scores(scores, options.json)


def _demo(options: argparse.Namespace) -> None:
    from psgnet.demo import run_demo

    _print_scores(run_demo(options.out, options.minutes, options.overwrite), as_json=False)
    print(f"The scenes, the model and its masks are in {options.out}")


def _print_scores(scores: dict[str, float | None], as_json: bool) -> None:
    rounded = {name: value and round(value, 4) for name, value in scores.items()}
    lines = (f"{name:<22}{'-' if value is None else value}" for name, value in rounded.items())
    print(json.dumps(rounded) if as_json else "\n".join(lines))


def _keep_freed_memory() -> None:
    """Stop glibc handing each freed tensor back to the system, only to fault its pages in again on the next step."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        ctypes.CDLL(None).mallopt(trim_threshold, 512 << 20)
        ctypes.CDLL(None).mallopt(mmap_threshold, 32 << 20)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "psgnet", description="Scene graphs from images and video, learned without labels."
    )
    parser.add_argument("--version", action="version", version=psgnet.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    train = commands.add_parser("train", help="learn from clips, without their masks")
    train.set_defaults(command=_train)
    train.add_argument("data", nargs="+", type=Path, metavar="DATA", help="clip folders, images or videos")
    train.add_argument("--out", required=True, type=Path, metavar="RUN", help="folder for the weights and the log")
    train.add_argument("--config", metavar="NAME|FILE", help="a recipe (default, psgnet-s, psgnet-m) or a YAML file")
    budget = train.add_mutually_exclusive_group()
    budget.add_argument("--minutes", type=float, metavar="M", help="wall time for the whole command (the recipe's: 15)")
    budget.add_argument("--steps", type=int, metavar="N", help="train for this many steps instead")
    train.add_argument("--seed", type=int, default=0, metavar="S")
    train.add_argument("--rgb-only", action="store_true", help="hide depth and normals")
    train.add_argument("--init", type=Path, metavar="MODEL", help=f"start from {MODEL_HELP}")
    train.add_argument("--val", type=Path, metavar="DATA", help="log scores on a sample of these labelled clips")

    segment = commands.add_parser("segment", help="write a mask for each frame")
    segment.set_defaults(command=_segment)
    segment.add_argument(
        "source", type=Path, metavar="SOURCE", help="an image, a video, or a folder of frames or clips"
    )
    segment.add_argument("--out", required=True, type=Path, metavar="DIR", help="gets masks/<clip>/<frame>.png")
    segment.add_argument("--model", type=Path, help=MODEL_HELP)
    segment.add_argument("--stills", action="store_true", help=STILLS_HELP)

    evaluate = commands.add_parser("evaluate", help="score a model, or any tool's masks")
    evaluate.set_defaults(command=_evaluate)
    evaluate.add_argument("data", type=Path, metavar="DATA", help="clip folders with true masks")
    subject = evaluate.add_mutually_exclusive_group()
    subject.add_argument("--model", type=Path, help=MODEL_HELP)
    subject.add_argument("--predictions", type=Path, metavar="MASKS", help="a folder of <clip>/<frame>.png")
    evaluate.add_argument("--stills", action="store_true", help=STILLS_HELP)
    evaluate.add_argument("--protocol", default="default", metavar="NAME", help="default, paper (64x64) or davis")
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")

    demo = commands.add_parser("demo", help="make some scenes, learn from them, score, and write masks")
    demo.set_defaults(command=_demo)
    demo.add_argument("--out", type=Path, default=Path("runs/demo"), metavar="DIR", help="default: %(default)s")
    demo.add_argument(
        "--minutes", type=float, default=2.0, metavar="M", help="time for training (default: %(default)s)"
    )

    for command in (train, segment, evaluate):
        command.add_argument("--device", default="auto", help="auto (the default), cpu, cuda or cuda:N")
    for command in (train, segment, demo):
        command.add_argument("--overwrite", action="store_true", help="replace results that are already there")
    return parser
