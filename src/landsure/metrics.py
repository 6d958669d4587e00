"""How well a score separates failures from correct results.

A `risk` is any score that is higher for a failure, such as `failure_probability`. A figure that is
undefined, such as TC95 without failures, is NaN.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.errors import InputError


def _split(risk: ArrayLike, failed: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    scores, mask = np.asarray(risk, np.float64), np.asarray(failed, bool)
    if scores.shape != mask.shape:
        raise InputError(f"risk has shape {scores.shape}, but failed has {mask.shape}")
    if np.isnan(scores).any():
        raise InputError("risk holds NaN: leave those faces out, or give them infinite risk")
    return scores[~mask], scores[mask]


def keep_threshold(risk: ArrayLike, failed: ArrayLike, keep: float = 0.95) -> float:
    """The least risk that a share `keep` of the correct results do not exceed."""
    correct, _ = _split(risk, failed)
    return float(np.quantile(correct, keep, method="inverted_cdf")) if len(correct) else math.nan


def tc95(risk: ArrayLike, failed: ArrayLike, threshold: float | None = None) -> float:
    """TrueCorrect95: the share of failures flagged while 95% of correct results are kept.

    Pass a `keep_threshold` of other faces to tune on those; by default it is set on these.
    """
    threshold = keep_threshold(risk, failed) if threshold is None else threshold
    _, failures = _split(risk, failed)
    if not len(failures) or math.isnan(threshold):
        return math.nan
    return float(np.mean(failures > threshold))


def auc(risk: ArrayLike, failed: ArrayLike) -> float:
    """The area under the ROC curve: the chance that a failure outranks a correct result."""
    correct, failures = _split(risk, failed)
    if not len(correct) or not len(failures):
        return math.nan
    correct.sort()
    ranks = correct.searchsorted(failures, "left") + correct.searchsorted(failures, "right")
    return float(ranks.mean() / (2 * len(correct)))


def bootstrap_interval(
    statistic: Callable[[NDArray[np.intp]], float],
    groups: int | ArrayLike,
    resamples: int = 1000,
    seed: int = 0,
) -> tuple[float, float]:
    """A 95% percentile interval of `statistic(rows)`, over rows drawn with replacement.

    `groups` is the number of rows, or a label for each row; rows with one label, such as copies of
    a face, are drawn together. Resamples for which the statistic is NaN are left out.
    """
    labels = np.arange(groups) if isinstance(groups, int) else np.asarray(groups)
    names, group_of_row = np.unique(labels, return_inverse=True)
    rows, rng = np.arange(len(labels)), np.random.default_rng(seed)
    values = []
    for _ in range(resamples if len(names) else 0):
        draws = np.bincount(rng.integers(len(names), size=len(names)), minlength=len(names))
        values.append(statistic(rows.repeat(draws[group_of_row])))
    defined = [value for value in values if not math.isnan(value)]
    low, high = np.percentile(defined, [2.5, 97.5]) if defined else (math.nan, math.nan)
    return float(low), float(high)
