"""What users call: load a model, parse frames, segment files, evaluate."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from psgnet.config import Config
from psgnet.data.clip import Frame
from psgnet.data.discovery import find_clips
from psgnet.data.folders import list_files
from psgnet.errors import InputError
from psgnet.evaluation import evaluate_network, evaluate_predictions, labelled
from psgnet.export.masks import write_mask
from psgnet.files import check_output
from psgnet.graph.scene_graph import SceneGraph
from psgnet.metrics.means import Scores
from psgnet.model.network import Network
from psgnet.model.streaming import ParsedFrame, parse_clips
from psgnet.model.weights import choose_device, load_weights
from psgnet.progress import progress_bar
from psgnet.threads import ordered_map


class Model:
    """A trained network, ready for frames of any size. `load` makes one."""

    def __init__(self, network: Network, config: Config) -> None:
        self.network, self.config = network.eval(), config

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


def load(model: str | Path | None = None, device: str = "auto") -> Model:
    """Open a run folder or a weights file, on `auto`, `cpu`, `cuda` or `cuda:N`."""
    if model is None:
        raise InputError("no weights come with this version: name a model, which `psgnet train` or `psgnet demo` makes")
    network, config = load_weights(model)
    return Model(network.to(choose_device(str(device))), config)


def segment(
    source: str | Path,
    out: str | Path,
    model: Model,
    *,
    stills: bool = False,
    overwrite: bool = False,
    progress: bool = False,
) -> int:
    """Write out/masks/<clip>/<frame>.png for every frame of `source`, and give how many."""
    masks = Path(out) / "masks"
    clips = find_clips(source, skip=masks)
    check_output(Path(out), [masks.name], overwrite)
    stale = {path for clip in clips for path in list_files(masks / clip.name, {".png"})}

    def write(parsed: ParsedFrame) -> Path:
        path = masks / clips[parsed.clip].name / f"{parsed.frame.name}.png"
        write_mask(parsed.graph.masks(), path)
        return path

    jobs = parse_clips(model.network, (clip.frames() for clip in clips), stills)
    expected, done = sum(map(len, clips)), 0
    with progress_bar("Segmenting", progress) as report:
        for done, path in enumerate(ordered_map(write, jobs), 1):
            stale.discard(path)
            report(done / expected, path.parent.name)
    for path in stale:
        path.unlink()
    return done


def evaluate(
    data: str | Path,
    model: Model | None = None,
    *,
    predictions: str | Path | None = None,
    stills: bool = False,
    protocol: str = "default",
    progress: bool = False,
) -> Scores:
    """Score a model, or a folder of predicted masks, against the true masks in `data`."""
    if predictions is not None and (model is not None or stills):
        raise InputError(f"{predictions}: predictions are scored as they are, without a model or --stills")
    clips = labelled(find_clips(data), data)
    if predictions is not None:
        return evaluate_predictions(Path(predictions), clips, protocol, progress)
    return evaluate_network((model or load()).network, clips, stills, protocol, progress)


def _as_frame(frame: ArrayLike) -> Frame:
    rgb = np.asarray(frame)
    if rgb.dtype != np.uint8 or rgb.ndim != 3 or rgb.shape[2] != 3 or rgb.size == 0:
        raise InputError(f"a frame must be uint8 RGB of shape [H, W, 3], not {rgb.dtype} {list(rgb.shape)}")
    return Frame("", rgb.copy())  # the caller may reuse its buffer while the frame waits
