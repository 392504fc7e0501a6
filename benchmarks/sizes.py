"""Every command and call, on inputs from one small image to 720p and to a long clip. All are generated."""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import psgnet
from benchmarks.bench import Bench, seconds
from benchmarks.footage import filmed, frames_of, lengthened
from psgnet.data.discovery import find_clips
from psgnet.segmentation import EXPORTERS

USUAL = 100  # frames


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    work, small = bench.new_folder("sizes"), filmed(bench.folder, 128, 128, 30)
    sources = {
        "One 128x128 image": lengthened(small, 1, work / "one"),
        f"{USUAL} frames": lengthened(small, USUAL, work / "usual"),
        f"{10 * USUAL:,} frames": lengthened(small, 10 * USUAL, work / "long"),
        "30 frames of 720p": filmed(bench.folder, 1280, 720, 30),
    }
    out = "--overwrite", "--out"
    commands = {
        "`segment`": ("segment", *out, work / "out"),
        "`segment --stills`": ("segment", "--stills", *out, work / "out"),
        "`segment`, every export": ("segment", *out, work / "out", "--export", *EXPORTERS),
        "`evaluate`": ("evaluate",),
        "`evaluate --predictions`": ("evaluate", "--predictions", work / "out/masks"),
        "`report`": ("report", *out, work / "report.html"),
        "`inspect`": ("inspect",),
        "`train --steps 20`": ("train", "--steps", 20, *out, work / "run"),
    }
    for name, (verb, *options) in commands.items():
        costs = {title: bench.command(verb, source, *options) for title, source in sources.items()}
        yield {"Command": name} | {
            title: f"{cost.seconds:.1f} s, {cost.megabytes:.0f} MB" for title, cost in costs.items()
        }

    _time_calls(sources["One 128x128 image"], work)  # loads what was compiled
    timed = {title: _time_calls(source, work) for title, source in sources.items()}
    for name in next(iter(timed.values())):
        row = {
            title: np.format_float_positional(1000 * calls[name], 2, fractional=False, trim="-")
            for title, calls in timed.items()
        }
        yield {"Call, in ms a frame": name} | row


def _time_calls(source: Path, work: Path) -> dict[str, float]:
    (clip,), frames, model = find_clips(source), np.stack(list(frames_of(source))), psgnet.load(device="cpu")
    truth, graph = np.stack(list(map(clip.true_ids, clip.labelled_frames))), model.parse(frames)
    masks = graph.masks()
    calls: dict[str, Callable[[], object]] = {
        "`parse`": lambda: model.parse(frames),
        "`parse`, as stills": lambda: model.parse(frames, stills=True),
        "`masks`": graph.masks,
        "`render`": graph.render,
        "`silhouettes`": graph.silhouettes,
        '`nodes("parts")`': lambda: graph.nodes("parts"),
        "`to_networkx`": graph.to_networkx,
        "`move`": lambda: graph.move(1, by=(5, 5)),
        "`recolor`": lambda: graph.recolor(1, (0, 0, 255)),
        "`save_graph`": lambda: psgnet.save_graph(graph, work / "graph.psg", overwrite=True),
        "`load_graph`": lambda: psgnet.load_graph(work / "graph.psg"),
        "`score`": lambda: psgnet.score(truth, masks),
        "`score`, protocol `davis`": lambda: psgnet.score(truth, masks, "davis"),
    }
    return {name: seconds(call) / len(frames) for name, call in calls.items()}
