"""Reading and writing files without losing any."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from psgnet.errors import InputError, reading

PARTIAL_FILES = ".*.partial"


def read_json(path: Path) -> Any:
    with reading(path, "JSON"):
        return json.loads(path.read_bytes())


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a name to write to. It becomes `path` in one step, and only if the writing succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(PARTIAL_FILES.replace("*", uuid.uuid4().hex))
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_durably(path: Path, data: bytes) -> None:
    """Even after a loss of power, `path` holds all of its old bytes or all of these."""
    with replacing(path) as partial, partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())


def check_output(folder: Path, results: list[str], overwrite: bool, advice: str = "--overwrite") -> None:
    """Refuse an output `folder` that already holds any of these `results`, unless asked to overwrite them."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder")
    for name in results:
        if (folder / name).exists() and not overwrite:
            raise InputError(f"{folder}: already holds {name}; choose another place, or pass {advice}")


def check_output_file(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path}: is a folder, not a file")
    check_output(path.parent, [path.name], overwrite)


def check_version(path: Path, found: object, known: int) -> None:
    if found != known:
        raise InputError(f"{path}: has format version {found}, and this psgnet reads {known}; upgrade it")
