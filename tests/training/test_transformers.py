import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVR

from landsure import InputError, align_face, features
from landsure.geometry import transform_points
from landsure.training import HogTransformer, LbpTransformer, SiftTransformer, generate_errors


@pytest.mark.parametrize(
    ("kind", "function", "options"),
    [
        (HogTransformer, features.grid_hog, {"size": 48, "orientations": 4}),
        (LbpTransformer, features.grid_lbp, {"cells": 2, "radius": 2}),
        (SiftTransformer, features.grid_sift, {"size": 16}),
    ],
)
def test_values_are_the_descriptors_on_the_chip_of_the_wrong_eyes(helen, kind, function, options):
    samples = generate_errors(helen.take(slice(2)))
    transformer = pickle.loads(pickle.dumps(clone(kind("nose", **options))))
    values = transformer.fit_transform(samples)
    assert len(transformer.get_feature_names_out()) == values.shape[1]
    for row, (image, points) in zip(values, samples, strict=True):
        chip = align_face(image, points[0], points[1])
        expected = function(chip.image, transform_points(chip.transform, points[2:3]), **options)[0]
        assert np.linalg.norm(row - expected) < 0.02 * np.linalg.norm(expected)


def test_a_pipeline_is_tuned_by_grid_search(helen):
    samples = generate_errors(helen.take(slice(50)), "nose")
    pipeline = make_pipeline(make_union(HogTransformer(size=64), LbpTransformer(cells=1)), SVR())
    search = GridSearchCV(pipeline, {"featureunion__hogtransformer__point": ["chin", "nose"]})
    search.set_params(cv=GroupKFold(2))
    search.fit(samples, samples.confidence("nose"), groups=samples.groups)
    assert list(search.best_params_.values()) == ["nose"]
    assert search.best_score_ > 0.2


def test_bad_input(helen):
    with pytest.raises(InputError, match="divide"):
        HogTransformer(cells=5).fit(helen)
    with pytest.raises(InputError, match="face 0 lacks an eye or its chin"):
        HogTransformer("chin").transform(helen.only(["nose"]))
    assert HogTransformer().transform([]).shape == (0, 128)
