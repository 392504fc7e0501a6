"""Stanford 2D-3D-S: area_<n>/data/{rgb,depth,normal,semantic,pose}/. Panoramas are not read."""

from pathlib import Path, PurePosixPath

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import VOID, Clip
from psgnet.data.formats.gibson import View, by_view, one_view
from psgnet.data.images import colour_codes, read_rgb
from psgnet.data.listing import list_folders
from psgnet.errors import InputError

UNKNOWN, MISSING = 0, 0x0D0D0D  # colour codes
TEST_AREAS = {"": "5", "2": "24", "3": "136"}  # by fold


class StanfordView(View):
    format = "Stanford 2D-3D-S"

    def decode_ids(self, path: Path) -> NDArray[np.int32]:
        ids = colour_codes(read_rgb(path))
        return np.where((ids == UNKNOWN) | (ids == MISSING), VOID, ids)


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    """`folder` is the whole set, an area, or an area's data/."""
    whole = [view for area in list_folders(folder, "area_") for view in _views(area / "data", place / area.name)]
    return whole or _views(folder / "data", place) or _views(folder, place)


def _views(data: Path, place: PurePosixPath) -> list[Clip]:
    if not any(data.glob("rgb/camera_*_domain_*")):
        return []
    rgb, depth, normals, masks, poses = (
        by_view(data / name) for name in ("rgb", "depth", "normal", "semantic", "pose")
    )
    if any(view.endswith("equirectangular") for view in rgb):
        raise InputError(f"{data}: holds panoramas, which are not read; use the area's data/ folder")
    if lost := sorted(masks.keys() - rgb.keys()):
        raise InputError(f"{masks[lost[0]]}: has no frame in {data / 'rgb'}")
    splits = _splits(data.absolute().parent.name)
    return [
        StanfordView(
            str(place / view),
            path,
            *(one_view(files, view) for files in (rgb, depth, normals, masks)),
            pose=poses.get(view),
            splits=splits,
        )
        for view, path in rgb.items()
    ]


def _splits(area: str) -> tuple[str, ...]:
    if not area.startswith("area_"):
        return ()
    folds = [("test" if area[5:6] in tested else "train") + fold for fold, tested in TEST_AREAS.items()]
    return (*folds, "val") if "test" in folds else tuple(folds)
