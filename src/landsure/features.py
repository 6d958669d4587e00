"""The paper's descriptors: a grid of HOG, LBP or SIFT cells around each of some points.

Each function takes one image with (n, 2) centres and returns (n, d) float32, or a sequence of n
images with (n, k, 2) centres and returns (n, k, d). A patch has `size` x `size` pixels and starts
at `floor(centre + 0.5) - size // 2`. It is cut into `cells` x `cells` cells, listed in row order.
Every image is seen as 8-bit grey, as `landsure.images.to_grey` gives it.
"""

from __future__ import annotations

from numbers import Real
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

__all__ = ["grid_hog", "grid_lbp", "grid_sift"]

_HOG, _LBP, _SIFT = range(3)


def grid_hog(
    image: ImageLike | Images,
    centers: ArrayLike,
    size: int = 32,
    cells: int = 4,
    orientations: int = 8,
    *,
    threads: int = 2,
    channel_order: str = "rgb",
) -> NDArray[np.float32]:
    """Histograms of oriented gradients: `orientations` values for each cell.

    `image` and `centers` are one image and (n, 2), or n images and (n, k, 2). A row equals
    `skimage.feature.hog(patch, orientations, (size // cells,) * 2, (1, 1))` within 1e-4. Outside
    the image, edge pixels repeat.
    """
    grid = _HOG, size, cells, orientations, 1.0, 1
    return _describe(image, centers, grid, threads, channel_order)


def grid_lbp(
    image: ImageLike | Images,
    centers: ArrayLike,
    size: int = 32,
    cells: int = 4,
    radius: float = 3,
    neighbors: int = 8,
    *,
    threads: int = 2,
    channel_order: str = "rgb",
) -> NDArray[np.float32]:
    """Histograms of uniform local binary patterns: `neighbors + 2` shares for each cell.

    `image` and `centers` are one image and (n, 2), or n images and (n, k, 2). The codes are those
    of `skimage.feature.local_binary_pattern(image, neighbors, radius, "uniform")`, except that edge
    pixels repeat outside the image, and a neighbour equal to the centre always counts as 1.
    """
    grid = _LBP, size, cells, 1, radius, neighbors
    return _describe(image, centers, grid, threads, channel_order)


def grid_sift(
    image: ImageLike | Images,
    centers: ArrayLike,
    size: int = 32,
    cells: int = 4,
    *,
    threads: int = 2,
    channel_order: str = "rgb",
) -> NDArray[np.float32]:
    """SIFT descriptors: 128 whole numbers from 0 to 255 for each cell.

    `image` and `centers` are one image and (n, 2), or n images and (n, k, 2). A cell's values are
    those of `cv2.SIFT.compute` for an upright keypoint at its middle, of size `size // cells`. That
    reads 3.75 cells each way, so well beyond the patch. Flat regions, and all outside the image,
    give zeros.
    """
    return _describe(image, centers, (_SIFT, size, cells, 1, 1.0, 1), threads, channel_order)


def _plain(
    kind: int, size: int, cells: int, orientations: int, radius: float, neighbors: int
) -> tuple[int, int, int, int, float, int]:
    """The parameters as Python's own numbers. A bad one is named."""
    if not isinstance(radius, Real):
        raise InputError(f"radius must be one number, not {radius!r}")
    return (
        kind,
        whole_number(size, "size", 1, 1024),
        whole_number(cells, "cells", 1, 64),
        whole_number(orientations, "orientations", 1, 360),
        float(radius),
        whole_number(neighbors, "neighbors", 1, 128),
    )


def _describe(image: Any, centers: Any, grid: Any, threads: int, order: str) -> NDArray[np.float32]:
    if type(image) is type(centers) is np.ndarray and centers.ndim == 2 and order == "rgb":
        try:  # the usual call needs no conversions, which take as long as a small patch
            return _core.describe(image, False, grid, centers, threads)
        except (TypeError, InputError):
            pass  # the way below converts what it can, and names what it cannot
    grid = _plain(*grid)
    points, bgr = as_points(centers, "centers"), is_bgr(order)
    threads = whole_number(threads, "threads", 1, 1024)
    if points.ndim == 2 and not isinstance(image, (list, tuple)):
        return _core.describe(as_array(image, order), bgr, grid, points, threads)
    if points.ndim != 3 or batch_length(image) != len(points):
        raise InputError(
            "centers must have shape (n, 2) for one image, or (n, k, 2) for a sequence of n "
            f"images, not {points.shape}"
        )
    out = np.empty((*points.shape[:2], _core.grid_length(grid)), np.float32)

    def work(arrays: list[NDArray[Any]], rows: slice, threads: int) -> None:
        _core.describe_batch(arrays, bgr, grid, points[rows], out[rows], threads)

    run_batch(image, work, threads, order)
    return out
