import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from landsure import InputError
from landsure.evaluation import assign_folds
from landsure.training import SvrParameters, generate_errors, projection, search_svr
from landsure.training.descriptors import extract, parse


class ScaledPca(PCA):
    def fit_transform(self, X, y=None):
        self.scale_ = super().fit_transform(X).var(axis=0).sum() ** -0.5
        return self.transform(X)

    def transform(self, X):
        return super().transform(X) * self.scale_


def test_the_search_equals_grid_search_with_pca_in_each_fold(helen, monkeypatch):
    monkeypatch.setattr(projection, "MAX_COMPONENTS", 20)
    samples = generate_errors(helen.take(slice(40)), "nose")
    blocks, targets = extract(parse("hog:64", "nose"), samples), samples.confidence("nose")
    ours = search_svr(blocks, targets, samples.groups, seed=4)

    grid = {"C": [0.3, 0.5, 0.7], "epsilon": [0.01, 0.05, 0.1], "kernel": ["rbf", "linear"]}
    peer = GridSearchCV(
        make_pipeline(ScaledPca(20, svd_solver="covariance_eigh"), SVR()),
        {f"svr__{name}": values for name, values in grid.items()},
        cv=PredefinedSplit(assign_folds(samples.groups, 4)),
    ).fit(blocks[0], targets)
    candidates = [
        SvrParameters(p["svr__kernel"], p["svr__C"], p["svr__epsilon"])
        for p in peer.cv_results_["params"]
    ]
    theirs = dict(zip(candidates, peer.cv_results_["mean_test_score"], strict=True))
    assert ours == pytest.approx(theirs, abs=1e-3)
    assert next(iter(ours)) == candidates[peer.best_index_]
    assert ours == search_svr(blocks, targets, samples.groups, seed=4, threads=1)


def test_copies_of_a_face_cannot_leak_between_folds():
    random = np.random.default_rng(0)
    features, targets, groups = random.random((40, 30)), random.random(40), np.arange(200) // 5
    arguments, candidates = ([features[groups]], targets[groups]), [SvrParameters()]
    assert max(search_svr(*arguments, groups, candidates=candidates).values()) < 0
    assert max(search_svr(*arguments, np.arange(200), candidates=candidates).values()) > 0.8


@pytest.mark.parametrize(
    ("features", "targets", "groups", "message"),
    [
        (np.ones((9, 2)), range(10), range(10), "n targets"),
        (np.full((10, 2), np.nan), range(10), range(10), "NaN"),
        (np.ones((10, 2)), range(10), [0, 1] * 5, "at least 5 faces"),
        (np.ones((10, 2)), [1] * 10, range(10), "equal"),
    ],
)
def test_bad_samples(features, targets, groups, message):
    with pytest.raises(InputError, match=message):
        search_svr([features], targets, groups)


@pytest.mark.parametrize("given", [{"kernel": "poly"}, {"C": 0}, {"C": "1"}, {"epsilon": np.nan}])
def test_bad_parameters(given):
    with pytest.raises(InputError, match=next(iter(given))):
        SvrParameters(**given)
