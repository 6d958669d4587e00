"""The paper's measures of estimated errors against true ones. An undefined figure is NaN."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure import metrics
from landsure.errors import InputError
from landsure.evaluation.samples import FOLDS, assign_folds
from landsure.geometry import DEFAULT_TOLERANCE, confidence_of
from landsure.images import whole_number

RESAMPLES = 500


@dataclass(frozen=True)
class OperatingPoint:
    """What a threshold that was tuned to keep 95% of correct results does on other faces."""

    tc95: float
    """The share of failures that it flags."""
    kept: float
    """The share of correct results that it keeps."""
    threshold: float


def operating_point(risk: ArrayLike, failed: ArrayLike, folds: ArrayLike) -> OperatingPoint:
    """Tune the threshold on one fifth of the faces, and measure on the others.

    Each of the five `folds` (see `assign_folds`) takes a turn, and the figures are the means. That
    has the expectation of the paper's single split, with less noise.
    """
    scores, mask = np.asarray(risk, np.float64), np.asarray(failed, bool)
    turns = []
    for fold in range(FOLDS):
        tuning = np.equal(folds, fold)
        threshold = metrics.keep_threshold(scores[tuning], mask[tuning])
        others, wrong = scores[~tuning], mask[~tuning]
        if not math.isnan(threshold) and wrong.any() and not wrong.all():
            kept = np.mean(others[~wrong] <= threshold)
            turns.append((metrics.tc95(others, wrong, threshold), kept, threshold))
    return OperatingPoint(*(np.mean(turns, axis=0).tolist() if turns else [math.nan] * 3))


def r_squared(true: NDArray[np.float64], predicted: NDArray[np.float64]) -> float:
    """The coefficient of determination, which is undefined if `true` is constant."""
    if not len(true) or true.min() == true.max():
        return math.nan
    return float(1 - np.mean((true - predicted) ** 2) / np.var(true))


@dataclass(frozen=True)
class Scores:
    """How well estimated errors match the true ones. Errors are in face sizes."""

    samples: int
    failures: int
    mae: float
    """The mean true error of the points: the paper's MAE over the face size."""
    estimate_mae: float
    """The mean absolute difference of estimated and true error, over the samples with a score."""
    r2: float
    """R² of the confidence."""
    auc: float
    tc95: float
    """With the threshold tuned on a separate fifth of the faces: see `operating_point`."""
    kept: float
    """The share of correct results that this threshold kept."""
    threshold: float
    """That threshold, on the estimated error."""
    intervals: Mapping[str, tuple[float, float]]
    """95% bootstrap intervals of mae, r2, auc and tc95. Copies of a face are drawn together."""


def score(
    estimated_error: ArrayLike,
    true_error: ArrayLike,
    groups: ArrayLike | None = None,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Scores:
    """Measure (n,) estimates, which are infinite for a face that was refused.

    `groups` labels the copies of a face. With `resamples=0` there are no intervals.
    """
    estimate, truth = np.asarray(estimated_error, np.float64), np.asarray(true_error, np.float64)
    labels = np.arange(truth.size) if groups is None else np.asarray(groups)
    if truth.ndim != 1 or not len(truth) or not estimate.shape == truth.shape == labels.shape:
        raise InputError("estimated errors, true errors and groups must have one shape, (n,)")
    if not np.isfinite(truth).all():
        raise InputError("a true error is NaN or infinite: leave those faces out")
    failed, folds = truth > tolerance, assign_folds(labels, seed)
    confidence, predicted = confidence_of(truth), confidence_of(estimate)
    statistics: dict[str, Callable[[NDArray[np.intp]], float]] = {
        "mae": lambda rows: float(truth[rows].mean()),
        "r2": lambda rows: r_squared(confidence[rows], predicted[rows]),
        "auc": lambda rows: metrics.auc(estimate[rows], failed[rows]),
        "tc95": lambda rows: operating_point(estimate[rows], failed[rows], folds[rows]).tc95,
    }
    intervals = {
        name: metrics.bootstrap_interval(statistic, labels, resamples, seed)
        for name, statistic in statistics.items()
        if whole_number(resamples, "resamples", 0, 100_000)
    }
    misses = np.abs(estimate - truth)[np.isfinite(estimate)]
    tuned = operating_point(estimate, failed, folds)
    return Scores(
        samples=len(truth),
        failures=int(failed.sum()),
        mae=float(truth.mean()),
        estimate_mae=float(misses.mean()) if len(misses) else math.nan,
        r2=r_squared(confidence, predicted),
        auc=metrics.auc(estimate, failed),
        tc95=tuned.tc95,
        kept=tuned.kept,
        threshold=tuned.threshold,
        intervals=intervals,
    )
