"""Face size, error and confidence, on arrays of key points of shape (..., 7, 2)."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

SIGMA = 0.1
"""The error, in face sizes, at which confidence falls to exp(-1/2)."""

DEFAULT_TOLERANCE = 0.0928
"""The error above which a result is a failure: a confidence of 0.65."""

STRICT_TOLERANCE = 0.04
"""About a tenth of the eye distance."""

MEAN_FACE = np.array(
    [[-0.2, 0], [0.2, 0], [0, 0.21], [-0.172, 0.419], [0, 0.435], [0.172, 0.419], [0, 0.714]]
)
"""FairFace's mean key points, made symmetric, at face size 1 with the eyes' midpoint at 0."""
MEAN_FACE.flags.writeable = False


def _length(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.asarray(np.hypot(vectors[..., 0], vectors[..., 1]))


def face_size(key_points: ArrayLike) -> NDArray[np.float64]:
    """2.5 times the larger of the eye distance and 0.9 of the distance from eyes to mouth."""
    points = np.asarray(key_points, np.float64)
    left, right = points[..., 0, :], points[..., 1, :]
    eye_distance = _length(right - left)
    to_mouth = 0.45 * _length(points[..., 3, :] + points[..., 5, :] - left - right)
    return 2.5 * np.where(to_mouth > eye_distance, to_mouth, eye_distance)


def point_errors(key_points: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """Each point's distance from the truth in true face sizes: (..., 7), NaN if either lacks it."""
    distances = _length(np.subtract(key_points, truth, dtype=np.float64))
    return distances / face_size(truth)[..., None]


def face_error(key_points: ArrayLike, truth: ArrayLike) -> NDArray[np.float64]:
    """The mean error over the points that both have: shape (...), NaN if they share none."""
    errors = point_errors(key_points, truth)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(errors, axis=-1) / np.sum(~np.isnan(errors), axis=-1))


def confidence_of(error: ArrayLike) -> NDArray[np.float64]:
    """The confidence that belongs to an error in face sizes."""
    return np.exp(-0.5 * np.square(np.asarray(error, np.float64) / SIGMA))


def transform_points(transform: ArrayLike, points: ArrayLike) -> NDArray[np.float64]:
    """Apply (..., 2, 3) affine maps to (..., k, 2) points, or one map to one point."""
    matrix = np.asarray(transform, np.float64)
    shift = matrix[..., 2] if matrix.ndim == 2 else matrix[..., None, :, 2]
    return np.asarray(points, np.float64) @ matrix[..., :2].swapaxes(-1, -2) + shift
