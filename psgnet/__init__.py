"""Physical scene graphs from images and video, learned without labels.

Names are imported on first use, so that the command line starts without waiting for PyTorch.
For a like reason, modules import `scipy` whole, which loads each of its parts only when that is used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from psgnet.api import Model, evaluate, load, segment, write_report
    from psgnet.config import load_config
    from psgnet.errors import InputError
    from psgnet.generation import generate
    from psgnet.graph.scene_graph import SceneGraph
    from psgnet.graph.storage import load_graph, save_graph
    from psgnet.inspection import inspect
    from psgnet.metrics.masks import score
    from psgnet.training.trainer import train

__version__ = "0.3.0"
__all__ = [
    "InputError",
    "Model",
    "SceneGraph",
    "evaluate",
    "generate",
    "inspect",
    "load",
    "load_config",
    "load_graph",
    "save_graph",
    "score",
    "segment",
    "train",
    "write_report",
]

_HOMES = {
    "InputError": "errors",
    "SceneGraph": "graph.scene_graph",
    "generate": "generation",
    "inspect": "inspection",
    "load_config": "config",
    "load_graph": "graph.storage",
    "save_graph": "graph.storage",
    "score": "metrics.masks",
    "train": "training.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'psgnet' has no attribute '{name}'")
    return getattr(import_module(f"psgnet.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
