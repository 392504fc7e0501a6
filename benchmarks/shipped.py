"""The shipped weights as they are, and the README's picture."""

from collections.abc import Iterator

import psgnet
from benchmarks.bench import Bench, scored_rows
from psgnet.data.discovery import find_clips
from psgnet.graph.pictures import save_picture
from psgnet.graph.views import graph_pictures
from psgnet.report.contact_sheet import contact_sheet


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    model = psgnet.load()
    yield from scored_rows(bench, model)
    clips = find_clips(psgnet.generate(bench.new_folder("pictured"), clips=3, frames=1, size=192, seed=1))
    frames = {clip.name: next(clip.frames()).rgb for clip in clips}
    rows = {name: graph_pictures(model.parse(rgb), rgb) for name, rgb in frames.items()}
    save_picture(contact_sheet(rows), bench.folder / "levels.png")
