import math

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from landsure import InputError
from landsure.metrics import auc, bootstrap_interval, keep_threshold, tc95


def test_tc95_counts_failures_above_the_95th_correct_result():
    risk = np.r_[np.arange(1, 101), 50, 95, 96, 200]
    failed = np.arange(104) >= 100
    assert keep_threshold(risk, failed) == 95
    assert tc95(risk, failed) == 0.5
    assert tc95(risk, failed, threshold=10) == 1


def test_a_constant_score_flags_nothing():
    assert tc95(np.ones(50), np.arange(50) < 10) == 0


@pytest.mark.parametrize("metric", [tc95, auc])
def test_one_class_is_undefined_and_nan_is_refused(metric):
    assert math.isnan(metric([1, 2], [False, False]))
    assert math.isnan(metric([1, 2], [True, True]))
    with pytest.raises(InputError, match="NaN"):
        metric([1, np.nan], [True, False])


def test_auc_equals_scikit_learns_with_ties():
    rng = np.random.default_rng(0)
    failed = rng.random(300) < 0.3
    risk = (rng.normal(size=300) + failed).round(1)
    assert auc(risk, failed) == pytest.approx(roc_auc_score(failed, risk))


def test_copies_of_a_face_do_not_narrow_the_interval():
    values = np.random.default_rng(0).normal(size=200)
    copies = values.repeat(5)
    plain = bootstrap_interval(lambda rows: values[rows].mean(), 200)
    grouped = bootstrap_interval(lambda rows: copies[rows].mean(), np.arange(200).repeat(5))
    assert grouped == pytest.approx(plain)
    assert plain[1] - plain[0] == pytest.approx(2 * 1.96 * values.std() / 200**0.5, rel=0.1)
