"""Faster stand-ins for `skimage.feature.hog` and `skimage.feature.local_binary_pattern`.

They take scikit-image's arguments and return its shapes and dtypes. As there, an image is any real
array and its values are used as they are. Bad input raises `InputError`, which is a `ValueError`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from landsure import _core
from landsure.arcface import arcface_crop, arcface_crops
from landsure.errors import InputError
from landsure.images import whole_number

if TYPE_CHECKING:
    from collections.abc import Sequence

    from numpy.typing import ArrayLike, NDArray

    Floats = NDArray[np.floating[Any]]

__all__ = ["arcface_crop", "arcface_crops", "hog", "local_binary_pattern"]

# In the order of the extension's enums.
_BLOCK_NORMS = ("L1", "L1-sqrt", "L2", "L2-Hys")
_METHODS = ("default", "ror", "uniform", "nri_uniform", "var")


@overload
def hog(
    image: ArrayLike,
    orientations: int = ...,
    pixels_per_cell: Sequence[int] = ...,
    cells_per_block: Sequence[int] = ...,
    block_norm: str = ...,
    visualize: Literal[False] = ...,
    transform_sqrt: bool = ...,
    feature_vector: bool = ...,
    *,
    channel_axis: int | None = ...,
    threads: int = ...,
) -> Floats: ...
@overload
def hog(
    image: ArrayLike,
    orientations: int = ...,
    pixels_per_cell: Sequence[int] = ...,
    cells_per_block: Sequence[int] = ...,
    block_norm: str = ...,
    visualize: bool = ...,
    transform_sqrt: bool = ...,
    feature_vector: bool = ...,
    *,
    channel_axis: int | None = ...,
    threads: int = ...,
) -> Any: ...
def hog(
    image: ArrayLike,
    orientations: int = 9,
    pixels_per_cell: Sequence[int] = (8, 8),
    cells_per_block: Sequence[int] = (3, 3),
    block_norm: str = "L2-Hys",
    visualize: bool = False,
    transform_sqrt: bool = False,
    feature_vector: bool = True,
    *,
    channel_axis: int | None = None,
    threads: int = 2,
) -> Floats | tuple[Floats, Floats]:
    """Histograms of oriented gradients, equal to `skimage.feature.hog` within 1e-4.

    The result has shape (block rows, block columns, *cells_per_block, orientations), flattened if
    `feature_vector`. It is float32 for a float16 or float32 image, and otherwise float64. With
    `visualize`, a picture of the histograms is returned beside it. Pixels that are not finite
    raise an error, where scikit-image returns NaN.
    """
    orientations = whole_number(orientations, "orientations", 1, 360)
    threads = whole_number(threads, "threads", 1, 1024)
    cell, block = (
        _pair(pixels_per_cell, "pixels_per_cell"),
        _pair(cells_per_block, "cells_per_block"),
    )
    norm = _index_of(block_norm, _BLOCK_NORMS, "block_norm")
    pixels = _pixels(image)
    if pixels.ndim != (2 if channel_axis is None else 3):
        raise InputError(
            f"the image has shape {pixels.shape}, but needs two axes, or three with channel_axis"
        )
    if channel_axis is None:
        channels = [pixels]
    else:
        axis = whole_number(channel_axis, "channel_axis", -3, 2) % 3
        channels = list(pixels.transpose(axis, *(i for i in range(3) if i != axis)))
    shape = channels[0].shape
    if shape[0] < cell[0] * block[0] or shape[1] < cell[1] * block[1]:
        raise InputError(
            f"the image is too small: one block needs {cell[0] * block[0]} rows and "
            f"{cell[1] * block[1]} columns, not {shape}; lower pixels_per_cell or cells_per_block"
        )

    cells = _core.hog_cells(channels, *cell, orientations, bool(transform_sqrt), threads)
    normalise = _core.hog_blocks32 if pixels.dtype.char == "f" else _core.hog_blocks64
    blocks: Floats = normalise(cells, *block, norm, threads)
    if feature_vector:
        blocks = blocks.ravel()
    return (blocks, _draw_cells(cells.astype(blocks.dtype), cell, shape)) if visualize else blocks


def local_binary_pattern(
    image: ArrayLike, P: int, R: float, method: str = "default", *, threads: int = 2
) -> NDArray[np.float64]:
    """Each pixel's code from `P` neighbours at radius `R`, as scikit-image computes it.

    `image` has shape (height, width), and so has the result. Pixels outside it count as zero.
    `method` is "default", "ror", "uniform", "nri_uniform" or "var".
    """
    neighbors, threads = whole_number(P, "P", 1, 128), whole_number(threads, "threads", 1, 1024)
    index = _index_of(str(method).lower(), _METHODS, "method")
    pixels = _pixels(image)
    if pixels.ndim != 2:
        raise InputError(f"the image has shape {pixels.shape}, but needs two axes: make it grey")
    if not isinstance(R, int | float | np.integer | np.floating):
        raise InputError(f"R must be a number, not {R!r}")
    return _core.local_binary_pattern(pixels, neighbors, R, index, threads)


def _pixels(image: ArrayLike) -> NDArray[Any]:
    """The image in a dtype that the kernels read, with the same values."""
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "buif" or not pixels.size:
        raise InputError(
            f"the image must be an array of real numbers with some pixels, not {pixels.dtype} of "
            f"shape {pixels.shape}"
        )
    if pixels.dtype.char in "BHfd" and pixels.dtype.isnative:
        return pixels
    return pixels.astype({"?": "B", "H": "H", "e": "f", "f": "f"}.get(pixels.dtype.char, "d"))


def _pair(values: Sequence[int], name: str) -> tuple[int, int]:
    try:
        rows, columns = values
    except (TypeError, ValueError):
        raise InputError(f"{name} must be a pair (rows, columns), not {values!r}") from None
    return whole_number(rows, name, 1, 65536), whole_number(columns, name, 1, 65536)


def _index_of(value: str, choices: tuple[str, ...], name: str) -> int:
    if value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {value!r}")
    return choices.index(value)


def _draw_cells(cells: Floats, cell: tuple[int, int], shape: tuple[int, ...]) -> Floats:
    """A star in each cell: a line across each bin's gradient, as bright as the bin is full."""
    if min(cell) < 2:
        raise InputError("visualize needs cells of at least 2 x 2 pixels")
    rows, columns, orientations = cells.shape
    stars = np.zeros((orientations, *cell), cells.dtype)
    middle, radius = np.array(cell) // 2, min(cell) // 2 - 1
    for star, angle in zip(
        stars, (np.arange(orientations) + 0.5) * np.pi / orientations, strict=True
    ):
        arm = (radius * np.array([np.cos(angle), -np.sin(angle)])).round(9)
        start, end = np.floor([middle - arm, middle + arm]).astype(int)
        steps = max(np.abs(end - start).max(), 1)
        # Bresenham's line: each step is rounded to the nearest pixel, halves away from the start.
        moved = (2 * np.abs(end - start) * np.arange(steps + 1)[:, None] + steps) // (2 * steps)
        star[tuple((start + np.sign(end - start) * moved).T)] = 1
    picture = np.zeros(shape, cells.dtype)
    covered = picture[: rows * cell[0], : columns * cell[1]]
    covered.reshape(rows, cell[0], columns, cell[1])[...] = cells[:, None] @ stars.swapaxes(0, 1)
    return picture
