"""The ways detectors describe a face, as checked arrays.

Boxes are (n, 4) rows of x0, y0, x1, y1. Eyes are (n, 2, 2): two (x, y) points a face. Circles and
ellipses become the box that encloses them.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.boxes import as_boxes, as_rows
from landsure.datasets import Ellipse
from landsure.errors import InputError
from landsure.images import Images, batch_length

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]


def as_eyes(eyes: ArrayLike) -> Floats:
    """Return (n, 2, 2) finite eye positions."""
    return as_rows(eyes, (2, 2), "eyes", "two (x, y) points for each face")


def as_true_eyes(eyes: ArrayLike) -> Floats:
    """Return annotated eyes, whose distance is a unit of error and so cannot be zero."""
    rows = as_eyes(eyes)
    together = eye_distance(rows) == 0
    if together.any():
        row = int(together.argmax())
        raise InputError(f"eyes[{row}] has both eyes at {rows[row, 0].tolist()}; leave it out")
    return rows


def training_pairs(boxes: ArrayLike, eyes: ArrayLike) -> tuple[Floats, Floats]:
    """Return checked boxes, and their eyes as shares of each box with the image's left eye first.

    A box describes an upright face, so eyes given in the subject's order are simply swapped.
    """
    boxes, eyes = as_boxes(boxes), as_true_eyes(eyes)
    if len(boxes) != len(eyes) or len(boxes) == 0:
        raise InputError(
            "fitting needs at least one box, and a pair of eyes for each box; "
            f"got {len(boxes)} boxes and {len(eyes)} pairs"
        )
    swapped = eyes[:, 0, 0] > eyes[:, 1, 0]
    eyes = np.where(swapped[:, None, None], eyes[:, ::-1], eyes)
    shares = (eyes - boxes[:, None, :2]) / box_sides(boxes)[:, None]
    outside = (np.abs(shares.mean(axis=1) - 0.5) > 0.5).any(axis=1)
    if outside.mean() > 0.5:
        raise InputError(
            f"the eyes lie outside {outside.sum()} of {len(boxes)} boxes; give boxes (x0, y0, x1, "
            "y1) and eyes (x, y) in the same order and in the same image coordinates"
        )
    return boxes, shares


def require_image_each(images: Images, boxes: Floats) -> None:
    """Refuse anything but a sequence with one image for each box."""
    if batch_length(images) != len(boxes):
        raise InputError(
            f"got {len(images)} images for {len(boxes)} boxes; give one image for each box, "
            "and repeat an image that has several faces"
        )


def require_box_in_image(box: Floats, shape: tuple[int, ...]) -> None:
    """Refuse a box with no pixel in an image of that shape: there is nothing to look at."""
    if len(shape) < 2:
        raise InputError(f"an image needs a height and a width; got an array of shape {shape}")
    if box[2] < 0 or box[3] < 0 or box[0] >= shape[1] or box[1] >= shape[0]:
        raise InputError(
            f"the box {box.tolist()} lies outside its {shape[1]} x {shape[0]} image; "
            "give boxes in that image's pixels"
        )


def box_sides(boxes: Floats) -> Floats:
    """Return the (n, 2) widths and heights."""
    return boxes[:, 2:] - boxes[:, :2]


def points_in_boxes(shares: Floats, boxes: Floats) -> Floats:
    """Turn (n, k, 2) shares of each box's width and height into image coordinates."""
    return boxes[:, None, :2] + shares * box_sides(boxes)[:, None]


def eye_distance(eyes: Floats) -> Floats:
    """Return the (n,) distances between the two eyes."""
    return np.hypot(eyes[:, 1, 0] - eyes[:, 0, 0], eyes[:, 1, 1] - eyes[:, 0, 1])


def circles_to_boxes(circles: ArrayLike) -> Floats:
    """Return the boxes around (n, 3) circles: centre x, centre y, radius."""
    rows = as_rows(circles, (3,), "circles", "centre x, centre y and radius for each face")
    _require_positive(rows[:, 2:], "circles")
    return np.hstack([rows[:, :2] - rows[:, 2:], rows[:, :2] + rows[:, 2:]])


def ellipses_to_boxes(ellipses: ArrayLike) -> Floats:
    """Return the upright boxes around (n, 5) ellipses.

    The columns are FDDB's: major radius, minor radius, the major axis's angle to the x axis in
    radians, centre x, centre y.
    """
    meaning = "major radius, minor radius, angle, centre x and centre y for each face"
    rows = as_rows(ellipses, (5,), "ellipses", meaning)
    _require_positive(rows[:, :2], "ellipses")
    return np.array([Ellipse(*row).box for row in rows.tolist()]).reshape(-1, 4)


def _require_positive(radii: Floats, name: str) -> None:
    bad = (radii <= 0).any(axis=1)
    if bad.any():
        raise InputError(f"{name}[{bad.argmax()}] has a radius that is not positive; leave it out")
