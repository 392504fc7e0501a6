"""A run folder: the config, a log of metrics, and the weights."""

import json
import time
from pathlib import Path

import yaml

from psgnet.config import Config
from psgnet.model.network import Network
from psgnet.model.weights import WEIGHTS_NAME, save_weights

CONFIG_NAME, LOG_NAME = "config.yaml", "metrics.jsonl"
RUN_FILES = [WEIGHTS_NAME, LOG_NAME, CONFIG_NAME]
FORMAT_VERSION = 1


class Run:
    def __init__(self, folder: Path, config: Config, started: float, **facts: object) -> None:
        """Start the folder's files afresh. The log opens with the `facts` of the run."""
        self.folder, self.config, self.started = folder, config, started
        folder.mkdir(parents=True, exist_ok=True)
        (folder / CONFIG_NAME).write_text(yaml.safe_dump(config.model_dump(mode="json"), sort_keys=False))
        (folder / LOG_NAME).write_text("")
        self.log(0, format_version=FORMAT_VERSION, **facts)

    def log(self, step: int, **values: object) -> None:
        with (self.folder / LOG_NAME).open("a") as log:
            print(json.dumps({"step": step, "seconds": round(time.monotonic() - self.started, 1), **values}), file=log)

    def save(self, network: Network) -> None:
        save_weights(network, self.config, self.folder / WEIGHTS_NAME)
