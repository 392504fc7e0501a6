"""A run folder: the config, a log of metrics, the weights and a checkpoint."""

import json
import time
from pathlib import Path

import torch
import yaml

from psgnet.errors import InputError
from psgnet.files import PARTIAL_FILES, write_durably
from psgnet.model.network import Network
from psgnet.model.weights import WEIGHTS_NAME, save_weights
from psgnet.training.checkpoint import Checkpoint
from psgnet.training.optimiser import Optimiser

CONFIG_NAME, LOG_NAME, CHECKPOINT_NAME = "config.yaml", "metrics.jsonl", "checkpoint.safetensors"
RUN_FILES = [WEIGHTS_NAME, LOG_NAME, CONFIG_NAME, CHECKPOINT_NAME]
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
        with (folder / LOG_NAME).open("ab") as log:
            kept = log.truncate(min(self.position.log_bytes, log.tell()))
        if not kept:
            facts = {"seed": self.job.seed, "frames": self.position.frames, "rgb_only": self.job.rgb_only}
            self.log(0, format_version=FORMAT_VERSION, **facts, device=device)

    def log(self, step: int, **values: object) -> None:
        with (self.folder / LOG_NAME).open("a") as log:
            print(json.dumps({"step": step, "seconds": round(time.monotonic() - self.started, 1), **values}), file=log)

    def save(self, network: Network, optimiser: Optimiser) -> None:
        checkpoint = self.checkpoint
        checkpoint.network, checkpoint.optimiser = network.state_dict(), optimiser.state()
        checkpoint.random = {"cpu": torch.get_rng_state()}
        self.check_finite(*checkpoint.network.values(), *checkpoint.optimiser.values())
        self.position.seconds = time.monotonic() - self.started
        self.position.log_bytes = (self.folder / LOG_NAME).stat().st_size
        checkpoint.save(self.folder / CHECKPOINT_NAME)
        save_weights(network, self.job.config, self.folder / WEIGHTS_NAME)

    def check_finite(self, *tensors: torch.Tensor) -> None:
        if not all(tensor.isfinite().all() for tensor in tensors):
            raise InputError(
                f"{self.folder}: training gave NaN or infinity after step {self.position.step}, and the last "
                "checkpoint is kept; --resume with a lower training.learning_rate"
            )
