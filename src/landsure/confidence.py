"""The paper's confidence of a predicted point, given the true one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from landsure import _core
from landsure.errors import InputError
from landsure.images import whole_number
from landsure.layouts import as_points

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


def gaussian_confidence(
    predicted: ArrayLike, truth: ArrayLike, sigma: ArrayLike, *, threads: int = 2
) -> NDArray[np.floating[Any]]:
    """Return `exp(-|predicted - truth|² / (2 sigma²))`, of shape (...) for points (..., 2).

    `sigma` is in the points' unit; the paper takes a tenth of the face size. It may be an array,
    such as (n, 1) for points (n, 7, 2): all three broadcast. A missing point (NaN) gives NaN. The
    result is float32 if both sets of points are, and otherwise float64.
    """
    threads = whole_number(threads, "threads", 1, 1024)
    sigmas = np.asarray(sigma)
    if sigmas.dtype.kind not in "fiu":
        raise InputError(f"sigma must be a number or an array of numbers, not {sigmas.dtype}")
    points: list[Any] = [predicted, truth]
    single = all(type(p) is np.ndarray and p.dtype == "f" and p.shape[-1:] == (2,) for p in points)
    if not single:
        points = [as_points(predicted, "predicted"), as_points(truth, "truth")]
    if sigmas.ndim or points[0].shape != points[1].shape:
        points, sigmas = _broadcast(points, sigmas)
    kernel = _core.gaussian_confidence32 if single else _core.gaussian_confidence64
    return kernel(points[0], points[1], sigmas.astype(points[0].dtype, copy=False), threads)[()]


def _broadcast(
    points: list[NDArray[Any]], sigmas: NDArray[Any]
) -> tuple[list[NDArray[Any]], NDArray[Any]]:
    try:
        shape = np.broadcast_shapes(*(p.shape[:-1] for p in points), sigmas.shape)
    except ValueError:
        raise InputError(
            f"predicted {points[0].shape}, truth {points[1].shape} and sigma {sigmas.shape} do not "
            "broadcast; for one sigma a face and points (n, k, 2), give it the shape (n, 1)"
        ) from None
    points = [np.broadcast_to(p, (*shape, 2)) for p in points]
    return points, sigmas if sigmas.size == 1 else np.broadcast_to(sigmas, shape)
