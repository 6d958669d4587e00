"""The small pictures of faces that the report shows."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from landsure.align import warp
from landsure.datasets.face import Points

SIDE = 192

_BACKGROUND = 40


class Picture(NamedTuple):
    """`SIDE` x `SIDE` grey pixels, and the 2 x 3 map from the image to them."""

    pixels: NDArray[np.uint8]
    transform: NDArray[np.float64]


def picture_of(image: NDArray[Any], key_points: Points) -> Picture:
    """The unrotated square around the points, or the whole image if they mark no part of it."""
    height, width = image.shape[:2]
    inside = [(x, y) for x, y in key_points.tolist() if 0 <= x < width and 0 <= y < height]
    xs, ys = zip(*inside, strict=True) if inside else ((0,), (0,))
    extent = max(max(xs) - min(xs), max(ys) - min(ys))
    if extent < 4:
        x, y, side = (width - 1) / 2, (height - 1) / 2, max(width, height)
    else:
        x, y = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
        # From the eyes to the chin is about twice as far as to the mouth, or between the eyes.
        side = extent * (3.8 if np.isnan(key_points[-1, 0]) else 2.4)
    scale, middle = SIDE / side, (SIDE - 1) / 2
    left, top = middle - scale * x, middle - scale * y
    transform = np.array([[scale, 0, left], [0, scale, top]])
    pixels = warp(image, transform, (SIDE, SIDE))
    for lines, start, length in ((pixels, top, height), (pixels.T, left, width)):
        lines[: max(0, round(start - scale / 2))] = _BACKGROUND
        lines[max(0, round(start + scale * length)) :] = _BACKGROUND
    return Picture(pixels, transform)
