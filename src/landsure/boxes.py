"""Checking face boxes, and other rows of numbers with one row a face."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.errors import InputError


def as_rows(
    values: ArrayLike, shape: tuple[int, ...], name: str, meaning: str
) -> NDArray[np.float64]:
    """Return `values` as a finite float array of shape (n, *shape); an empty list has no rows."""
    try:
        rows = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers ({meaning}): {error}") from None
    if rows.shape == (0,):
        return rows.reshape(0, *shape)
    if rows.ndim == 0 or rows.shape[1:] != shape:
        wanted = ", ".join(["n", *map(str, shape)]) if shape else "n,"
        raise InputError(f"{name} must have shape ({wanted}), {meaning}; got {rows.shape}")
    if not np.isfinite(rows).all():
        row = np.argwhere(~np.isfinite(rows))[0, 0]
        raise InputError(
            f"{name}[{row}] holds NaN or infinity: {rows[row].tolist()}; leave that face out"
        )
    return rows


def as_boxes(boxes: ArrayLike) -> NDArray[np.float64]:
    """Return (n, 4) boxes, refusing any that is empty, inverted or not finite."""
    rows = as_rows(boxes, (4,), "boxes", "x0, y0, x1, y1 for each face, without a score")
    bad = (rows[:, 2] <= rows[:, 0]) | (rows[:, 3] <= rows[:, 1])
    if bad.any():
        row = int(bad.argmax())
        fault = "inverted" if (rows[row, 2:] < rows[row, :2]).any() else "empty"
        raise InputError(
            f"boxes[{row}] is {fault}: {rows[row].tolist()}; a box is x0, y0, x1, y1 with x0 < x1 "
            "and y0 < y1 (for x, y, width, height, add x and y to the last two)"
        )
    return rows
