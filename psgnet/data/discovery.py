"""From a path to the clips under it."""

import logging
from collections.abc import Collection, Iterator
from pathlib import Path, PurePosixPath

from psgnet.data.clip import Clip
from psgnet.data.formats import clip_folder, davis, eisen, kubric, movi, psgnet_records, stanford, taskonomy, tdw
from psgnet.data.formats.tdw_hdf5 import HDF5_SUFFIXES, open_trial
from psgnet.data.image_clip import ImageClip
from psgnet.data.images import IMAGE_SUFFIXES
from psgnet.data.listing import images_in, list_entries, name_files
from psgnet.data.video import VIDEO_SUFFIXES, VideoClip
from psgnet.errors import InputError, suggest

# Each gives the clips of a folder that is laid out its way, and else none. The Gibson sets have an rgb/ too.
LAYOUTS = (davis, eisen, psgnet_records, movi, kubric, tdw, stanford, taskonomy, clip_folder)
CLIP_SUFFIXES = VIDEO_SUFFIXES | HDF5_SUFFIXES

log = logging.getLogger(__name__)


def find_clips(
    source: str | Path, split: str | None = None, usual_split: str = "all", skip: Collection[Path] = ()
) -> list[Clip]:
    """The clips in a file, a data set, or a tree of these less the folders in `skip`.

    Each has a name of its own, which in a tree is its path from `source`. If no `split` is named, a data set that has
    the `usual_split` gives that.
    """
    source = Path(source)
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    barred = {folder.resolve() for folder in skip}
    clips = list(_search(source, PurePosixPath(), barred)) if source.is_dir() else _open_file(source, source.stem)
    if not clips:
        raise InputError(f"{source}: holds no images, videos or data sets")
    names: set[str] = set()
    for clip in clips:
        clip.name = source.resolve().name if clip.name == "." else clip.name
        while clip.name.casefold() in names:
            clip.name += clip.path.suffix or "_"
        names.add(clip.name.casefold())
    return _choose(clips, source, split, usual_split)


def _choose(clips: list[Clip], source: Path, split: str | None, usual: str) -> list[Clip]:
    known = sorted({name for clip in clips for name in clip.splits})
    if (split or usual) == "all" or not (split or known):
        return clips
    if split and split not in known:
        advice = suggest(split, [*known, "all"]) if known else "it has no splits, so name the folder that you want"
        raise InputError(f"{source}: has no clips in a split called '{split}'; {advice}")
    if split:
        return [clip for clip in clips if split in clip.splits]
    if usual not in known:
        log.info("%s: has no %s split, so all of it is used.", source, usual)
        return clips
    chosen = [clip for clip in clips if usual in clip.splits or not clip.splits]
    log.info("%s: using the %s split, %d of %d clips.", source, usual, len(chosen), len(clips))
    return chosen


def _open_file(path: Path, name: str) -> list[Clip]:
    if path.suffix.lower() in IMAGE_SUFFIXES:
        return [ImageClip(name, path, {name: path})]
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return [VideoClip(name, path)]
    if path.suffix.lower() in HDF5_SUFFIXES:
        return open_trial(path, name)
    if clips := movi.open_shard(path, PurePosixPath()):
        return clips
    suffixes = " ".join(sorted(IMAGE_SUFFIXES | CLIP_SUFFIXES))
    raise InputError(f"{path}: not a known kind of image or video ({suffixes}); for a data set, name its folder")


def _search(folder: Path, place: PurePosixPath, barred: set[Path]) -> Iterator[Clip]:
    barred = barred | {folder.resolve()}  # a link may lead back up the tree
    for layout in LAYOUTS:
        if clips := layout.find(folder, place):
            yield from clips
            return
    entries = list_entries(folder)
    folders = [path for path in entries if path.is_dir() and path.resolve() not in barred]
    inside = [clip for path in folders for clip in _search(path, place / path.name, barred)]
    files = [path for path in entries if path.suffix.lower() in CLIP_SUFFIXES and not path.is_dir()]
    trials = [path for path in files if path.suffix.lower() in HDF5_SUFFIXES]
    if trials or any(clip.path.parent == folder and isinstance(clip, clip_folder.ClipFolder) for clip in inside):
        files = trials  # images and videos beside these are their previews
    elif images := images_in(folder):
        yield ImageClip(str(place), folder, images)
    for stem, path in name_files(files).items():
        yield from _open_file(path, str(place / stem))
    yield from inside
