"""A run's losses and scores against its steps."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from psgnet.graph.pictures import Picture

PLOTTED_SCORES = ("teacher/miou", "val/miou", "val/recall", "val/boundf", "val/ari")


def scalars(record: dict[str, Any]) -> dict[str, float]:
    """The numbers in one line of a run's log, with nested names joined: `losses/links`."""
    flat: dict[str, Any] = {}
    for name, value in record.items():
        flat |= {f"{name}/{inner}": each for inner, each in value.items()} if isinstance(value, dict) else {name: value}
    return {name: value for name, value in flat.items() if isinstance(value, int | float)}


def curves(records: list[dict[str, Any]]) -> Picture:
    series = defaultdict(list)
    for record in records:
        for name, value in scalars(record).items():
            series[name].append((record["step"], value))

    canvas = FigureCanvasAgg(Figure(figsize=(10, 3.8), dpi=100))
    losses, scores = canvas.figure.subplots(1, 2, gridspec_kw={"left": 0.07, "right": 0.98, "bottom": 0.13})
    losses.set(title="Losses", xlabel="step", yscale="log")
    scores.set(title="Scores", xlabel="step", ylim=(0, 1))
    for name, points in series.items():
        if name.startswith("loss") and any(value > 0 for _, value in points):
            losses.plot(*np.transpose(points), label=name.removeprefix("losses/"))
        elif name in PLOTTED_SCORES:
            scores.plot(*np.transpose(points), "o-", label=name)
    for axes in (losses, scores):
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend(fontsize=8)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., :3]
