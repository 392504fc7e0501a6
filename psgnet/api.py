"""What users call: load a model, parse frames, segment files, evaluate, report."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from psgnet.config import Config
from psgnet.data.clip import Frame
from psgnet.data.discovery import find_clips
from psgnet.errors import InputError
from psgnet.evaluation import evaluate_network, evaluate_predictions, labelled
from psgnet.export.table import write_scores
from psgnet.files import check_output_file
from psgnet.graph.scene_graph import SceneGraph
from psgnet.metrics.means import Scores
from psgnet.model.hardware import choose_device
from psgnet.model.network import Network
from psgnet.model.streaming import parse_clips
from psgnet.model.weights import SHIPPED_PATH, load_weights
from psgnet.reporting import report_clips
from psgnet.segmentation import choose_exporters, clips_to_export, export_clips
from psgnet.team import joining


class Model:
    """A trained network, ready for frames of any size. `load` makes one."""

    def __init__(self, network: Network, config: Config, exact: bool = False) -> None:
        self.network, self.config = network.frozen(exact), config

    def parse(self, frames: ArrayLike, stills: bool = False) -> SceneGraph:
        """The graph of uint8 RGB, [H, W, 3] or [T, H, W, 3]. With `stills`, each frame is taken alone."""
        frames = np.asarray(frames)
        if frames.ndim == 4 and len(frames):
            return SceneGraph.stack(list(self.stream(frames, stills)))
        (graph,) = self.stream([frames])
        return graph

    def stream(self, frames: Iterable[ArrayLike], stills: bool = False) -> Iterator[SceneGraph]:
        """A graph for each [H, W, 3] frame in turn, for video too long to hold in memory. Ids hold throughout."""
        return (parsed.graph for parsed in parse_clips(self.network, [map(_as_frame, frames)], stills))


def load(model: str | Path | None = None, device: str = "auto", *, exact: bool = False) -> Model:
    """Open a run folder or a weights file, or by default the shipped weights, on `auto`, `cpu`, `cuda` or `cuda:N`.

    With `exact`, the model works in float32 even where bfloat16 is faster, so that all CPUs give like masks.
    """
    network, config = load_weights(SHIPPED_PATH if model is None else model)
    return Model(network.to(choose_device(str(device))), config, exact)


def segment(
    source: str | Path,
    out: str | Path,
    model: Model | None = None,
    *,
    export: str | Sequence[str] = "png",
    split: str | None = None,
    stills: bool = False,
    overwrite: bool = False,
    distributed: bool = False,
    progress: bool = False,
) -> int:
    """Write each `export` of `source` in `out`, and give the number of frames.

    `png` is out/masks/<clip>/<frame>.png. The others are `davis`, `coco`, `ytvis`, `overlay` and `graph`.
    With `distributed`, all of the processes that `torchrun` started make this call, and share the clips.
    """
    with joining(distributed) as team:
        exporters = choose_exporters(export, Path(out))
        clips = clips_to_export(source, split, Path(out), exporters, overwrite)
        team.check_alike(clips, source)
        return export_clips((model or load()).network, clips, exporters, stills, team, progress)


def evaluate(
    data: str | Path,
    model: Model | None = None,
    *,
    predictions: str | Path | None = None,
    split: str | None = None,
    stills: bool = False,
    protocol: str = "default",
    csv: str | Path | None = None,
    overwrite: bool = False,
    distributed: bool = False,
    progress: bool = False,
) -> Scores:
    """Score a model, or a folder of predicted masks, against the true masks in `data`. `csv` gets a row a clip."""
    if predictions is not None and (model is not None or stills):
        raise InputError(f"{predictions}: predictions are scored as they are, without a model or --stills")
    with joining(distributed) as team:
        if csv is not None:
            check_output_file(Path(csv), overwrite)
        clips = labelled(find_clips(data, split, usual_split="val"), data)
        team.check_alike(clips, data)
        if predictions is not None:
            scores = evaluate_predictions(Path(predictions), clips, protocol, team, progress)
        else:
            scores = evaluate_network((model or load()).network, clips, stills, protocol, team, progress)
        if csv is not None and team.leads:
            write_scores(scores.clips, Path(csv))
    return scores.overall


def write_report(
    source: str | Path,
    out: str | Path,
    model: Model | None = None,
    *,
    split: str | None = None,
    stills: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Write one HTML file in which to explore the graphs of `source`. A large source is sampled."""
    out = Path(out)
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report's name must end in .html")
    check_output_file(out, overwrite)
    clips = find_clips(source, split)
    report_clips((model or load()).network, clips, Path(source).resolve().name, out, stills, progress)
    return out


def _as_frame(frame: ArrayLike) -> Frame:
    rgb = np.asarray(frame)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
        raise InputError(f"a frame must be uint8 RGB of shape [H, W, 3], not {rgb.dtype} {list(rgb.shape)}")
    return Frame("", rgb.copy())  # the caller may reuse its buffer while the frame waits
