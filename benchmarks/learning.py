"""The default recipe from scratch, with an empty cache."""

from collections.abc import Iterator

import psgnet
from benchmarks.bench import Bench, last_step, scored_rows

MINUTES = 15


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    run, cost = bench.train("--minutes", bench.minutes or MINUTES)
    yield {"Run": run, "Seconds": round(cost.seconds), "Steps": last_step(run), "Peak MB": round(cost.megabytes)}
    yield from scored_rows(bench, psgnet.load(run))
