"""`inspect`: what a source holds, as psgnet reads it, so that a misread shows before a long run."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from psgnet.config import load_config
from psgnet.data.clip import Clip, Frame
from psgnet.data.discovery import find_clips
from psgnet.data.resize import resize_nearest, resize_rgb, working_shape
from psgnet.files import check_output_file
from psgnet.graph.pictures import Picture, depth_picture, normals_picture, overlay, save_picture
from psgnet.report.contact_sheet import TILE, contact_sheet
from psgnet.teachers.records import make_records

SAMPLE_CLIPS, SAMPLE_FRAMES = 8, 60


@dataclass
class Glance:
    """What the start of one clip shows."""

    size: str
    fov_y_degrees: float | None
    depth_range: list[float]  # metres; empty without depth
    passes: dict[str, Picture]
    lessons: dict[str, Picture] = field(default_factory=dict)  # by teacher


def inspect(
    data: str | Path, *, split: str | None = None, sheet: str | Path | None = None, overwrite: bool = False
) -> dict[str, Any]:
    """Counts are of all the clips; the other facts are from a sample of them. `sheet` is a picture file to write."""
    if sheet is not None:
        check_output_file(Path(sheet), overwrite)
    clips = find_clips(data, split)
    sample = [clips[index] for index in np.unique(np.linspace(0, len(clips) - 1, SAMPLE_CLIPS).round().astype(int))]
    glances = {clip.name: _glance(clip) for clip in sample}
    if sheet is not None:
        rows = {
            name: seen.passes | {f"{teacher} teacher": picture for teacher, picture in seen.lessons.items()}
            for name, seen in glances.items()
        }
        save_picture(contact_sheet(rows), Path(sheet))
    depths = [depth for seen in glances.values() for depth in seen.depth_range]
    return {
        "format": ", ".join(dict.fromkeys(clip.format for clip in clips)),
        "clips": len(clips),
        "frames": sum(map(len, clips)),
        "splits": dict(sorted(Counter(name for clip in clips for name in clip.splits).items())),
        "clips_sampled": len(sample),
        "sizes": sorted({seen.size for seen in glances.values()}),
        "passes": list(dict.fromkeys(name for seen in glances.values() for name in seen.passes)),
        "depth_range_metres": [round(min(depths), 3), round(max(depths), 3)] if depths else [],
        "fov_y_degrees": sorted({seen.fov_y_degrees for seen in glances.values() if seen.fov_y_degrees}),
        "teachers": sorted({name for seen in glances.values() for name in seen.lessons}),
    }


def _glance(clip: Clip) -> Glance:
    first, size = next(clip.frames(geometry=True)), load_config().model.image_size
    known = np.empty(0) if first.depth is None else first.depth[first.depth > 0]
    seen = Glance(
        size=f"{first.rgb.shape[1]}x{first.rgb.shape[0]}",
        fov_y_degrees=round(clip.camera.fov_y_degrees, 1) if len(known) else None,
        depth_range=[float(known.min()), float(known.max())] if len(known) else [],
        passes=_pictures(clip, first),
    )
    pieces = clip.pieces()
    trials = {
        "geometry": make_records([first], clip.camera, size, motion=False),
        "motion": make_records(
            islice(pieces[len(pieces) // 2].frames(), SAMPLE_FRAMES), clip.camera, size, motion=True
        ),
    }
    for teacher, records in trials.items():
        if taught := next((record[0] for record in records if (record["objects"] > 0).any()), None):
            seen.lessons[teacher] = overlay(np.array(taught["rgb"]), taught["objects"])
    return seen


def _pictures(clip: Clip, frame: Frame) -> dict[str, Picture]:
    shape = working_shape(frame.rgb.shape, TILE)
    pictures = {"rgb": resize_rgb(frame.rgb, shape)}
    if frame.depth is not None:
        pictures["depth"] = depth_picture(resize_nearest(frame.depth, shape))
    if frame.normals is not None:
        pictures["normals"] = normals_picture(resize_nearest(frame.normals, shape))
    if labelled := clip.labelled_frames:
        under = pictures["rgb"] if labelled[0] == frame.name else np.zeros_like(pictures["rgb"])
        pictures["masks"] = overlay(under, resize_nearest(clip.true_ids(labelled[0]), shape))
    return pictures
