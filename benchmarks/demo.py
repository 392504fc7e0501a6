"""`psgnet demo`, with an empty cache."""

from collections.abc import Iterator

import psgnet
from benchmarks.bench import Bench, mask_columns


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    out = bench.new_folder("demo")
    cost = bench.command("demo", "--out", out, *("--minutes", bench.minutes) * bool(bench.minutes))
    yield {"Seconds": round(cost.seconds), **mask_columns(psgnet.evaluate(out / "val", predictions=out / "masks"))}
