"""Which frames of a clip are worth comparing. Keyframes are spaced by how far things move, whatever the frame rate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Generic, TypeVar

from psgnet.motion.flow import Image, Match, match

Item = TypeVar("Item")

# A new keyframe comes once things, or the camera, have moved this many reference pixels.
STEP, CAMERA_STEP = 1.5, 6.0
LAST_STEP = 0.5  # enough for the last frame of a shot, which has no better to wait for
MAX_GAP = 120  # frames


@dataclass(frozen=True)
class _Span(Generic[Item]):
    """A keyframe, and the frames up to the next."""

    view: Image
    items: list[Item]
    back: Match | None  # with the keyframe before; None at the start of a shot


def with_matches(frames: Iterable[tuple[Item, Image]]) -> Iterator[tuple[Item, list[Match]]]:
    """Each frame's item, in order. A keyframe's comes with its matches to the keyframes before and after it."""
    for span, after in pairwise(chain(_spans(frames), [None])):
        if span:
            ahead = match(span.view, after.view) if after and after.back else None
            yield span.items[0], [found for found in (span.back, ahead) if found]
            yield from ((item, []) for item in span.items[1:])


def _spans(frames: Iterable[tuple[Item, Image]]) -> Iterator[_Span[Item]]:
    span: _Span[Item] | None = None
    latest: Match | None = None  # of the span's last frame with its first
    for item, view in frames:
        back = match(view, span.view) if span else None
        if span is None or back is None:
            yield from _end_shot(span, latest)
            span, latest = _Span(view, [item], None), None
        elif back.pace >= STEP or back.camera_pace >= CAMERA_STEP or len(span.items) >= MAX_GAP:
            yield span
            span, latest = _Span(view, [item], back), None
        else:
            span.items.append(item)
            latest = back
    yield from _end_shot(span, latest)


def _end_shot(span: _Span[Item] | None, latest: Match | None) -> list[_Span[Item]]:
    if span and latest and latest.pace >= LAST_STEP:
        return [span, _Span(latest.rgb, [span.items.pop()], latest)]
    return [span] if span else []
