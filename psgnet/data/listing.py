"""What a folder holds, in the order that a person would give."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

from psgnet.data.images import IMAGE_SUFFIXES
from psgnet.errors import reading


def list_entries(folder: Path) -> list[Path]:
    """Less hidden things, in natural order: f_2 before f_10. Nothing, if there is no such folder."""
    with reading(folder, "a folder"):
        entries = list(folder.iterdir()) if folder.is_dir() else []
    return sorted((path for path in entries if not path.name.startswith((".", "__MACOSX"))), key=_natural_order)


def list_folders(folder: Path, prefix: str = "") -> list[Path]:
    return [path for path in list_entries(folder) if path.name.startswith(prefix) and path.is_dir()]


def list_files(folder: Path, suffixes: Collection[str]) -> list[Path]:
    return [path for path in list_entries(folder) if path.suffix.lower() in suffixes]


def name_files(paths: list[Path]) -> dict[str, Path]:
    """By stem, or by whole name where stems clash."""
    uses = Counter(path.stem.casefold() for path in paths)
    return {path.stem if uses[path.stem.casefold()] == 1 else path.name: path for path in paths}


def images_in(folder: Path, prefix: str = "") -> dict[str, Path]:
    """The images whose names begin with `prefix`, by the rest of their stems."""
    paths = [path for path in list_files(folder, IMAGE_SUFFIXES) if path.name.startswith(prefix)]
    return {name.removeprefix(prefix): path for name, path in name_files(paths).items()}


def _natural_order(path: Path) -> tuple[list[str | int], str]:
    pieces = re.split(r"(\d+)", path.stem.casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path.name
