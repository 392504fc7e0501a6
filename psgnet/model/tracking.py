"""Object ids that hold through a clip: by overlap along the flow, or after an absence by place and colour."""

from dataclasses import dataclass
from itertools import chain, cycle

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.graph.level import MAX_ID, ObjectLevel
from psgnet.motion.flow import Match, warp

Floats = NDArray[np.float32]
Indices = NDArray[np.int64]

MAX_MISSED = 30  # frames for which a hidden object is waited for
MIN_OVERLAP, MIN_LIKENESS = 0.1, 0.15
COLOUR_SCALE = 0.2  # distance in RGB, from 0 to 1
DRIFT = 0.01  # doubt about a hidden object's place that each frame adds; the frame is 2 across
MEMORY = 0.85  # the weight of a track's past, a frame later


@dataclass
class Track:
    """What is known of one object. Its past is weighted by area, so a sliver seen last counts for little."""

    place: Floats  # [2], its centroid, or where that should be by now
    size: float  # its spread when last seen whole
    velocity: Floats  # [2], less the camera's
    colour: Floats  # [3]
    weight: float = 0.0
    missed: int = 0


class Tracker:
    """Takes one clip's frames in order. Its memory does not grow with the clip."""

    def __init__(self) -> None:
        self.tracks: dict[int, Track] = {}
        self.ids = np.zeros((1, 1), np.float32)  # [H, W], of the frame before
        self.numbers = chain.from_iterable(cycle([range(1, MAX_ID + 1)]))  # ids long out of use come round again

    def update(self, objects: ObjectLevel, owners: NDArray[np.int32], back: Match | None) -> Indices:
        """Ids [N] for a frame's `objects`, which own the pixels `owners` [H, W]; 0 for background.

        `back` matches this frame with the one before. Without it, every object is new.
        """
        ids, things = np.zeros(len(objects), np.int64), np.flatnonzero(~objects.background)
        if back is None:
            self.tracks = {}
        for track in self.tracks.values():
            track.place = track.place + track.velocity + _camera_velocity(back, track.place)
            track.missed += 1
        if back and self.tracks:
            known = np.array(sorted(self.tracks))
            _assign(ids, things, known, self._overlap(owners, known, back)[things], MIN_OVERLAP)
            left, hidden = things[ids[things] == 0], np.setdiff1d(known, ids)
            _assign(ids, left, hidden, self._likeness(objects, left, hidden), MIN_LIKENESS)
        for row in _largest_first(objects):
            ids[row] = ids[row] or next(number for number in self.numbers if number not in self.tracks)
            self._observe(int(ids[row]), objects, row, back)
        self.tracks = {number: track for number, track in self.tracks.items() if track.missed <= MAX_MISSED}
        self.ids = ids.astype(np.float32)[owners]
        return ids

    def _overlap(self, owners: NDArray[np.int32], known: Indices, back: Match) -> NDArray[np.float64]:
        """IoU [N, K] of each node with each known track's last mask, carried along the flow."""
        carried = np.searchsorted(known, warp(self.ids, back.flow, cv2.INTER_NEAREST), side="right")  # 0 for none
        span = len(known) + 1
        shared = np.bincount((owners * span + carried).ravel(), minlength=(owners.max() + 1) * span).reshape(-1, span)
        return (shared / (shared.sum(1, keepdims=True) + shared.sum(0) - shared).clip(1))[:, 1:]

    def _likeness(self, objects: ObjectLevel, rows: Indices, hidden: Indices) -> NDArray[np.float64]:
        """[R, K], from 0 to 1: how near each node is to where a hidden track should be, and to its colour."""
        likeness = np.empty((len(rows), len(hidden)))
        for column, number in enumerate(hidden):
            track = self.tracks[number]
            doubt = 2 * track.size + track.missed * (DRIFT + np.linalg.norm(track.velocity) / 4)
            apart = ((objects.centroid[rows] - track.place) ** 2).sum(1) / doubt**2
            unlike = ((objects.rgb[rows, :, 0] - track.colour) ** 2).sum(1) / COLOUR_SCALE**2
            likeness[:, column] = np.exp(-apart - unlike)
        return likeness

    def _observe(self, number: int, objects: ObjectLevel, row: int, back: Match | None) -> None:
        place, colour, area = objects.centroid[row], objects.rgb[row, :, 0], float(objects.area[row])
        velocity = objects.velocity[row] - _camera_velocity(back, place)
        track = self.tracks.setdefault(number, Track(place, 0.0, velocity, colour))
        track.weight = MEMORY * track.weight + area
        track.velocity = track.velocity + (velocity - track.velocity) * np.float32(area / track.weight)
        track.colour = track.colour + (colour - track.colour) * np.float32(area / track.weight)
        track.size = max(float(np.linalg.norm(objects.spread[row])), MEMORY**0.25 * track.size)
        track.place, track.missed = place, 0


def number_by_size(objects: ObjectLevel) -> Indices:
    """Ids [N] for a frame that stands alone."""
    ids, things = np.zeros(len(objects), np.int64), _largest_first(objects)
    ids[things] = np.arange(1, len(things) + 1)
    return ids


def _largest_first(objects: ObjectLevel) -> Indices:
    things = np.flatnonzero(~objects.background)
    return things[np.argsort(-objects.area[things], kind="stable")]


def _assign(ids: Indices, rows: Indices, numbers: Indices, scores: NDArray[np.float64], least: float) -> None:
    """Give `rows` of `ids` the `numbers` that score best in all, one to one."""
    row, column = scipy.optimize.linear_sum_assignment(np.where(scores >= least, scores, 0), maximize=True)
    good = scores[row, column] >= least
    ids[rows[row[good]]] = numbers[column[good]]


def _camera_velocity(back: Match | None, place: Floats) -> Floats:
    """How far the camera moved the picture at `place`, in its units."""
    if back is None:
        return np.zeros(2, np.float32)
    shape = np.array(back.flow.shape[:2], np.float32)
    row, column = ((place + 1) / 2 * shape).clip(0, shape - 1).astype(int)
    return -2 * back.camera[row, column] / shape
