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
    points: tuple[Any, Any] = predicted, truth
    single = _is_float32(predicted) and _is_float32(truth)
    if not single:
        points = as_points(predicted, "predicted"), as_points(truth, "truth")
    sigmas = np.asarray(sigma)
    if sigmas.dtype.kind not in "fiu":
        raise InputError(f"sigma must be a number or an array of numbers, not {sigmas.dtype}")
    sigmas = sigmas.astype(np.float32 if single else np.float64, copy=False)
    if sigmas.ndim or points[0].shape != points[1].shape:
        points, sigmas = _broadcast(*points, sigmas)
    kernel = _core.gaussian_confidence32 if single else _core.gaussian_confidence64
    return kernel(*points, sigmas, threads)[()]


def _is_float32(points: ArrayLike) -> bool:
    return type(points) is np.ndarray and points.dtype.char == "f" and points.shape[-1:] == (2,)


def _broadcast(
    predicted: NDArray[Any], truth: NDArray[Any], sigmas: NDArray[Any]
) -> tuple[tuple[NDArray[Any], NDArray[Any]], NDArray[Any]]:
    try:
        shape = np.broadcast_shapes(predicted.shape[:-1], truth.shape[:-1], sigmas.shape)
    except ValueError:
        raise InputError(
            f"predicted {predicted.shape}, truth {truth.shape} and sigma {sigmas.shape} do not "
            "broadcast; for one sigma a face and points (n, k, 2), give it the shape (n, 1)"
        ) from None
    points = np.broadcast_to(predicted, (*shape, 2)), np.broadcast_to(truth, (*shape, 2))
    return points, sigmas if sigmas.size == 1 else np.broadcast_to(sigmas, shape)
