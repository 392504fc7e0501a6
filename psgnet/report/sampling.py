"""Which frames of a large source are worth a look."""

import numpy as np


def share_out(lengths: list[int], budget: int, least: int) -> dict[int, int]:
    """How many frames to take from which clips, by index, with at most `budget` in all.

    Clips are evenly spaced, and as many as can each have `least` frames, or all of their own.
    """
    count = len(lengths)
    while (wanted := sum(min(lengths[index], least) for index in evenly(len(lengths), count))) > budget and count > 1:
        count = max(min(count * budget // wanted, count - 1), 1)
    taken = {}
    for done, index in enumerate(sorted(evenly(len(lengths), count), key=lengths.__getitem__)):
        taken[index] = min(lengths[index], budget // (count - done))
        budget -= taken[index]
    return dict(sorted(taken.items()))


def evenly(length: int, count: int) -> list[int]:
    """`count` indices from the first to the last, or all of them if there are fewer."""
    return np.linspace(0, length - 1, min(count, length)).round().astype(int).tolist()
