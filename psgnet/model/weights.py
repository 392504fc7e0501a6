"""Weights on disk: one safetensors file that carries its config and its format version."""

import json
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save

from psgnet.config import Config, validate
from psgnet.errors import InputError, reading
from psgnet.files import replacing
from psgnet.model.network import Network

FORMAT_VERSION = 1
WEIGHTS_NAME = "model.safetensors"


def save_weights(network: Network, config: Config, path: Path) -> None:
    tensors = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    header = {"format_version": FORMAT_VERSION, "config": config.model_dump(), "taught": sorted(network.taught)}
    with replacing(path) as partial:
        partial.write_bytes(save(tensors, {"psgnet": json.dumps(header)}))


def load_weights(model: str | Path, config: Config | None = None) -> tuple[Network, Config]:
    """From a weights file or a run folder. A `config`, if given, takes the place of the stored one."""
    path = Path(model) / WEIGHTS_NAME if Path(model).is_dir() else Path(model)
    if not path.exists():
        raise InputError(f"{path}: no such file")
    with reading(path, "psgnet weights", SafetensorError), safe_open(path, "pt") as file:
        header = json.loads((file.metadata() or {}).get("psgnet", "{}"))
        tensors = file.get_tensors()
    if "format_version" not in header:
        raise InputError(f"{path}: holds weights, but not psgnet's")
    if header["format_version"] != FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {header['format_version']}, and this psgnet reads {FORMAT_VERSION}; upgrade it"
        )
    config = config or validate(Config, header.get("config"), path)
    network = Network(config.model)
    try:
        network.load_state_dict(tensors)
    except RuntimeError as error:
        raise InputError(f"{path}: its tensors do not fit the network that the config describes") from error
    network.taught = set(header["taught"])
    return network, config


def choose_device(name: str) -> torch.device:
    """`auto` is CUDA where there is a GPU, and otherwise the CPU."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if name == "auto":
        return torch.device("cuda" if gpus else "cpu")
    available = ["cpu", "cuda", *gpus] if gpus else ["cpu"]
    if name not in available:
        raise InputError(f"device '{name}' is not available here; choose from auto, {', '.join(available)}")
    return torch.device(name)
