import math

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from landsure import InputError
from landsure.evaluation import operating_point, score
from landsure.geometry import confidence_of

RANDOM = np.random.default_rng(0)
TRUE = np.abs(RANDOM.normal(0, 0.1, 400))
ESTIMATE = np.abs(TRUE + RANDOM.normal(0, 0.03, 400))


def test_measures_equal_scikit_learns():
    scores = score(ESTIMATE, TRUE, resamples=40)
    assert scores.r2 == pytest.approx(r2_score(confidence_of(TRUE), confidence_of(ESTIMATE)))
    assert scores.auc == pytest.approx(roc_auc_score(TRUE > 0.0928, ESTIMATE))
    assert scores.mae == pytest.approx(TRUE.mean())
    assert scores.estimate_mae == pytest.approx(np.abs(ESTIMATE - TRUE).mean())
    for name in ("mae", "r2", "auc", "tc95"):
        low, high = scores.intervals[name]
        assert low < getattr(scores, name) < high


def test_the_threshold_is_tuned_on_other_faces():
    # Fold k has a correct result of risk k and a failure of risk k + 0.5, so its threshold is k.
    # Of the other four folds, those above k are flagged, whether they failed or not.
    risk = np.r_[np.arange(5), np.arange(5) + 0.5]
    tuned = operating_point(risk, np.arange(10) >= 5, np.arange(10) % 5)
    assert (tuned.tc95, tuned.kept, tuned.threshold) == (0.5, 0.5, 2)


@pytest.mark.parametrize("true", [TRUE / 100, TRUE + 1])
def test_one_class_is_undefined(true):
    scores = score(ESTIMATE, true, resamples=5)
    assert all(map(math.isnan, [scores.tc95, scores.auc, *scores.intervals["tc95"]]))


def test_copies_of_a_face_do_not_narrow_the_interval():
    groups = np.arange(400).repeat(9)
    plain = score(ESTIMATE, TRUE, resamples=30).intervals["auc"]
    copied = score(ESTIMATE[groups], TRUE[groups], groups, resamples=30).intervals["auc"]
    assert copied == pytest.approx(plain)


def test_refused_faces_count_as_flagged():
    assert score(np.where(TRUE > 0.0928, np.inf, 0), TRUE, resamples=0).tc95 == 1


@pytest.mark.parametrize(
    ("estimate", "true"), [([1], [1, 2]), ([], []), ([1], [np.nan]), ([np.nan], [1])]
)
def test_bad_arrays_are_refused(estimate, true):
    with pytest.raises(InputError):
        score(estimate, true)
