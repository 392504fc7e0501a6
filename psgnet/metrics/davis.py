"""DAVIS's region score J and contour score F, as in its unsupervised task."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator

import cv2
import numpy as np
import scipy
from numpy.typing import NDArray

from psgnet.metrics.contingency import Table

Ids = NDArray[np.integer]

MAX_TRACKS = 20
TOLERANCE = 0.008  # of the frame's diagonal


class TrackScorer:
    """Sums over one clip's frames, for each true object against each predicted track."""

    def __init__(self) -> None:
        self.frames = 0
        self.true_frames: Counter[int] = Counter()
        self.predicted_frames: Counter[int] = Counter()
        self.predicted_area: Counter[int] = Counter()
        self.together: defaultdict[tuple[int, int], NDArray[np.float64]] = defaultdict(lambda: np.zeros(3))  # J, F, 1

    def add(self, truth: Ids, predicted: Ids, table: Table) -> None:
        """One frame, [H, W] each, and its table."""
        self.frames += 1
        iou = table.overlap / (table.overlap.sum(1, keepdims=True) + table.overlap.sum(0) - table.overlap)
        objects = {number: row for row, number in enumerate(table.true_ids.tolist()) if number}
        tracks = {number: column for column, number in enumerate(table.predicted_ids.tolist()) if number}
        self.true_frames.update(objects.keys())
        self.predicted_frames.update(tracks.keys())
        radius = math.ceil(TOLERANCE * math.hypot(*truth.shape))
        true_contours = {number: Contour(truth == number, radius) for number in objects}
        for track, column in tracks.items():
            self.predicted_area[track] += int(table.overlap[:, column].sum())
            contour = Contour((predicted == track) & (truth >= 0), radius)
            for number, row in objects.items():
                self.together[number, track] += iou[row, column], contour.f_measure(true_contours[number]), 1

    def result(self) -> Iterator[tuple[float, float]]:
        """J and F of each true object, under the best matching with the largest tracks."""
        tracks = [track for track, _ in self.predicted_area.most_common(MAX_TRACKS)]
        tracks += [0] * (len(self.true_frames) - len(tracks))  # empty ones, so that each object has a match
        scores = np.zeros((len(self.true_frames), len(tracks), 2))
        for row, (number, seen) in enumerate(self.true_frames.items()):
            for column, track in enumerate(tracks):
                sums = self.together[number, track]
                both_absent = self.frames - seen - self.predicted_frames[track] + sums[2]  # which scores 1
                scores[row, column] = (sums[:2] + both_absent) / self.frames
        yield from map(tuple, scores[scipy.optimize.linear_sum_assignment(scores.sum(2), maximize=True)])


class Contour:
    """The pixels of a mask's frame that differ from the one to their right, below, or both."""

    def __init__(self, mask: NDArray[np.bool_], radius: int) -> None:
        beyond = np.pad(mask, (0, 1), "edge")
        edge = (mask != beyond[:-1, 1:]) | (mask != beyond[1:, :-1]) | (mask != beyond[1:, 1:])
        rows, columns = np.ogrid[-radius : radius + 1, -radius : radius + 1]
        self.pixels = np.flatnonzero(edge)
        self.near = cv2.dilate(edge.view(np.uint8), (rows**2 + columns**2 <= radius**2).view(np.uint8)).ravel()

    def f_measure(self, other: "Contour") -> float:
        if not (len(self.pixels) and len(other.pixels)):
            return float(len(self.pixels) == len(other.pixels))
        precision, recall = other.near[self.pixels].mean(), self.near[other.pixels].mean()
        return 2 * precision * recall / (precision + recall) if precision else 0.0
