"""From a path to the clips under it."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from psgnet.data.clip import Clip
from psgnet.data.folders import ImageClip, list_entries, name_files
from psgnet.data.images import IMAGE_SUFFIXES
from psgnet.data.video import VIDEO_SUFFIXES, VideoClip
from psgnet.errors import InputError


def find_clips(source: str | Path, skip: Path | None = None) -> list[Clip]:
    """The clips in an image, a video, a clip folder, a folder of frames, or a tree of these less the folder `skip`.

    Each has a name of its own, which in a tree is its path from `source`.
    """
    source = Path(source)
    if not source.exists():
        raise InputError(f"{source}: no such file or folder")
    if not source.is_dir():
        if source.suffix.lower() in IMAGE_SUFFIXES:
            return [ImageClip(source.stem, source, rgb={source.stem: source})]
        if source.suffix.lower() in VIDEO_SUFFIXES:
            return [VideoClip(source.stem, source)]
        raise InputError(
            f"{source}: not a known kind of image or video ({' '.join(sorted(IMAGE_SUFFIXES | VIDEO_SUFFIXES))})"
        )
    clips = list(_search(source, PurePosixPath(), {skip.resolve()} if skip else set()))
    if not clips:
        raise InputError(f"{source}: holds no images, videos or clip folders")
    names: set[str] = set()
    for clip in clips:
        while clip.name.casefold() in names:
            clip.name += clip.path.suffix or "_"
        names.add(clip.name.casefold())
    return clips


def _search(folder: Path, place: PurePosixPath, barred: set[Path]) -> Iterator[Clip]:
    name = str(place) if place.name else folder.resolve().name
    if (folder / "rgb").is_dir():
        yield ImageClip.from_clip_folder(name, folder)
        return
    barred = barred | {folder.resolve()}  # a link may lead back up the tree
    entries = list_entries(folder)
    folders = [path for path in entries if path.is_dir() and path.resolve() not in barred]
    files = [path for path in entries if not path.is_dir()]
    if not any((path / "rgb").is_dir() for path in folders):  # loose files beside clip folders are previews
        if images := [path for path in files if path.suffix.lower() in IMAGE_SUFFIXES]:
            yield ImageClip(name, folder, rgb=name_files(images))
        for stem, path in name_files([path for path in files if path.suffix.lower() in VIDEO_SUFFIXES]).items():
            yield VideoClip(str(place / stem), path)
    for path in folders:
        yield from _search(path, place / path.name, barred)
