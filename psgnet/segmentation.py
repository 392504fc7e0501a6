"""Parse a source, and hand each frame to the exporters."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from psgnet.data.clip import Clip
from psgnet.errors import InputError, suggest
from psgnet.export.base import Exporter, Result
from psgnet.export.coco import CocoExporter, YouTubeVisExporter
from psgnet.export.folders import DavisExporter, GraphExporter, PngExporter
from psgnet.export.overlay import OverlayExporter
from psgnet.model.network import Network
from psgnet.model.streaming import parse_clips
from psgnet.progress import progress_bar

EXPORTERS: dict[str, type[Exporter]] = {
    "png": PngExporter,
    "davis": DavisExporter,
    "coco": CocoExporter,
    "ytvis": YouTubeVisExporter,
    "overlay": OverlayExporter,
    "graph": GraphExporter,
}


def choose_exporters(names: str | Sequence[str], out: Path) -> list[Exporter]:
    names = [names] if isinstance(names, str) else names
    for name in names or [""]:
        if name not in EXPORTERS:
            raise InputError(f"no export is called '{name}'; {suggest(name, EXPORTERS)}")
    return [EXPORTERS[name](out) for name in dict.fromkeys(names)]


def export_clips(network: Network, clips: list[Clip], exporters: list[Exporter], stills: bool, progress: bool) -> int:
    """Gives the number of frames."""
    expected, done = sum(map(len, clips)), 0
    with progress_bar("Segmenting", progress) as report, ExitStack() as files:
        for exporter in exporters:
            files.enter_context(exporter.open())
        for index, frames in groupby(
            parse_clips(network, (clip.frames() for clip in clips), stills), attrgetter("clip")
        ):
            clip = clips[index]
            with ExitStack() as clip_files:
                writers = [clip_files.enter_context(exporter.clip(clip)) for exporter in exporters]
                for parsed in frames:
                    result = Result(parsed.frame, parsed.graph if clip.has_background else parsed.graph.all_objects())
                    for write in writers:
                        write(result)
                    done += 1
                    report(done / expected, clip.name)
    return done
