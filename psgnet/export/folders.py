"""The exports that are a file for each frame or clip: masks, DAVIS results and scene graphs."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from psgnet.data.clip import Clip
from psgnet.data.images import read_ids
from psgnet.data.listing import list_files
from psgnet.export.base import Exporter, Result, Write
from psgnet.export.masks import write_mask
from psgnet.graph.level import MAX_ID
from psgnet.graph.storage import SUFFIX, writing_graph
from psgnet.metrics.davis import MAX_TRACKS


class PngExporter(Exporter):
    outputs = ("masks",)

    @contextmanager
    def clip(self, clip: Clip, number: int) -> Iterator[Write]:
        names = set()

        def write(result: Result) -> None:
            write_mask(result.ids, self.path / clip.name / f"{result.frame.name}.png")
            names.add(result.frame.name)

        yield write
        _remove_others(self.path / clip.name, names)


class DavisExporter(Exporter):
    """DAVIS allows 20 ids, so a clip's masks wait on disk until its largest tracks are known."""

    outputs = ("davis",)

    @contextmanager
    def clip(self, clip: Clip, number: int) -> Iterator[Write]:
        names, areas = set(), np.zeros(MAX_ID + 1, np.int64)
        self.path.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=self.path) as waiting:

            def write(result: Result) -> None:
                write_mask(result.ids, Path(waiting, f"{result.frame.name}.png"))
                names.add(result.frame.name)
                areas[:] += np.bincount(result.ids.ravel(), minlength=MAX_ID + 1)

            yield write
            numbers = np.zeros(MAX_ID + 1, np.uint8)
            numbers[1 + np.argsort(-areas[1:], kind="stable")[:MAX_TRACKS]] = np.arange(1, MAX_TRACKS + 1)
            for path in Path(waiting).iterdir():
                write_mask(numbers[read_ids(path)], self.path / clip.name / path.name)
        _remove_others(self.path / clip.name, names)


class GraphExporter(Exporter):
    outputs = ("graphs",)

    @contextmanager
    def clip(self, clip: Clip, number: int) -> Iterator[Write]:
        with writing_graph(self.path / (clip.name + SUFFIX)) as write:
            yield lambda result: write(result.frame.name, result.graph)


def _remove_others(folder: Path, frames: set[str]) -> None:
    """Masks that an earlier, longer clip of this name left."""
    written = set(map(_spelling, frames))
    for path in list_files(folder, {".png"}):
        if _spelling(path.stem) not in written:
            path.unlink()


def _spelling(name: str) -> str:
    """Some file systems give a name back with other case or accents than it was written with."""
    return unicodedata.normalize("NFD", name).casefold()
