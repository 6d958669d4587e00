"""Turned and shrunk views of a photo, in which detectors of upright faces can work."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from landsure.align import warp
from landsure.errors import InputError
from landsure.geometry import transform_points
from landsure.images import ImageLike, as_array, to_grey, to_rgb

_BACKGROUND = 128
_DIM_RANGE = 128


@dataclass(frozen=True)
class View:
    """A window in which a face with a roll of `angle` degrees (counter-clockwise) stands upright.

    One of its pixels spans `step` of the photo's. Its middle lies at `centre` in the photo, to
    within a pixel, and `shape` is its height and width.
    """

    angle: float
    step: float
    centre: tuple[float, float]
    shape: tuple[int, int]

    @property
    def pixels(self) -> int:
        """Its area, to which a detector's time is about proportional."""
        return self.shape[0] * self.shape[1]

    @cached_property
    def transform(self) -> NDArray[np.float64]:
        """The 2 x 3 map from photo to view."""
        cos, sin = _cos_sin(self.angle)
        turn = np.array([[cos, -sin], [sin, cos]])
        middle = np.array(self.shape[::-1]) / 2
        # A whole shift, counted between pixel corners, lets right angles copy pixels unblurred.
        shift = np.round(middle - turn @ (np.add(self.centre, 0.5) / self.step))
        return np.column_stack([turn / self.step, shift + turn.sum(axis=1) / 2 / self.step - 0.5])

    def to_photo(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        """Map (..., 2) points of the view back to the photo."""
        inverse = self.transform[:, :2].T * self.step**2
        return (points - self.transform[:, 2]) @ inverse.T

    def box_from(self, other: View, box: NDArray[np.float64]) -> NDArray[np.float64]:
        """Map x0, y0, x1, y1 from another view of the same angle to this one."""
        return transform_points(self.transform, other.to_photo(box.reshape(2, 2))).ravel()

    def extent(self, box: NDArray[np.float64]) -> NDArray[np.float64]:
        """The photo's axis-aligned box around a box of this view."""
        corners = self.to_photo(box[[[0, 1], [2, 1], [2, 3], [0, 3]]])
        return np.concatenate([corners.min(axis=0), corners.max(axis=0)])


def clip_box(box: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.float64]:
    """Cut x0, y0, x1, y1 to an image of this shape."""
    return np.clip(box, 0, (shape[1] - 1, shape[0] - 1) * 2)


def _cos_sin(angle: float) -> tuple[float, float]:
    """Exact at right angles."""
    radians = math.radians(angle)
    return round(math.cos(radians), 15), round(math.sin(radians), 15)


class Photo:
    """An image, with the halved copies from which views of it are cut."""

    def __init__(self, image: ImageLike, channel_order: str = "rgb") -> None:
        self._pixels = as_array(image, channel_order)
        self._channel_order = channel_order
        self.grey = to_grey(self._pixels, channel_order)
        self.height, self.width = self.grey.shape
        self._levels: dict[tuple[int, bool], NDArray[np.uint8]] = {}

    def step_for(self, max_pixels: float | None) -> int:
        """The least power of two that shrinks the photo to `max_pixels`; 1 for None."""
        if max_pixels is not None and not max_pixels >= 1:
            raise InputError(f"a number of pixels must be at least 1, not {max_pixels}")
        step = 1
        while max_pixels is not None and self.height * self.width > max_pixels * step**2:
            step *= 2
        return step

    def whole(self, angle: float, step: float = 1, margin: float = 0) -> View:
        """The view that holds all of the photo and `margin` of its own pixels on each side."""
        cos, sin = map(abs, _cos_sin(angle))
        height, width = (
            math.ceil((cos * along + sin * across) / step + 2 * margin)
            for along, across in ((self.height, self.width), (self.width, self.height))
        )
        centre = ((self.width - 1) / 2, (self.height - 1) / 2)
        return View(angle % 360, step, centre, (height, width))

    def render(self, view: View, grey: bool) -> NDArray[np.uint8]:
        """The view's pixels, as a new grey or RGB array. Beyond the photo they are flat grey."""
        factor = 2 ** max(0, math.floor(math.log2(view.step)))
        level = self._level(factor, grey)
        # Pixel i of a level, which has a border of one, covers the photo from factor * (i - 1).
        origin = -(factor + 1) / 2
        transform = view.transform @ [[factor, 0, origin], [0, factor, origin], [0, 0, 1]]
        if grey:
            return warp(level, transform, view.shape)
        return np.dstack([warp(level[..., i], transform, view.shape) for i in range(3)])

    def _level(self, factor: int, grey: bool) -> NDArray[np.uint8]:
        """The photo shrunk by `factor`, in a flat border, over which detectors pass quickly."""
        if (factor, grey) not in self._levels:
            pixels: NDArray[Any] = self._contrasted if grey else self._rgb
            if factor > 1:
                pixels = np.asarray(Image.fromarray(pixels).reduce(factor))
            border = [(1, 1), (1, 1), (0, 0)][: pixels.ndim]
            self._levels[factor, grey] = np.pad(pixels, border, constant_values=_BACKGROUND)
        return self._levels[factor, grey]

    @cached_property
    def _contrasted(self) -> NDArray[np.uint8]:
        """Haar skips windows of low contrast, so a dim photo is stretched to the full range."""
        low, high = int(self.grey.min()), int(self.grey.max())
        if not 0 < high - low < _DIM_RANGE:
            return self.grey
        return np.interp(np.arange(256), (low, high), (0, 255)).astype(np.uint8)[self.grey]

    @cached_property
    def _rgb(self) -> NDArray[np.uint8]:
        return to_rgb(self._pixels, self._channel_order)
