"""Writing files without losing any."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from psgnet.errors import InputError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to. It becomes `path` in one step, and only if the writing succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_output(folder: Path, results: list[str], overwrite: bool) -> None:
    """Refuse an output `folder` that already holds any of these `results`, unless asked to overwrite them."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    for name in results:
        if (folder / name).exists() and not overwrite:
            raise InputError(f"{folder}: already holds {name}; choose another folder, or pass --overwrite")
