"""From an estimated error to a failure probability and a default threshold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from landsure.errors import InputError
from landsure.geometry import DEFAULT_TOLERANCE, STRICT_TOLERANCE

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

TOLERANCES = (0.02, 0.03, STRICT_TOLERANCE, 0.05, 0.07, DEFAULT_TOLERANCE, 0.14, 0.2)
MIN_FACES = 20
_MIN_CORRECT = 10
_SMALLEST_ERROR = 1e-3


@dataclass(frozen=True)
class Calibration:
    """At each tolerance, P(failure) = 1 / (1 + (midpoint / estimated error) ** slope).

    By default a face is ok if its estimated error is below the tolerance's `limit`. Between
    tolerances, logarithms are interpolated. The defaults take the estimate at its word.
    """

    slope: float = 4.0
    tolerances: Sequence[float] = TOLERANCES
    midpoints: Sequence[float] = TOLERANCES
    limits: Sequence[float] = TOLERANCES

    @classmethod
    def fit(cls, estimated_error: ArrayLike, true_error: ArrayLike) -> Calibration:
        """Fit to faces that the model was not trained on. Those with NaN or infinity are left out.

        Limits keep 95% of the correct faces. A tolerance with too few of those to tell takes the
        midpoint, or the next tolerance's limit if that is lower.
        """
        from landsure.metrics import keep_threshold

        pairs = np.array([estimated_error, true_error], np.float64)
        estimate, truth = pairs[:, np.isfinite(pairs).all(axis=0)]
        if len(truth) < MIN_FACES:
            raise InputError(
                f"calibration needs at least {MIN_FACES} faces that can be scored and have true "
                f"points, and a few hundred to be reliable; there are {len(truth)}"
            )
        estimate = np.maximum(estimate, _SMALLEST_ERROR)
        failed = truth[:, None] > TOLERANCES
        slope, midpoints = _fit_logistic(np.log(estimate), failed)
        limits: list[float] = []
        for column, midpoint in zip(failed.T[::-1], midpoints[::-1], strict=True):
            if np.count_nonzero(~column) >= _MIN_CORRECT:
                limits.insert(0, keep_threshold(estimate, column) * (1 + 1e-6))  # ok is "below"
            else:
                limits.insert(0, min([midpoint, *limits[:1]]))
        return cls(slope, TOLERANCES, tuple(midpoints), tuple(limits))


def _fit_logistic(
    log_estimate: NDArray[np.float64], failed: NDArray[np.bool_]
) -> tuple[float, list[float]]:
    """One slope, and a midpoint for each tolerance, by maximum likelihood.

    A weak prior keeps midpoints near their tolerance and their neighbours, which settles those that
    see no failure. The shared slope and rising midpoints make a looser tolerance never likelier.
    """
    from scipy.optimize import minimize

    log_tolerances = np.log(TOLERANCES)
    signs = np.where(failed, -1.0, 1.0)

    def loss(parameters: NDArray[np.float64]) -> float:
        slope, offsets = parameters[0], parameters[1:]
        logits = slope * (log_estimate[:, None] - log_tolerances - offsets)
        prior = (offsets**2).sum() + 10 * (np.diff(offsets) ** 2).sum() + np.log(slope / 4) ** 2
        return float(np.logaddexp(0, signs * logits).sum() + prior) / len(failed)

    start = np.r_[4.0, np.zeros(len(TOLERANCES))]
    best = minimize(loss, start, bounds=[(0.5, 15)] + [(-4, 4)] * len(TOLERANCES), tol=1e-12).x
    return float(best[0]), np.exp(np.maximum.accumulate(log_tolerances + best[1:])).tolist()
