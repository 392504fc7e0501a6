"""Playroom as released with EISEN: images/model_split_<k>/<trial>/, the same under segments/, and meta.json."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from psgnet.data.clip import Clip
from psgnet.data.image_clip import ImageClip
from psgnet.data.images import colour_codes, read_rgb
from psgnet.data.listing import images_in, list_folders
from psgnet.errors import reading
from psgnet.files import read_json

VAL_GROUPS = [f"model_split_{number}" for number in range(4)]


@dataclass(kw_only=True)
class PlayroomClip(ImageClip):
    format = "Playroom (EISEN)"

    read_meta: Callable[[], Any]  # shared by all of the clips, and called only for masks

    def decode_ids(self, path: Path) -> NDArray[np.int32]:
        """The zone is a patch of floor with a colour of its own."""
        key = f"playroom_large_v3_images/{self.path.parent.name}/{self.path.name}.hdf5"
        with reading(self.path.parents[2] / "meta.json", "a list of zones", KeyError, TypeError):
            zone = int(self.read_meta()[key]["zone"])
        ids = colour_codes(read_rgb(path))
        return np.where(ids == zone, 0, ids)


def find(folder: Path, place: PurePosixPath) -> list[Clip]:
    read_meta = cache(partial(read_json, folder / "meta.json"))
    return [
        PlayroomClip(
            str(place / group.name / trial.name),
            trial,
            images_in(trial),
            masks=images_in(folder / "segments" / group.name / trial.name),
            splits=(_split(group.name, trial.name),),
            read_meta=read_meta,
        )
        for group in list_folders(folder / "images", "model_split_")
        for trial in list_folders(group)
    ]


def _split(group: str, trial: str) -> str:
    if trial[-1] in "012345678":
        return "train"
    return "val" if trial[-1] == "9" and group in VAL_GROUPS else "unlisted"
