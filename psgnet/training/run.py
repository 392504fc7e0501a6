"""A run folder: the config, the logbook, the weights and a checkpoint."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
import yaml

from psgnet.errors import InputError
from psgnet.files import PARTIAL_FILES, write_durably
from psgnet.model.network import Network
from psgnet.model.weights import WEIGHTS_NAME, save_weights
from psgnet.training.checkpoint import Checkpoint
from psgnet.training.dashboard import Dashboard
from psgnet.training.logbook import CURVES_NAME, LOG_NAME, PANEL_NAME, Logbook
from psgnet.training.optimiser import Optimiser

CONFIG_NAME, CHECKPOINT_NAME = "config.yaml", "checkpoint.safetensors"
RUN_FILES = [WEIGHTS_NAME, LOG_NAME, CONFIG_NAME, CHECKPOINT_NAME, CURVES_NAME, PANEL_NAME]
FORMAT_VERSION = 1


class Run:
    def __init__(self, folder: Path, checkpoint: Checkpoint, started: float, device: str) -> None:
        """Bring the folder to the state of `checkpoint`. `started` is when an unbroken run would have begun."""
        self.folder, self.checkpoint, self.started = folder, checkpoint, started
        self.job, self.position = checkpoint.job, checkpoint.position
        for leftover in folder.glob(PARTIAL_FILES):
            leftover.unlink()
        checkpoint.save(folder / CHECKPOINT_NAME)  # first, so that whatever else is there can be resumed
        write_durably(
            folder / CONFIG_NAME, yaml.safe_dump(self.job.config.model_dump(mode="json"), sort_keys=False).encode()
        )
        self.logbook = Logbook(folder, self.position.log_bytes, started)
        if not self.logbook.size:
            facts = {"seed": self.job.seed, "frames": self.position.frames, "rgb_only": self.job.rgb_only}
            self.logbook.write(0, format_version=FORMAT_VERSION, **facts, device=device)

    @contextmanager
    def mirrored(self) -> Iterator[None]:
        """Copy the log to a dashboard meanwhile. One that is new to this run first gets the log so far."""
        logbook, new = self.logbook, not self.position.dashboard_id
        with logbook.guard(Dashboard.NAME):
            run_id, config = self.position.dashboard_id or uuid.uuid4().hex, self.job.model_dump(exclude={"clips"})
            logbook.dashboard = Dashboard(self.folder, run_id, config.pop("config") | config)
            self.position.dashboard_id = run_id
            for record in logbook.read() if new else ():
                logbook.dashboard.send(record)
        try:
            yield
        finally:
            if logbook.dashboard:
                with logbook.guard(Dashboard.NAME):
                    logbook.dashboard.close(finished=self.position.spent >= 1)

    def save(self, network: Network, optimiser: Optimiser) -> None:
        checkpoint = self.checkpoint
        checkpoint.network, checkpoint.optimiser = network.state_dict(), optimiser.state()
        self.check_finite(*checkpoint.network.values(), *checkpoint.optimiser.values())
        self.position.seconds = time.monotonic() - self.started
        self.position.log_bytes = self.logbook.size
        checkpoint.save(self.folder / CHECKPOINT_NAME)
        save_weights(network, self.job.config, self.folder / WEIGHTS_NAME)

    def check_finite(self, *tensors: torch.Tensor) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            raise InputError(
                f"{self.folder}: training gave NaN or infinity after step {self.position.step}, and the last "
                "checkpoint is kept; --resume with a lower training.learning_rate"
            )
