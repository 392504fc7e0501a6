"""What moves in a frame, given its matches with others.

Flow bleeds past edges and follows shadows, so it is believed only where it explains a change of colour. Patches
pool that evidence, and pass it on to neighbours of like colour that have none.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from psgnet.motion.flow import Floats, Image, Match, contrast, pixel_scale
from psgnet.motion.patches import Patches, Values, find_patches
from psgnet.motion.rigid import split_rigid

# A speed counts if it passes each of: reference pixels, times the frame's median, and times its 98th percentile.
MIN_SPEED, OVER_TYPICAL, OVER_FASTEST = 0.4, 6.0, 0.1
NOISE, FULL_CHANGE = 4.0, 10.0  # of 255: a change of colour that says nothing, and how much more says all
# Votes for rest, where a pixel that clearly moves has 1 for motion.
PRIOR, SLOW, SLOW_EDGE, UNCHANGED_EDGE, WRONG_FLOW = 0.015, 0.7, 1.2, 0.7, 1.5
RELIT, RELIT_TINT = 0.4, 0.15  # the share of its vote for motion that a change of light alone loses; its most tint
SHADOW = 30.0  # for each pixel of a shadow's rim
SHADOW_LIGHT, SHADOW_TINT = (0.3, 0.8), 0.07  # a shadow's share of the light, and the most its channels differ in that
STIFFNESS = 5.0
RESTING, MOVING = 0.42, 0.52  # shares of the vote
MIN_AREA = 0.003  # of the frame


@dataclass(frozen=True)
class Movers:
    """Pixels that are neither in a mover nor still are in doubt."""

    ids: NDArray[np.int64]  # [H, W], from 1 for what moves together; else 0
    still: NDArray[np.bool_]  # [H, W]


def find_movers(matches: list[Match]) -> Movers:
    """All `matches` are of one frame."""
    rgb = matches[0].rgb
    patches, edges = find_patches(rgb), _clarity(contrast(*_extremes(rgb)) / np.float32(2))
    for_motion, for_rest = np.mean([_votes(found, edges) for found in matches], axis=0)
    votes, turnout = patches.total(for_motion), patches.total(for_motion + for_rest)
    share = patches.spread(votes, turnout, STIFFNESS)
    shadows = SHADOW * pixel_scale(rgb.shape) * _shadow_rims(patches, share < RESTING)
    share = patches.spread(votes, turnout + shadows, STIFFNESS)

    groups = patches.connect((share > MOVING).astype(np.int64))
    groups = patches.connect(split_rigid(patches, groups, matches, for_motion))
    large = np.bincount(groups, patches.areas) >= MIN_AREA * patches.labels.size
    large[0] = False
    return Movers(np.where(large, np.cumsum(large), 0)[groups][patches.labels], (share < RESTING)[patches.labels])


def _votes(found: Match, edges: Floats) -> tuple[Values, Values]:
    """Each pixel's votes for motion and for rest. `edges` [H, W] is how clearly a pixel would show a move."""
    typical, fastest = np.quantile(found.speed[::3, ::3], [0.5, 0.98]).tolist()
    fast = np.clip(found.speed / max(MIN_SPEED, OVER_TYPICAL * typical, OVER_FASTEST * fastest) - 0.5, 0, 1)
    unchanged = found.gain + found.error < NOISE
    for_rest = PRIOR + (1 - fast) * (SLOW + SLOW_EDGE * edges) + UNCHANGED_EDGE * edges * unchanged
    for_motion = fast * _clarity(found.gain) * (1 - RELIT * _relit(found))
    return for_motion, for_rest + WRONG_FLOW * _clarity(NOISE / 2 - found.gain)


def _relit(found: Match) -> NDArray[np.bool_]:
    """Where the frames differ in brightness and hardly in hue, as when a shadow comes or goes."""
    red, green, blue = cv2.split(np.log((found.rgb + np.float32(NOISE)) / (found.steadied + np.float32(NOISE))))
    tint = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    return tint < RELIT_TINT * np.abs(red + green + blue) / 3


def _clarity(change: Floats) -> Floats:
    return np.clip((change - NOISE) / FULL_CHANGE, 0, 1)


def _extremes(rgb: Image) -> tuple[Image, Image]:
    """Each channel's highest and lowest value around each pixel."""
    window = np.ones((3, 3), np.uint8)
    return np.asarray(cv2.dilate(rgb, window), np.uint8), np.asarray(cv2.erode(rgb, window), np.uint8)


def _shadow_rims(patches: Patches, resting: NDArray[np.bool_]) -> Values:
    """For each patch that may move, how much of its border is with `resting` patches that are itself in more light."""
    dark, lit = np.concatenate([patches.edges, patches.edges[:, ::-1]]).T
    light = (patches.colours[dark] + NOISE) / (patches.colours[lit] + NOISE)
    dimmed = (SHADOW_LIGHT[0] < light.mean(1)) & (light.mean(1) < SHADOW_LIGHT[1])
    shaded = ~resting[dark] & resting[lit] & dimmed & (np.ptp(np.log(light), axis=1) < SHADOW_TINT)
    return np.bincount(dark, shaded * np.tile(patches.borders, 2), len(resting)).astype(np.float64)
