import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from landsure.training import projection
from landsure.training.projection import Projection


def block(rows, columns):
    values = np.random.default_rng(0).normal(3, 1, (rows, columns)) * np.geomspace(9, 1, columns)
    return values.astype(np.float32)


@pytest.mark.parametrize("rows", [200, 25])
def test_pca_spans_what_scikit_learns_does(monkeypatch, rows):
    monkeypatch.setattr(projection, "MAX_COMPONENTS", 10)
    values = block(rows + 5, 40)
    ours = Projection.fit(values[:rows])
    theirs = PCA(10, svd_solver="full").fit(values[:rows]).transform(values) * ours.scale
    assert_allclose(ours(values) @ ours(values).T, theirs @ theirs.T, atol=1e-4)
    assert ours(values[:rows]).var(axis=0).sum() == pytest.approx(1, 1e-5)


def test_pca_starts_above_1500_values():
    assert Projection.fit(block(30, 1500)).components is None
    assert Projection.fit(block(30, 1501)).components.shape == (29, 1501)


@pytest.mark.parametrize("columns", [3, 2000])
def test_a_constant_block_gives_zeros(columns):
    constant = np.ones((5, columns), np.float32)
    assert not Projection.fit(constant)(constant).any()
