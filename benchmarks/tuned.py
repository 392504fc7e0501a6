"""The shipped weights, fine-tuned on the training split."""

from collections.abc import Iterator

import psgnet
from benchmarks.bench import Bench, scored_rows

MINUTES = 3


def measure(bench: Bench) -> Iterator[dict[str, object]]:
    run, _ = bench.train("--init", "shipped", "--minutes", bench.minutes or MINUTES)
    yield from scored_rows(bench, psgnet.load(run))
