"""Cutting an upright grey chip out of an image."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from landsure import _core
from landsure.errors import InputError
from landsure.images import (
    ImageLike,
    Images,
    as_array,
    batch_length,
    is_bgr,
    run_batch,
    whole_number,
)
from landsure.layouts import as_points

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

MAX_CHIP_SIDE = 32768


@dataclass(frozen=True, eq=False)
class Chip:
    """An aligned face: `image`, and the 2 x 3 `transform` from image to chip coordinates."""

    image: NDArray[np.uint8]
    transform: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Chips:
    """The fields of `Chip` with one row a face. Indexing gives one face's `Chip`."""

    image: NDArray[np.uint8]
    transform: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.image)

    def __getitem__(self, row: int) -> Chip:
        return Chip(self.image[row], self.transform[row])

    def __iter__(self) -> Iterator[Chip]:
        return map(Chip, self.image, self.transform)


@lru_cache(maxsize=16, typed=True)
def chip_geometry(face_size: int = 128, border: int = 48) -> tuple[int, NDArray[np.float64]]:
    """The side of the paper's chip, and where its (2, 2) eyes lie.

    They are level and centred, 0.4 face sizes apart and 0.3 below the top of the face.
    """
    face_size = whole_number(face_size, "face_size", 1, 4096)
    border = whole_number(border, "border", 0, 4096)
    side = face_size + 2 * border
    x, y = (side - 1) / 2, border + 0.3 * face_size
    eyes = np.array([[x - 0.2 * face_size, y], [x + 0.2 * face_size, y]])
    eyes.flags.writeable = False
    return side, eyes


def warp(
    image: ImageLike, transform: ArrayLike, shape: tuple[int, int], *, channel_order: str = "rgb"
) -> NDArray[np.uint8]:
    """Resample an image to 8-bit grey of `shape` (height, width).

    `transform` is any 2 x 3 affine map from image to result, as for `cv2.warpAffine`. Sampling is
    bilinear and anti-aliased when it shrinks. Outside the image, edge pixels repeat.
    """
    matrix = np.asarray(transform, np.float64)
    if matrix.shape != (2, 3):
        raise InputError(f"transform must have shape (2, 3), not {matrix.shape}")
    height, width = (whole_number(side, "each side of shape", 1, MAX_CHIP_SIDE) for side in shape)
    chip = np.empty((1, height, width), np.uint8)
    _core.warp([as_array(image, channel_order)], is_bgr(channel_order), matrix[None], chip, 1)
    return chip.reshape(height, width)


def align_face(
    image: ImageLike,
    left_eye: ArrayLike,
    right_eye: ArrayLike,
    face_size: int = 128,
    border: int = 48,
    *,
    channel_order: str = "rgb",
) -> Chip:
    """Rotate, scale and crop a face so that its eyes are level, as `chip_geometry` places them.

    The chip is grey, with a side of `face_size + 2 * border`. Only the face's region is read.
    """
    side, targets = chip_geometry(face_size, border)
    pair: Any = [[left_eye, right_eye]]
    eyes = as_points(pair, "the eyes")
    if eyes.shape != (1, 2, 2):
        raise InputError(
            "left_eye and right_eye must each be one (x, y); for more, use align_faces"
        )
    transform = _core.fit_similarity(eyes, targets)
    chip = np.empty((1, side, side), np.uint8)
    _core.warp([as_array(image, channel_order)], is_bgr(channel_order), transform, chip, 1)
    return Chip(chip[0], transform[0])


def align_faces(
    images: Images,
    left_eyes: ArrayLike,
    right_eyes: ArrayLike,
    face_size: int = 128,
    border: int = 48,
    *,
    threads: int = 2,
    channel_order: str = "rgb",
) -> Chips:
    """`align_face` for n images, with (n, 2) left and right eyes."""
    side, targets = chip_geometry(face_size, border)
    count, bgr = batch_length(images), is_bgr(channel_order)
    eyes = [as_points(e, "the eyes") for e in (left_eyes, right_eyes)]
    if any(e.shape != (count, 2) for e in eyes):
        raise InputError(f"{count} images need left_eyes and right_eyes of shape ({count}, 2)")
    pairs = np.stack(eyes, axis=1)
    try:
        transforms = _core.fit_similarity(pairs, targets)
    except InputError as error:
        unusable = ~np.isfinite(pairs).all(axis=(1, 2)) | (eyes[0] == eyes[1]).all(axis=1)
        if unusable.any():
            raise InputError(f"face {unusable.argmax()}: {error}") from None
        raise
    chips = np.empty((count, side, side), np.uint8)

    def work(arrays: list[NDArray[Any]], rows: slice, threads: int) -> None:
        _core.warp(arrays, bgr, transforms[rows], chips[rows], threads)

    run_batch(images, work, threads, channel_order)
    return Chips(chips, transforms)
