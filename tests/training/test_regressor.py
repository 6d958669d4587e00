import numpy as np
import pytest
from numpy.testing import assert_allclose

from landsure.model import Stage, compute_values
from landsure.training import SvrParameters, generate_errors, regressor
from landsure.training.descriptors import CHIP, extract, parse
from landsure.training.regressor import Regressor

pytest.importorskip("cv2")
pytest.importorskip("skimage")
from benchmarks.paper.stack import PcaSvr

STEPS = parse("sift+lbp", "nose") + parse("hog:64", "left_eye")


@pytest.fixture(scope="module")
def sets(helen):
    train, test = generate_errors(helen.take(slice(40))), generate_errors(helen.take(slice(40, 50)))
    return extract(STEPS, train), train.confidence(), test


@pytest.fixture(scope="module", params=["rbf", "linear"])
def peer(request, sets):
    return PcaSvr(*sets[:2], kernel=request.param, C=0.5, epsilon=0.05)


def predict(stages, samples):
    return compute_values(stages, ["face"], samples.images, samples.points)[:, 0]


def stages_of(fitted):
    return [Stage(CHIP, STEPS, fitted.layers("face", [[step.name] for step in STEPS]))]


def test_an_exported_svr_predicts_as_scikit_learn_does(peer, sets, isa):
    checker, test = peer.export(STEPS), sets[2]
    expected = peer.predict(extract(STEPS, test))
    assert np.ptp(expected) > 0.3
    assert_allclose(predict(checker.model.stages, test), expected, rtol=0, atol=1e-4)
    report = checker.check_batch(test.images, test.points)
    scored = np.isfinite(report.estimated_error)
    assert scored.mean() > 0.9
    assert_allclose(report.confidence[scored], expected[scored].clip(1e-6, 1), rtol=0, atol=1e-4)


def test_fitting_on_the_gram_matrix_gives_scikit_learns_svr(peer, sets):
    blocks, targets, test = sets
    ours = stages_of(Regressor.fit(blocks, targets, SvrParameters(peer.svr.kernel, 0.5, 0.05)))
    # libsvm stops within 1e-3 of the optimum, at a place that depends on rounding.
    assert_allclose(predict(ours, test), peer.predict(extract(STEPS, test)), rtol=0, atol=1e-3)


def test_vectors_stay_in_float_if_rounding_would_show(sets, monkeypatch):
    fitted = Regressor.fit(*sets[:2], SvrParameters())
    assert stages_of(fitted)[0].layers[-2].centres.dtype == np.int16
    monkeypatch.setattr(regressor, "MAX_ROUNDING_ERROR", 1e-9)
    assert stages_of(fitted)[0].layers[-2].centres.dtype == np.float32


def test_an_svr_without_support_vectors_is_a_constant(sets):
    fitted = Regressor.fit(sets[0], np.full(200, 0.7), SvrParameters())
    assert_allclose(predict(stages_of(fitted), sets[2]), 0.7, atol=1e-6)
