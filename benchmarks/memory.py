"""Peak memory of training, and how soon it begins, on far more data than a minute can read. All is generated."""

from collections.abc import Iterator

import psgnet
from benchmarks.bench import Bench, logged
from benchmarks.footage import RATE, filmed, frames_of, to_and_fro, write_video

CLIPS, SCENES = 12_000, 100
PERIOD = 2 * RATE  # frames after which the video repeats


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    work = bench.new_folder("memory")
    scenes = sorted(psgnet.generate(work / "scenes", clips=SCENES).iterdir())
    (work / "clips").mkdir()
    for index in range(CLIPS):  # the cache takes them all for different clips
        (work / "clips" / str(index)).symlink_to(scenes[index % SCENES])
    loop = to_and_fro(list(frames_of(filmed(bench.folder, 640, 360, PERIOD // 2 + 1))), PERIOD)
    sources = {
        f"{CLIPS:,} clips of four RGB-D frames": work / "clips",
        "An hour of 640x360 video": write_video(work / "hour.mp4", loop, repeats=3600 * RATE // PERIOD),
    }
    for name, source in sources.items():
        cost = bench.command("train", source, "--out", work / "run", "--overwrite", "--minutes", 1)
        first = logged(work / "run")[0]
        yield {"`train --minutes 1` on": name, "Peak MB": round(cost.megabytes), "First step, s": first["seconds"]}
