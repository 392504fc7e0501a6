"""The shipped weights beside the classical peers, on the same frames, and the commands that must feel quick."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle, islice
from shutil import which

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright
from skimage.segmentation import felzenszwalb, quickshift

import psgnet
from benchmarks.bench import Bench, labelled_frames, seconds
from benchmarks.classical import by_quickshift_pp
from benchmarks.footage import filmed, frames_of, to_and_fro, write_video
from psgnet.data.clip import Frame
from psgnet.data.resize import resize_nearest, resize_rgb

FRAMES, SHAPE, ROUNDS = 120, (128, 128), 5
FEW = 4  # frames for the slow peers
VIDEO_FRAMES = 300
BROWSER_FLAGS = ["--disable-gpu", "--disable-quic"]


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    labelled = list(islice(cycle(labelled_frames(bench.split("val"))), FRAMES))
    frames = np.stack([resize_rgb(frame.rgb, SHAPE) for frame, _ in labelled])
    truth = np.stack([resize_nearest(ids, SHAPE) for _, ids in labelled])
    model, exact = psgnet.load(device="cpu"), psgnet.load(device="cpu", exact=True)
    masks = model.parse(frames, stills=True).masks()
    jobs = {
        "`model.parse(frames, stills=True).masks()`": (lambda: model.parse(frames, stills=True).masks(), FRAMES),
        "The same, with `exact=True`": (lambda: exact.parse(frames, stills=True).masks(), FRAMES),
        "Felzenszwalb": (lambda: [felzenszwalb(rgb, 600, 0.5, 50) for rgb in frames], FRAMES),
        "Quickshift": (lambda: [quickshift(rgb, 0.5, 3, 20) for rgb in frames[:FEW]], FEW),
        "Quickshift++": (lambda: [by_quickshift_pp(Frame("", rgb), 20, 0.1, 1) for rgb in frames[:FEW]], FEW),
        "`psgnet.score`": (lambda: psgnet.score(truth, masks), FRAMES),
    }
    times = defaultdict(list)
    for _ in range(ROUNDS):  # in turns, so that a slow spell hits all alike
        for name, (job, count) in jobs.items():
            times[name].append(seconds(job) / count)
    yield from ({"Call": name, "ms a frame": f"{1000 * statistics.median(taken):.2f}"} for name, taken in times.items())

    work = bench.new_folder("speed")
    Image.fromarray(frames[0]).save(work / "one.png")
    video = bench.video or write_video(
        work / "720p.mp4", to_and_fro(list(frames_of(filmed(bench.folder, 1280, 720, 30))), VIDEO_FRAMES)
    )
    count = sum(1 for _ in frames_of(video))
    commands = {
        "`psgnet --help`": (ROUNDS, "--help"),
        "`segment`, one image": (ROUNDS, "segment", work / "one.png", "--out", work, "--overwrite"),
        f"`segment`, {count} frames of video": (1, "segment", video, "--out", work, "--overwrite"),
        "`report`, the same video": (1, "report", video, "--out", work / "report.html"),
        "`generate`, 800 frames": (1, "generate", work / "generated", "--clips", 200),
    }
    for name, (rounds, *arguments) in commands.items():
        taken = statistics.median(bench.command(*arguments).seconds for _ in range(rounds))
        yield {"Command": name, "Seconds": f"{taken:.2f}"}
    if chromium := which("chromium"):
        with (
            sync_playwright() as driver,
            driver.chromium.launch(executable_path=chromium, args=BROWSER_FLAGS) as browser,
        ):
            page, report = browser.new_page(offline=True), work / "report.html"
            taken = seconds(lambda: (page.goto(report.as_uri()), page.wait_for_selector("#tree button")))
        yield {"Command": f"Opening that report, of {report.stat().st_size / 1e6:.0f} MB", "Seconds": f"{taken:.2f}"}
