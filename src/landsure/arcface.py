"""The 112 px colour crop that ArcFace and most other face recognisers take."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from landsure import _core
from landsure.align import Chip, Chips
from landsure.checker import batch_key_points
from landsure.errors import InputError
from landsure.images import ImageLike, Images, as_array, is_bgr, run_batch
from landsure.layouts import Layout, key_points

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

SIDE = 112
TEMPLATE = np.array(
    [
        [38.2946, 51.6963],
        [73.5318, 51.5014],
        [56.0252, 71.7366],
        [41.5493, 92.3655],
        [70.7299, 92.2041],
    ]
)
"""Where InsightFace puts the eyes, the nose and the mouth corners."""
TEMPLATE.flags.writeable = False

_FIVE = np.array([0, 1, 2, 3, 5])


def arcface_crop(
    image: ImageLike,
    points: ArrayLike,
    layout: str | Layout | None = None,
    *,
    channel_order: str = "rgb",
) -> Chip:
    """Align a face as InsightFace's `norm_crop` does, to a (112, 112, 3) uint8 chip.

    `points` is (count, 2), in a layout with the eyes, the nose and the mouth corners; InsightFace's
    own is `"five_point"`. The transform is the least-squares similarity to `TEMPLATE`. The chip is
    in `channel_order`, and black outside the image. Unlike `norm_crop`, it is anti-aliased when the
    face shrinks.
    """
    face = key_points(points, layout)
    if face.ndim != 2:
        raise InputError("points must have shape (count, 2); for more faces, use arcface_crops")
    transform = _fit(face[None])
    chip = np.empty((1, SIDE, SIDE, 3), np.uint8)
    _core.warp([as_array(image, channel_order)], is_bgr(channel_order), transform, chip, 1)
    return Chip(chip[0], transform[0])


def arcface_crops(
    images: Images,
    points: ArrayLike,
    layout: str | Layout | None = None,
    *,
    threads: int = 2,
    channel_order: str = "rgb",
) -> Chips:
    """`arcface_crop` for n images, with (n, count, 2) points."""
    bgr = is_bgr(channel_order)
    transforms = _fit(batch_key_points(images, points, layout))
    chips = np.empty((len(transforms), SIDE, SIDE, 3), np.uint8)

    def work(arrays: list[NDArray[Any]], rows: slice, threads: int) -> None:
        _core.warp(arrays, bgr, transforms[rows], chips[rows], threads)

    run_batch(images, work, threads, channel_order)
    return Chips(chips, transforms)


def _fit(faces: NDArray[np.float64]) -> NDArray[np.float64]:
    five = faces.take(_FIVE, axis=1)
    if not (finite := np.isfinite(five)).all():
        raise InputError(
            "the ArcFace crop needs both eyes, the nose and both mouth corners, but face "
            f"{finite.all(axis=(1, 2)).argmin()} lacks one: use a layout that has all five"
        )
    return _core.fit_similarity(five, TEMPLATE, True)
