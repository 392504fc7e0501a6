"""How one frame maps onto another: optical flow, and the part of it that the camera explains.

Flows are [H, W, 2], in pixels, as (down, across).
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TypeVar, cast

import cv2
import numpy as np
from numpy.typing import NDArray

Image = NDArray[np.uint8]
Floats = NDArray[np.float32]
Value = TypeVar("Value", np.uint8, np.int32, np.float32)

REFERENCE_SIZE = 128  # speeds are in pixels of a frame this many pixels squared
MIN_FLOW_SIDE = 64  # OpenCV's flow fails on thinner frames, so they are padded
CAMERA_SAMPLES = 32  # a side
RIM_BIAS = 0.15  # the middle's say in the camera's motion, where the rim's is about 1
CLEAR_CHANGE = 12  # of 255: more than noise and compression give
CUT_SHARE, CUT_VARIANCE = 0.3, 0.3  # a cut leaves more of the pixels, and of the variance, unexplained
MIN_MOVING_SHARE = 0.001  # of the frame


@dataclass(frozen=True)
class Match:
    rgb: Image  # [H, W, 3]
    other: Image
    flow: Floats  # from each pixel of `rgb` to its place in `other`

    @cached_property
    def camera(self) -> Floats:
        """The flow that there would be if only the camera had moved."""
        return _camera_flow(self.flow)

    @cached_property
    def own_flow(self) -> Floats:
        return self.flow - self.camera

    @cached_property
    def speed(self) -> Floats:
        """[H, W], the length of `own_flow` in reference pixels."""
        return length(self.own_flow) / pixel_scale(self.flow.shape)

    @cached_property
    def steadied(self) -> Image:
        """The other frame, as this one's camera would have seen it."""
        return warp(self.other, self.camera)

    @cached_property
    def error(self) -> Floats:
        """[H, W], the change in colour that the flow leaves unexplained."""
        return contrast(self.rgb, warp(self.other, self.flow))

    @cached_property
    def gain(self) -> Floats:
        """[H, W], the change in colour that the flow explains and the camera does not."""
        return contrast(self.rgb, self.steadied) - self.error

    @cached_property
    def pace(self) -> float:
        """The median speed of the pixels that clearly move; 0 if too few do."""
        speeds = self.speed[self.gain > CLEAR_CHANGE]
        return float(np.median(speeds)) if len(speeds) > MIN_MOVING_SHARE * self.speed.size else 0.0

    @property
    def camera_pace(self) -> float:
        return float(length(self.camera[::4, ::4]).mean()) / pixel_scale(self.flow.shape)


def match(rgb: Image, other: Image) -> Match | None:
    """None across a cut: where the frames show different scenes, or differ in size."""
    if rgb.shape != other.shape:
        return None
    found = Match(rgb, other, _optical_flow(rgb, other))
    if np.mean(found.error > CLEAR_CHANGE) > CUT_SHARE:
        residual = warp(other, found.flow) - rgb.astype(np.float32)
        if residual.var((0, 1)).sum() > CUT_VARIANCE * rgb.var((0, 1)).sum():
            return None
    return found


def warp(image: NDArray[Value], flow: Floats, interpolation: int = cv2.INTER_LINEAR) -> NDArray[Value]:
    """What `image` shows at the end of each pixel's flow."""
    rows, columns = np.indices(flow.shape[:2], np.float32)
    moved = cv2.remap(image, columns + flow[..., 1], rows + flow[..., 0], interpolation, None, cv2.BORDER_REPLICATE)
    return cast(NDArray[Value], moved)


def contrast(a: Image, b: Image) -> Floats:
    """[H, W], the largest difference in any channel."""
    red, green, blue = cv2.split(cv2.absdiff(a, b))
    return np.maximum(np.maximum(red, green), blue).astype(np.float32)


def length(flow: Floats) -> Floats:
    return np.sqrt(flow[..., 0] ** 2 + flow[..., 1] ** 2)


def pixel_scale(shape: tuple[int, ...]) -> float:
    """A frame's own pixels in one reference pixel."""
    return float(np.sqrt(shape[0] * shape[1])) / REFERENCE_SIZE


def _optical_flow(rgb: Image, other: Image) -> Floats:
    """Dense inverse search (Kroeger et al., 2016)."""
    height, width = rgb.shape[:2]
    padding = [(0, max(MIN_FLOW_SIDE - side, 0)) for side in (height, width)]
    first, second = (np.pad(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), padding, "edge") for image in (rgb, other))
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    search.setFinestScale(0)  # frames are small already
    search.setPatchSize(6)
    search.setVariationalRefinementIterations(2)
    flow = search.calc(first, second, None)  # type: ignore[call-overload]
    return np.ascontiguousarray(flow[:height, :width, ::-1], np.float32)


def _camera_flow(flow: Floats) -> Floats:
    """The quadratic field that fits most of the flow. The rim counts most, since a subject may fill the middle."""
    terms = _quadratic_terms(flow.shape[:2])
    sampled = np.ix_(*(np.linspace(0, side - 1, CAMERA_SAMPLES).astype(int) for side in flow.shape[:2]))
    basis, values = terms[sampled].reshape(-1, 6).astype(float), flow[sampled].reshape(-1, 2)
    trust = RIM_BIAS + np.abs(basis[:, 1:3]).max(1) ** 2
    fitted = np.median(values[trust > 0.7], axis=0)
    for count in (1, 3, 3, 3, 3, 6, 6, 6, 6):  # a shift, then an affine field, then the whole
        misfit = ((values - fitted) ** 2).sum(1)
        weighted = basis[:, :count].T * trust / (1 + misfit / (4 * np.median(misfit) + 1e-4)) ** 2
        coefficients = np.linalg.solve(weighted @ basis[:, :count], weighted @ values)
        fitted = basis[:, :count] @ coefficients
    return terms @ coefficients.astype(np.float32)


@lru_cache(maxsize=8)
def _quadratic_terms(shape: tuple[int, int]) -> Floats:
    y, x = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in shape), indexing="ij")
    return np.stack([np.ones_like(y), y, x, y * y, y * x, x * x], axis=-1)
