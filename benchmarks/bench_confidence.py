"""`gaussian_confidence` against NumPy, as people write it and at its best."""

import numpy as np
import pytest

from landsure import gaussian_confidence


@pytest.mark.parametrize(
    ("count", "dtype", "target"),
    [(10**6, "float64", 4), (10**6, "float32", 4), (7, "float64", None)],
)
def test_gaussian_confidence(race, count, dtype, target):
    predicted, truth = np.random.default_rng(0).normal(100, 9, (2, count, 2)).astype(dtype)
    sigma = 12.8

    def plain():
        return np.exp(-((predicted - truth) ** 2).sum(axis=-1) / (2 * sigma**2))

    def in_place():
        squares = predicted - truth
        squares *= squares
        exponent = squares[:, 0] + squares[:, 1]
        exponent *= -0.5 / sigma**2
        return np.exp(exponent, out=exponent)

    race(
        f"`gaussian_confidence`, {count:,} points, {dtype}",
        lambda: gaussian_confidence(predicted, truth, sigma, threads=1),
        {"NumPy": (plain, target), "NumPy, tuned to work in place": (in_place, None)},
    )
