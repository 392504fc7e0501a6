"""Weights & Biases. It is imported only when asked for, and is sent the config, the scalars and the pictures alone."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from psgnet.errors import InputError
from psgnet.report.curves import scalars

START_SECONDS = 20  # that an unreachable server may hold a run up for


def check_installed() -> None:
    if not find_spec("wandb"):
        raise InputError("--wandb needs an extra: pip install 'psgnet[wandb]'")


class Dashboard:
    NAME = "Weights & Biases"

    def __init__(self, folder: Path, run_id: str, config: dict[str, Any]) -> None:
        """Opens the run with this id, or starts it. wandb's own environment variables choose the account and mode."""
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        settings = wandb.Settings(
            console="off",
            disable_git=True,
            save_code=False,
            init_timeout=START_SECONDS,
            x_disable_meta=True,
            x_disable_stats=True,
            x_save_requirements=False,
        )
        self.image = wandb.Image
        self.run = wandb.init(
            project=os.environ.get("WANDB_PROJECT", "psgnet"),
            name=os.environ.get("WANDB_NAME", folder.resolve().name),
            id=run_id,
            resume="allow",
            reinit="create_new",
            dir=folder,
            settings=settings,
        )
        self.run.config.update(config, allow_val_change=True)
        self.run.define_metric("*", step_metric="step")  # wandb's own step cannot go back, as a resumed run's does

    def send(self, record: dict[str, Any]) -> None:
        self.run.log(scalars(record))

    def show(self, step: int, picture: Path) -> None:
        self.run.log({"step": step, picture.stem: self.image(str(picture))})

    def close(self, finished: bool) -> None:
        self.run.finish(exit_code=int(not finished))
