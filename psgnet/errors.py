"""The one error that users are meant to see."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Something the user gave cannot be used. The message is one line: the file, then the cause."""


@contextmanager
def reading(path: Path, kind: str, *faults: type[Exception]) -> Iterator[None]:
    """Turn a library's `faults`, and the system's, into an error that names the file."""
    faults = (OSError, ValueError, *faults)
    try:
        yield
    except InputError:
        raise
    except faults as error:
        cause = " ".join(str(getattr(error, "strerror", None) or error).split())
        raise InputError(f"{path}: cannot be read as {kind} ({cause})") from error


def describe(error: InputError | OSError, place: object = "error") -> str:
    """One line: the file, or else the `place`, and then the cause."""
    return f"{error.filename or place}: {error.strerror or error}" if isinstance(error, OSError) else str(error)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The end of a message about an unknown `word`."""
    known = list(choices)
    close = get_close_matches(word, known, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(known)}"
