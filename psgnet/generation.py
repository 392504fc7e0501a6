"""`generate`: simulated clips as a data set, made on every core."""

import json
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np
from joblib import Parallel, cpu_count, delayed

from psgnet.errors import InputError, suggest
from psgnet.export.clip_folder import write_frame
from psgnet.files import check_output
from psgnet.progress import progress_bar
from psgnet.synth.assets import MESH_SUFFIXES, Assets, load_texture, load_thing
from psgnet.synth.paints import Paints
from psgnet.synth.physics import FRAME_RATE
from psgnet.synth.scenes import SCENES

MOVING_SHARES = {"still": 0.0, "moving": 1.0, "mixed": 0.5}  # of the clips
MAX_CLIPS, MAX_FRAMES, SIDES = 1_000_000, 100_000, (16, 2048)
POSES_NAME = "poses.json"
PIXELS_PER_WORKER = 20 * 128 * 128  # less work than this does not repay starting a process


def generate(
    out: str | Path,
    scene: str = "playroom",
    clips: int = 100,
    *,
    frames: int = 4,
    size: int | tuple[int, int] = 128,
    camera: str = "still",
    seed: int = 0,
    assets: str | Path | None = None,
    overwrite: bool = False,
    progress: bool = False,
) -> Path:
    """Write clip folders 00000, 00001, ... in `out`, with RGB, depth, normals, masks and the camera.

    `scene` is `playroom` or `primitives`, and `camera` is `still`, `moving` or `mixed`. `size` is a side, or
    (width, height). `assets` is a folder of meshes and textures to add to a playroom.
    A clip depends on the seed and its own number, and not on how many there are.
    """
    out, (width, height) = Path(out), size if isinstance(size, tuple | list) else (size, size)
    for name, value, choices in (("scene", scene, SCENES), ("camera", camera, MOVING_SHARES)):
        if value not in choices:
            raise InputError(f"no {name} is called '{value}'; {suggest(value, choices)}")
    limits = {"clips": (clips, 1, MAX_CLIPS), "frames": (frames, 1, MAX_FRAMES), "the seed": (seed, 0, 2**63)}
    for name, (number, least, most) in (limits | {"width": (width, *SIDES), "height": (height, *SIDES)}).items():
        if not least <= number <= most:
            raise InputError(f"{name} must be from {least} to {most}, not {number}")
    if assets is not None and scene != "playroom":
        raise InputError(f"{assets}: assets go into the playroom, and not into {scene}")
    library = Assets() if assets is None else Assets.find(Path(assets), skip=out)
    earlier = _earlier_clips(out, overwrite)

    workers = min(cpu_count(), clips, 1 + clips * frames * width * height // PIXELS_PER_WORKER)
    list(_spread(_check_asset, [*library.meshes, *library.textures], workers))
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=out) as unfinished, progress_bar("Generating", progress) as report:
        make = partial(_make_clip, Path(unfinished).absolute(), scene, library, frames, (height, width), camera, seed)
        for done, clip in enumerate(_spread(make, range(clips), workers), 1):
            while earlier:  # only once there is something to put in their place
                shutil.rmtree(earlier.pop())
            clip.rename(out / clip.name)
            report(done / clips, "")
    return out


def _earlier_clips(out: Path, overwrite: bool) -> list[Path]:
    """Those that this command wrote before. It never replaces anything else."""
    numbered = sorted(path for path in out.glob("*") if re.fullmatch(r"\d{5,6}", path.name))
    for path in numbered:
        if not (path / POSES_NAME).is_file():
            raise InputError(f"{out}: holds {path.name}, which is not a generated clip; choose another place")
    check_output(out, [path.name for path in numbered], overwrite)
    return numbered


def _spread(function: Callable[[Any], Any], items: Iterable[Any], workers: int) -> Iterator[Any]:
    return Parallel(workers, return_as="generator", initializer=cv2.setNumThreads, initargs=(1,))(
        map(delayed(function), items)
    )


def _check_asset(path: Path) -> None:
    (load_thing if path.suffix.lower() in MESH_SUFFIXES else load_texture)(path)


def _make_clip(
    folder: Path, kind: str, assets: Assets, frames: int, shape: tuple[int, int], camera: str, seed: int, index: int
) -> Path:
    random, clip = np.random.default_rng([seed, index]), folder / f"{index:05d}"
    scene = SCENES[kind](Paints(random, assets), frames, random.random() < MOVING_SHARES[camera])
    for frame, ids in scene.film(shape, random):
        write_frame(clip, frame, scene.camera, ids)
    poses = {"frame_rate": FRAME_RATE, "camera_to_world": [view.matrix().round(6).tolist() for view in scene.views]}
    (clip / POSES_NAME).write_text(json.dumps(poses))
    return clip
