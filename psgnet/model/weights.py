"""Weights on disk: one safetensors file that carries its config and its format version."""

import json
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from psgnet.config import Config, validate
from psgnet.errors import InputError, reading
from psgnet.files import check_version, write_durably
from psgnet.model.network import Network

FORMAT_VERSION = 1
WEIGHTS_NAME = "model.safetensors"
SHIPPED, SHIPPED_PATH = "shipped", Path(__file__).with_name("shipped.safetensors")


def save_weights(network: Network, config: Config, path: Path) -> None:
    header = {"format_version": FORMAT_VERSION, "config": config.model_dump(), "taught": sorted(network.taught)}
    write_tensors(path, network.state_dict(), "psgnet", header)


def load_weights(model: str | Path, config: Config | None = None) -> tuple[Network, Config]:
    """From a weights file, a run folder or `shipped`. A `config`, if given, takes the place of the stored one."""
    path = Path(model) / WEIGHTS_NAME if Path(model).is_dir() else Path(model)
    if str(model) == SHIPPED and not path.exists():
        path = SHIPPED_PATH
    tensors, header = read_tensors(path, "psgnet", FORMAT_VERSION)
    config = config or validate(Config, header.get("config"), path)
    return fill_network(config, tensors, header["taught"], path), config


def fill_network(config: Config, tensors: dict[str, Tensor], taught: list[str], path: Path) -> Network:
    network = Network(config.model)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path}: its tensors do not fit the network that the config describes") from error
    network.taught = set(taught)
    return network


def write_tensors(path: Path, tensors: dict[str, Tensor], key: str, header: dict[str, Any]) -> None:
    """The `header` goes in the file's metadata, as JSON under `key`."""
    write_durably(
        path, save({name: value.cpu().contiguous() for name, value in tensors.items()}, {key: json.dumps(header)})
    )


def read_tensors(path: Path, key: str, version: int) -> tuple[dict[str, Tensor], dict[str, Any]]:
    if not path.exists():
        raise InputError(f"{path}: no such file")
    with reading(path, "psgnet weights", SafetensorError), safe_open(path, "pt") as file:
        header = json.loads((file.metadata() or {}).get(key, "{}"))
        tensors = {name: tensor.clone() for name, tensor in file.get_tensors().items()}  # or they would map the file
    if "format_version" not in header:
        raise InputError(f"{path}: holds tensors, but not psgnet's {'weights' if key == 'psgnet' else key}")
    check_version(path, header["format_version"], version)
    return tensors, header
