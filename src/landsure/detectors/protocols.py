"""What landsure asks of a face detector and of a landmark detector. Any callable can be one."""

from __future__ import annotations

from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.boxes import as_boxes, as_rows
from landsure.errors import InputError


class BoxDetector(Protocol):
    """Finds upright faces.

    Optional attributes: `grey` (true to be given (h, w) images), `min_size` (the smallest face it
    sees, in pixels) and `box_style` (the `EyeEstimator` preset that describes its boxes).
    """

    def __call__(self, image: NDArray[np.uint8], /) -> ArrayLike | None:
        """Map a contiguous (h, w, 3) RGB image to rows of x0, y0, x1, y1 and an optional score."""


class PointDetector(Protocol):
    """Finds the landmarks of the upright face in a box.

    Optional attributes: `grey`, `layout` (needed where the point count does not name one) and
    `box_style` (the preset that describes the boxes it was trained on).
    """

    def __call__(self, image: NDArray[np.uint8], box: NDArray[np.float64], /) -> ArrayLike | None:
        """Map an RGB image and x0, y0, x1, y1 to (count, 2) pixel positions, or None to give up."""


def scored_boxes(boxes: ArrayLike | None) -> NDArray[np.float64]:
    """Validate a box detector's result and return it as (n, 5), highest score first.

    None and empty sequences mean no faces. Boxes without a score get 0.
    """
    expected = "boxes must be rows of x0, y0, x1, y1 and an optional score"
    try:
        rows = np.asarray(() if boxes is None else boxes, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{expected}; got a {type(boxes).__name__} of something else") from error
    if rows.size == 0:
        return np.empty((0, 5))
    rows = np.atleast_2d(rows)
    if rows.ndim != 2 or rows.shape[1] not in (4, 5):
        raise InputError(f"{expected}; got shape {rows.shape}")
    as_boxes(rows[:, :4])
    if rows.shape[1] == 4:
        return np.column_stack([rows, np.zeros(len(rows))])
    return rows[np.argsort(-as_rows(rows[:, 4], (), "scores", "one for each box"), kind="stable")]


def as_box(box: ArrayLike) -> NDArray[np.float64]:
    """Validate one box, with or without its score, and return x0, y0, x1, y1."""
    rows = scored_boxes(box)
    if len(rows) != 1:
        raise InputError(f"expected one box of x0, y0, x1, y1; got {len(rows)}")
    return rows[0, :4]
