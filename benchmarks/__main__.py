"""Rerun the figures in the docs, as Markdown. Needs Linux or macOS, the `dev` extra and an idle machine."""

import argparse
import os
import platform
import re
from importlib import import_module
from pathlib import Path
from tempfile import mkdtemp

import torch

import psgnet
from benchmarks.bench import Bench

SECTIONS = (
    "speed",
    "sizes",
    "memory",
    "teachers",
    "shipped",
    "tuned",
    "demo",
    "classical",
    "peers",
    "ablations",
    "learning",
)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    return (
        f"{named[1] if named else platform.processor()} ({torch.backends.cpu.get_cpu_capability()}), "
        f"{os.cpu_count()} cores, {torch.get_num_threads()} threads, {gpu}; Python {platform.python_version()}, "
        f"PyTorch {torch.__version__}, psgnet {psgnet.__version__}"
    )


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=f"of {', '.join(SECTIONS)} (default: all)")
    parser.add_argument("--data", type=Path, metavar="DIR", help="labelled clips, or a folder of train/ and val*/")
    parser.add_argument("--video", type=Path, metavar="FILE", help="for `speed` to segment")
    parser.add_argument("--out", type=Path, default=Path("runs"), metavar="DIR", help="gets a new folder to work in")
    parser.add_argument("--minutes", type=float, metavar="M", help="for each timed run (default: each section's own)")
    parser.add_argument("--steps", type=int, default=1000, metavar="N", help="for each ablation (default: %(default)s)")
    parser.add_argument("--rgb-only", action="store_true", help="hide depth and normals from psgnet's training")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section is called '{unknown.pop()}'")
    if options.data and not options.data.is_dir():
        parser.error(f"{options.data}: no such folder")

    options.out.mkdir(parents=True, exist_ok=True)
    folder = Path(mkdtemp(prefix="benchmarks-", dir=options.out)).absolute()
    bench = Bench(folder, options.data, options.video, options.minutes, options.steps, options.rgb_only)
    print(f"{hardware()}.\nData: {options.data or 'generated'}. Working in {folder}.")
    for name in options.sections or SECTIONS:
        print(f"\n## {name}", flush=True)
        columns = None
        for row in import_module(f"benchmarks.{name}").measure(bench):
            if list(row) != columns:
                columns = list(row)
                print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")
            print(f"| {' | '.join(map(str, row.values()))} |", flush=True)


if __name__ == "__main__":
    main()
