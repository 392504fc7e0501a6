"""Peak memory of whole commands as their input grows. Needs Linux or macOS. FOLDER must be new.

usage: python benchmarks/memory.py MODEL FOLDER [stream] [clips] [hour]
"""

import json
import os
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from psgnet.data.camera import Camera
from psgnet.data.clip import Frame
from psgnet.export.clip_folder import write_frame
from psgnet.segmentation import EXPORTERS
from psgnet.synth.assets import Assets
from psgnet.synth.paints import Paints
from psgnet.synth.scenes import primitives

PERIOD = 60  # frames after which a scene repeats
CLIPS, CLIP_FRAMES = 12_000, 4
TRAINING_MINUTES = 1


def scene(seed, shape, count):
    """Frames and true ids of solids that are pushed about."""
    random = np.random.default_rng(seed)
    return primitives(Paints(random, Assets()), count, moving=False).film(shape, random)


def measure(title, *arguments):
    command = [sys.executable, "-m", "psgnet", *map(str, arguments), "--overwrite"]
    environment = os.environ | {"PSGNET_CACHE": str(folder / "cache")}
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    print(f"{title}: {usage.ru_maxrss * (1 if sys.platform == 'darwin' else 1024) / 1e6:.0f} MB", flush=True)


def train(title, data):
    measure(title, "train", data, "--out", folder / "run", "--minutes", TRAINING_MINUTES)
    first, *_, last = map(json.loads, (folder / "run/metrics.jsonl").read_text().splitlines())
    print(f"  began at {first['seconds']} s with {first['frames']} frames; {last['step']} steps by {last['seconds']} s")


def stream():
    loop = list(scene(0, (128, 128), PERIOD))
    for count in (300, 3000):
        clip = folder / f"frames-{count}"
        for index in range(count):
            frame, ids = loop[index % PERIOD]
            write_frame(clip, Frame(f"{index:05d}", frame.rgb), Camera(), ids)
        options = "--model", model, "--out", folder / "out", "--export", *EXPORTERS
        measure(f"segment, every export, {count} frames", "segment", clip, *options)
        measure(f"evaluate, {count} frames", "evaluate", clip, "--model", model)


def clips():
    """A hundred scenes, each linked under many names: the cache treats them all as different."""
    for seed in range(100):
        for frame, _ in scene(seed, (128, 128), CLIP_FRAMES):
            write_frame(folder / "scenes" / str(seed), frame, Camera())
    (folder / "clips").mkdir()
    for index in range(CLIPS):
        (folder / "clips" / str(index)).symlink_to(folder / "scenes" / str(index % 100))
    train(f"train, {CLIPS} clips", folder / "clips")


def hour():
    """Two seconds of 640x360 at 30 frames a second, whose packets are repeated."""
    frames = [av.VideoFrame.from_ndarray(frame.rgb, format="rgb24") for frame, _ in scene(0, (360, 640), PERIOD)]
    with av.open(folder / "hour.mp4", "w") as container:
        video = container.add_stream("libx264", 30, {"bf": "0"}, width=640, height=360)
        container.start_encoding()
        for index, frame in enumerate(frames):
            frame.pts = index
        encoded = [(bytes(each), each.is_keyframe) for frame in [*frames, None] for each in video.encode(frame)]
        for index in range(3600 * 30):
            data, is_keyframe = encoded[index % PERIOD]
            packet = av.Packet(data)
            packet.stream, packet.time_base, packet.is_keyframe = video, Fraction(1, 30), is_keyframe
            packet.pts = packet.dts = index
            container.mux(packet)
    train("train, an hour of video", folder / "hour.mp4")


model, folder = sys.argv[1], Path(sys.argv[2]).absolute()
folder.mkdir(parents=True)
for name in sys.argv[3:] or ("stream", "clips", "hour"):
    {"stream": stream, "clips": clips, "hour": hour}[name]()
