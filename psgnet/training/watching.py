"""Looking in on a run: how well the network follows its teacher, a panel of one frame, and the curves so far."""

import numpy as np

from psgnet.data.clip import Frame
from psgnet.graph.pictures import Picture
from psgnet.graph.scene_graph import SceneGraph
from psgnet.metrics.masks import MaskScorer
from psgnet.metrics.means import Scores
from psgnet.model.network import Network
from psgnet.model.streaming import parse_clips
from psgnet.report.curves import curves
from psgnet.report.panel import panel
from psgnet.teachers.records import NORMAL_UNIT
from psgnet.training.batches import Batches
from psgnet.training.logbook import CURVES_NAME, PANEL_NAME, Logbook

FRAMES = 8


class Watcher:
    """Nothing in a run depends on what this sees."""

    def __init__(self, batches: Batches, logbook: Logbook) -> None:
        self.logbook = logbook
        chosen = np.unique(np.linspace(0, batches.starts[-1] - 1, FRAMES).astype(int))[::-1].tolist()
        self.records = [batches.record(frame) for frame in chosen]
        self.previous = None if chosen[0] in batches.starts else np.array(batches.record(chosen[0] - 1)["rgb"])

    def agreement(self, network: Network) -> Scores:
        """The masks of a few training frames, scored against the teacher's."""
        scorer = MaskScorer("default")
        with self.logbook.guard("scores against the teacher"):
            for record in self.records:
                scorer.add_clip([(record["objects"].clip(0), _parse(network, np.array(record["rgb"])).masks())])
        return {"miou": scorer.result()["miou"]}

    def draw(self, network: Network, step: int) -> None:
        with self.logbook.guard("pictures"):
            self.logbook.show(step, PANEL_NAME, self._panel(network))
            self.logbook.show(step, CURVES_NAME, curves(self.logbook.read()))

    def _panel(self, network: Network) -> Picture:
        shown = self.records[0]
        depth, normals = np.nan_to_num(np.exp(shown["log_depth"], dtype=np.float32)), shown["normals"]
        frame = Frame(
            "",
            np.array(shown["rgb"]),
            depth if depth.any() else None,
            normals / np.float32(NORMAL_UNIT) if normals.any() else None,
        )
        graph = _parse(network, *(rgb for rgb in (self.previous, frame.rgb) if rgb is not None))
        return panel(graph, frame, self.previous, shown["objects"])


def _parse(network: Network, *frames: Picture) -> SceneGraph:
    """The graph of the last one."""
    *_, last = parse_clips(network, [[Frame("", rgb) for rgb in frames]], stills=False)
    return last.graph
