import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes

from landsure import InputError, gaussian_confidence


def formula(predicted, truth, sigma):
    difference = np.asarray(predicted, np.float64) - truth
    return np.exp(-(difference**2).sum(axis=-1) / (2 * np.asarray(sigma, np.float64) ** 2))


def test_known_values(isa):
    assert gaussian_confidence([3, 4], [3, 4], 2) == 1
    assert gaussian_confidence([3, 4], [0, 0], 5) == pytest.approx(math.exp(-0.5), rel=1e-15)
    assert gaussian_confidence([9.28, 0], [0, 0], 10) == pytest.approx(0.65, abs=1e-3)
    assert isinstance(gaussian_confidence([3, 4], [0, 0], 5), float)


@pytest.mark.parametrize(
    ("dtype", "furthest", "tolerance"), [(np.float64, 37, 1e-12), (np.float32, 13, 3e-5)]
)
def test_relative_error_down_to_the_smallest_numbers(isa, dtype, furthest, tolerance):
    predicted = (np.linspace(0, furthest, 10_001)[:, None] * [1.8, 2.4]).astype(dtype)
    ours = gaussian_confidence(predicted, np.zeros_like(predicted), 3)
    assert ours.dtype == dtype
    np.testing.assert_allclose(ours, formula(predicted, 0, 3), rtol=tolerance)


@given(
    mutually_broadcastable_shapes(num_shapes=3, min_side=0, max_side=13, max_dims=3),
    st.sampled_from([np.float64, np.float32, np.int16]),
    st.sampled_from([1, -1]),
    st.sampled_from("CF"),
)
def test_any_shapes_strides_and_dtypes(isa, shapes, dtype, step, order):
    rng = np.random.default_rng(0)
    predicted, truth = (
        rng.normal(0, 9, (*shape, 2)).astype(dtype, order)[..., ::step]
        for shape in shapes.input_shapes[:2]
    )
    sigma = rng.uniform(5, 20, shapes.input_shapes[2])
    ours = gaussian_confidence(predicted, truth, sigma)
    assert ours.shape == shapes.result_shape
    tolerance = 1e-6 if dtype == np.float32 else 1e-15
    np.testing.assert_allclose(ours, formula(predicted, truth, sigma), rtol=0, atol=tolerance)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_missing_and_distant_points(isa, dtype):
    predicted = np.array([[np.nan, 0], [np.inf, 0], [1e30, -1e30], [100, 0], [0, 0]], dtype)
    ours = gaussian_confidence(predicted, np.zeros(2, dtype), 1)
    np.testing.assert_array_equal(ours, [np.nan, 0, 0, 0, 1])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_the_unit_does_not_matter(isa, unit):
    ours = gaussian_confidence([3 * unit, 4 * unit], [0, 0], 5 * unit)
    assert ours == pytest.approx(math.exp(-0.5))


@pytest.mark.parametrize("one_sigma", [True, False])
def test_threads_do_not_change_the_result(isa, one_sigma):
    rng = np.random.default_rng(0)
    predicted, truth = rng.normal(size=(2, 300_001, 2))
    sigma = 1.5 if one_sigma else rng.uniform(1, 2, 300_001)
    ours = gaussian_confidence(predicted, truth, sigma, threads=2)
    np.testing.assert_array_equal(ours, gaussian_confidence(predicted, truth, sigma, threads=1))
    np.testing.assert_allclose(ours, formula(predicted, truth, sigma), rtol=1e-13)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sigma": 0}, "above 0"),
        ({"sigma": [1, -1, 1]}, "above 0"),
        ({"sigma": math.nan}, "finite"),
        ({"sigma": None}, "sigma must be a number"),
        ({"sigma": [1, 2]}, "do not broadcast"),
        ({"truth": np.zeros((4, 2))}, "do not broadcast"),
        ({"predicted": np.zeros((2, 3))}, "predicted must have shape"),
        ({"truth": "here"}, "truth must be"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_named(arguments, message):
    good = {"predicted": np.ones((3, 2)), "truth": np.zeros((3, 2)), "sigma": 1}
    with pytest.raises(InputError, match=message):
        gaussian_confidence(**{**good, **arguments})
