"""What a run tells of itself: lines of metrics and pictures in its folder, and on request copies to a dashboard."""

import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from psgnet.graph.pictures import Picture, save_picture
from psgnet.training.dashboard import Dashboard

LOG_NAME, CURVES_NAME, PANEL_NAME = "metrics.jsonl", "curves.png", "panel.png"

log = logging.getLogger(__name__)


class Logbook:
    """A failure here is reported once, and never ends training."""

    def __init__(self, folder: Path, kept_bytes: int, started: float) -> None:
        """Lines past `kept_bytes` came after the checkpoint, so their steps will be taken again."""
        self.folder, self.path, self.started = folder, folder / LOG_NAME, started
        self.dashboard: Dashboard | None = None
        self.failed: set[str] = set()
        with self.path.open("ab") as file:
            self.size = file.truncate(min(kept_bytes, file.tell()))

    @contextmanager
    def guard(self, what: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if what not in self.failed:
                log.warning("Training goes on without %s: %s", what, " ".join(str(error).split()) or repr(error))
            self.failed.add(what)

    def write(self, step: int, **values: object) -> None:
        record = {"step": step, "seconds": round(time.monotonic() - self.started, 1), **values}
        with self.guard(str(self.path)), self.path.open("r+b") as file:
            file.seek(file.truncate(self.size))  # a line that failed may be there in part
            file.write(json.dumps(record).encode() + b"\n")
            file.flush()
            self.size = file.tell()
        if self.dashboard:
            with self.guard(Dashboard.NAME):
                self.dashboard.send(record)

    def read(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.path.read_bytes()[: self.size].splitlines()]

    def show(self, step: int, name: str, picture: Picture) -> None:
        save_picture(picture, self.folder / name)
        if self.dashboard:
            with self.guard(Dashboard.NAME):
                self.dashboard.show(step, self.folder / name)
