"""Parse a source, and hand each frame to the exporters."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from psgnet.data.clip import Clip
from psgnet.data.discovery import find_clips
from psgnet.errors import InputError, suggest
from psgnet.export.base import Exporter, Result
from psgnet.export.coco import CocoExporter, YouTubeVisExporter
from psgnet.export.folders import DavisExporter, GraphExporter, PngExporter
from psgnet.export.overlay import OverlayExporter
from psgnet.files import check_output
from psgnet.model.network import Network
from psgnet.model.streaming import parse_clips
from psgnet.progress import progress_bar
from psgnet.team import Team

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


def clips_to_export(
    source: str | Path, split: str | None, out: Path, exporters: list[Exporter], overwrite: bool
) -> list[Clip]:
    """The source's clips, less earlier results among them, if their own results can safely go in `out`."""
    outputs = [name for exporter in exporters for name in exporter.outputs]
    clips = find_clips(source, split, skip=[out / name for name in (*outputs, "masks", "overlays")])
    check_output(out, outputs, overwrite)
    for name in outputs:
        if Path(source).resolve().is_relative_to((out / name).resolve()):
            raise InputError(f"{source}: lies in {out / name}, where results would replace it; choose another --out")
    return clips


def export_clips(
    network: Network, clips: list[Clip], exporters: list[Exporter], stills: bool, team: Team, progress: bool
) -> int:
    """Gives the number of frames. The clips are shared out over the team."""
    lengths = list(map(len, clips))
    own = team.share(lengths)
    expected, done = sum(lengths[number] for number in own), 0
    with progress_bar("Segmenting", progress and team.leads) as report, ExitStack() as files:
        for exporter in exporters:
            files.enter_context(exporter.open(team))
        parsed_frames = parse_clips(network, (clips[number].frames() for number in own), stills)
        for index, frames in groupby(parsed_frames, attrgetter("clip")):
            clip = clips[own[index]]
            with ExitStack() as clip_files:
                writers = [clip_files.enter_context(exporter.clip(clip, own[index])) for exporter in exporters]
                for parsed in frames:
                    result = Result(parsed.frame, parsed.graph_for(clip))
                    for write in writers:
                        write(result)
                    done += 1
                    report(done / expected, clip.name)
    return sum(team.gather(done))
