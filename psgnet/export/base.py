"""What every `--export` format has in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Clip, Frame
from psgnet.graph.scene_graph import SceneGraph
from psgnet.team import Team


@dataclass(frozen=True)
class Result:
    """One frame and its graph."""

    frame: Frame
    graph: SceneGraph

    @cached_property
    def ids(self) -> NDArray[np.int32]:
        return self.graph.masks()


Write = Callable[[Result], None]


class Exporter(ABC):
    """Takes clips in turn, and their frames in order. Its memory does not grow with a clip."""

    outputs: ClassVar[tuple[str, ...]]  # what it leaves in the output folder

    def __init__(self, out: Path) -> None:
        self.path = out / self.outputs[0]

    @contextmanager
    def open(self, team: Team) -> Iterator[None]:
        """Around all of this process's clips."""
        yield

    @abstractmethod
    def clip(self, clip: Clip, number: int) -> AbstractContextManager[Write]:
        """Around the frames of one clip, which has this `number` among all of the source's."""
