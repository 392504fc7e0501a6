"""DAVIS: JPEGImages/480p/<sequence>/, the same under Annotations/, and lists of sequences under ImageSets/."""

import logging
from collections import defaultdict
from pathlib import Path, PurePosixPath

from psgnet.data.clip import Clip
from psgnet.data.image_clip import ImageClip
from psgnet.data.listing import images_in, list_files, list_folders
from psgnet.errors import reading

RESOLUTIONS = ("480p", "Full-Resolution", "1080p")  # the first that is there is read

log = logging.getLogger(__name__)


class DavisClip(ImageClip):
    format = "DAVIS"


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    size = next((size for size in RESOLUTIONS if (folder / "JPEGImages" / size).is_dir()), "")
    sequences = {path.name: path for path in list_folders(folder / "JPEGImages" / size)}
    if not sequences:
        return []
    unsupervised = folder / "Annotations_unsupervised" / size
    masks = unsupervised if unsupervised.is_dir() else folder / "Annotations" / size
    splits = _read_splits(folder / "ImageSets", set(sequences))
    return [
        DavisClip(str(place / name), path, images_in(path), masks=images_in(masks / name), splits=splits[name])
        for name, path in sequences.items()
    ]


def _read_splits(sets: Path, present: set[str]) -> dict[str, tuple[str, ...]]:
    """Each sequence's splits. The lists of 2016, under 480p/, name frames by their paths."""
    lists = [path for year in ("480p", "2017", "2019") for path in list_files(sets / year, {".txt"})]
    splits: defaultdict[str, list[str]] = defaultdict(list)
    for path in lists:
        with reading(path, "text"):
            words = path.read_text("utf-8-sig").split()
        names = {PurePosixPath(word).parent.name or word for word in words}
        if names & present and (missing := sorted(names - present)):
            log.warning("%s: %d of its sequences are missing, such as %s", path, len(missing), missing[0])
        for name in names:
            splits[name].append(path.stem)
    return {name: tuple(splits[name] or ["unlisted"] * bool(lists)) for name in present}
