"""The HTML report as one file: its markup, style and script, and each frame's data in an element of its own."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from psgnet.files import replacing
from psgnet.metrics.means import Scores
from psgnet.report.sampling import evenly

MAX_BYTES = 18_000_000  # of frames' data
WEB = Path(__file__).with_name("web")


@dataclass(frozen=True)
class Entry:
    clip: str
    frame: str
    scores: Scores | None
    sheet: str  # from `as_json`
    among_worst: bool = False


def as_json(value: Any) -> str:
    """Safe inside a script element, whatever text it holds."""
    return json.dumps(value, separators=(",", ":")).replace("<", "\\u003c")


def write_page(path: Path, title: str, entries: list[Entry], parsed: int, total: int, scores: Scores | None) -> None:
    """`entries` are some of the `parsed` frames, which are some of the source's `total`."""
    entries = _within_limit(entries)
    frames = [{"clip": entry.clip, "frame": entry.frame, "scores": entry.scores} for entry in entries]
    index = {"title": title, "parsed": parsed, "total": total, "scores": scores, "frames": frames}
    blocks = {"index": as_json(index)} | {f"frame-{number}": entry.sheet for number, entry in enumerate(entries)}
    markup, style, script = ((WEB / name).read_text("utf-8") for name in ("page.html", "page.css", "page.js"))
    data = "".join(f'<script type="application/json" id="{name}">{text}</script>\n' for name, text in blocks.items())
    before, after = markup.replace("/* style */", style).replace("/* script */", script).split("<!-- data -->")
    with replacing(path) as partial:
        partial.write_text(before + data + after, "utf-8")


def _within_limit(entries: list[Entry]) -> list[Entry]:
    """Thinned evenly. The worst frames are the last to go."""
    while len(entries) > 1 and sum(len(entry.sheet) for entry in entries) > MAX_BYTES:
        spare = [entry for entry in entries if not entry.among_worst] or entries
        dropped = {id(spare[index]) for index in evenly(len(spare), len(spare) // 8 + 1)}
        entries = [entry for entry in entries if id(entry) not in dropped]
    return entries
