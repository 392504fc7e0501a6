"""Inputs of the sizes that speed and memory are measured on."""

import shutil
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import cycle, islice
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

import psgnet
from psgnet.data.discovery import find_clips

RATE = 30


@cache
def filmed(folder: Path, width: int, height: int, frames: int) -> Path:
    """A clip folder of a playroom, seen by a moving camera."""
    out = folder / f"filmed-{width}x{height}-{frames}"
    return psgnet.generate(out, clips=1, frames=frames, size=(width, height), camera="moving", seed=3) / "00000"


def to_and_fro(items: list, count: int) -> Iterator:
    return islice(cycle(items + items[-2:0:-1]), count)


def lengthened(clip: Path, frames: int, out: Path) -> Path:
    """The clip folder, played forward and back."""
    for kind in ("rgb", "depth", "normals", "masks"):
        (out / kind).mkdir(parents=True)
        for index, path in enumerate(to_and_fro(sorted(clip.glob(f"{kind}/*")), frames)):
            (out / kind / f"{index:05d}.png").hardlink_to(path)
    shutil.copy(clip / "camera.json", out)
    return out


def frames_of(source: Path) -> Iterator[NDArray[np.uint8]]:
    return (frame.rgb for clip in find_clips(source) for frame in clip.frames())


def write_video(path: Path, frames: Iterable[NDArray[np.uint8]], repeats: int = 1) -> Path:
    """H.264. It is encoded once, and its packets are repeated."""
    with av.open(path, "w") as container:
        video, encoded = container.add_stream("libx264", RATE, {"bf": "0", "preset": "veryfast"}), []
        for index, rgb in enumerate(frames):
            if not index:
                video.height, video.width = rgb.shape[:2]
                container.start_encoding()
            picture = av.VideoFrame.from_ndarray(rgb, format="rgb24")
            picture.pts = index
            encoded += video.encode(picture)
        for index, original in enumerate([*encoded, *video.encode()] * repeats):
            packet = av.Packet(bytes(original))
            packet.stream, packet.time_base, packet.is_keyframe = video, Fraction(1, RATE), original.is_keyframe
            packet.pts = packet.dts = index
            container.mux(packet)
    return path
