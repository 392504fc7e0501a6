"""Taskonomy: <building>/<task>/, or <task>/.../<building>/. It has no instance masks, so it serves for training."""

import csv
from collections import defaultdict
from pathlib import Path, PurePosixPath

from psgnet.data.clip import Clip
from psgnet.data.formats.gibson import View, by_view, one_view
from psgnet.data.listing import list_folders
from psgnet.errors import reading

VIEWS = "point_*_view_*_domain_rgb.*"
TASKS = ("rgb", "depth_zbuffer", "normal", "point_info")


class TaskonomyView(View):
    format = "Taskonomy"


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    if not any((folder / "rgb").rglob(VIEWS)):
        return []
    clips: list[Clip] = []
    splits = _read_splits(folder)
    for route in _routes(folder, PurePosixPath("rgb")):
        rgb, depth, normals, poses = (
            by_view(folder.joinpath(*(task if part == "rgb" else part for part in route.parts))) for task in TASKS
        )
        inner = [part for part in route.parts if part not in ("rgb", "taskonomy")]
        building = (inner[-1] if inner else folder.resolve().name).lower()
        clips += [
            TaskonomyView(
                str(place.joinpath(*inner, view)),
                path,
                *(one_view(files, view) for files in (rgb, depth, normals)),
                pose=poses.get(view),
                splits=tuple(splits.get(building) or ["unlisted"] * bool(splits)),
            )
            for view, path in rgb.items()
        ]
    return clips


def _routes(folder: Path, route: PurePosixPath) -> list[PurePosixPath]:
    """The ways from `folder` to each building's RGB."""
    if any((folder / route).glob(VIEWS)):
        return [route]
    return [found for inner in list_folders(folder / route) for found in _routes(folder, route / inner.name)]


def _read_splits(folder: Path) -> dict[str, list[str]]:
    """Each building's splits, from the set's train_val_test_<size>.csv in or beside `folder`."""
    splits: defaultdict[str, list[str]] = defaultdict(list)
    for path in (path for home in (folder, folder.absolute().parent) for path in home.glob("train_val_test_*.csv")):
        size = path.stem.removeprefix("train_val_test_")
        with reading(path, "a table of splits", KeyError, TypeError), path.open(encoding="utf-8-sig") as table:
            for row in csv.DictReader(table):
                for split in ("train", "val", "test"):
                    splits[row["id"].lower()] += [split, f"{size}-{split}"] * int(row[split])
    return splits
