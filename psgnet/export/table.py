"""Scores as CSV, a row for each clip."""

import csv
from pathlib import Path

from psgnet.files import replacing
from psgnet.metrics.means import Scores

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_scores(rows: dict[str, Scores], path: Path) -> None:
    columns = dict.fromkeys(name for scores in rows.values() for name in scores)
    with replacing(path) as partial, partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
        table = csv.DictWriter(file, ["clip", *columns])
        table.writeheader()
        for clip, scores in rows.items():
            text = "'" + clip if clip.startswith(FORMULA_STARTS) else clip  # or a spreadsheet would run it
            table.writerow({"clip": text} | {name: value and round(value, 4) for name, value in scores.items()})
