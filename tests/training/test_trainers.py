import functools
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.utils import estimator_checks

from landsure import Checker, InputError, datasets
from landsure.evaluation import evaluate, load_detections, match_detections
from landsure.training import (
    CascadedSVR,
    HogTransformer,
    IndividualSVR,
    JointSVR,
    LbpTransformer,
    Search,
    SiftTransformer,
    fitting,
    generate_errors,
)

TRAINERS = [IndividualSVR, JointSVR, CascadedSVR]
FIVE = [0, 1, 2, 3, 5]


@pytest.fixture(scope="module")
def few(helen):
    return helen.take(slice(30))


@pytest.fixture(scope="module")
def unseen(helen):
    return generate_errors(helen.take(slice(90, None)))


@pytest.fixture(scope="module", params=TRAINERS)
def trainer(request, helen):
    return request.param(descriptors="hog:64", validation_fraction=0.25).fit(helen.take(slice(90)))


def test_a_saved_model_finds_failures_in_unseen_faces(trainer, unseen, tmp_path):
    trainer.checker_.save(tmp_path / "model.npz")
    checker = Checker.load(tmp_path / "model.npz")
    assert checker.model.about["method"] == trainer.method
    result = evaluate(checker, unseen, resamples=0)
    assert result.face.auc > 0.8
    assert result.kept > 0.8
    assert_array_equal(
        trainer.predict(unseen), checker.check_batch(unseen.images, unseen.points).confidence
    )


def test_the_default_models_take_five_points(trainer, unseen):
    image, truth = unseen.images[0], unseen.truth[0, FIVE]
    good, bad = (trainer.checker_.check(image, truth + d, "five_point") for d in (0, 20))
    assert good.ok
    assert good.confidence > bad.confidence + 0.1
    judged = np.flatnonzero(~np.isnan(good.key_point_confidence)).tolist()
    assert judged == ([] if trainer.method == "joint" else FIVE)
    assert (trainer.checker_.check(image, truth[:2]).reason is None) == (
        trainer.method == "individual"
    )


def test_a_fitted_trainer_pickles_and_clones(trainer, unseen):
    assert_array_equal(pickle.loads(pickle.dumps(trainer)).predict(unseen), trainer.predict(unseen))
    with pytest.raises(NotFittedError):
        clone(trainer).predict(unseen)


@pytest.mark.parametrize("kind", [*TRAINERS, HogTransformer, LbpTransformer, SiftTransformer])
def test_scikit_learns_conventions(kind):
    for check in (
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_parameters_default_constructible,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
        estimator_checks.check_estimator_repr,
    ):
        check(kind.__name__, kind())


def test_grid_search_takes_a_data_set(helen):
    grid = {"descriptors": ["hog:16:1:4", "hog:64"]}
    search = GridSearchCV(JointSVR(["left_eye", "nose"]), grid, cv=2, refit=False).fit(helen)
    assert search.best_params_ == {"descriptors": "hog:64"}


@pytest.mark.usefixtures("toy_cascades")
def test_a_seed_decides_the_model_and_threads_do_not(few, unseen):
    first, again, other = (
        CascadedSVR(["nose"], "hog", random_state=seed, threads=threads).fit(few).predict(unseen)
        for seed, threads in [(1, 1), (1, 2), (2, 2)]
    )
    assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.usefixtures("toy_cascades")
def test_the_second_stage_learns_from_faces_that_the_first_never_saw(few, monkeypatch):
    seen = {}

    def spy(name, function, position):
        def call(*arguments, **options):
            images = getattr(arguments[position], "images", arguments[position])
            seen[name] = set(map(id, images))
            return function(*arguments, **options)

        monkeypatch.setattr(fitting, function.__name__, call)

    spy("first", fitting.extract, 1)
    spy("second", fitting.compute_values, 2)
    CascadedSVR(["nose"], "hog").fit(few)
    assert (len(seen["first"]), len(seen["second"])) == (24, 6)
    assert not seen["first"] & seen["second"]


@pytest.mark.parametrize(
    ("trainer", "moved"),
    [(IndividualSVR(), 1), (CascadedSVR(), 7), (CascadedSVR(errors="point"), 1), (JointSVR(), 7)],
)
@pytest.mark.usefixtures("toy_cascades")
def test_which_points_are_displaced(trainer, moved, few, monkeypatch):
    extract, counts = fitting.extract, set()

    def spy(steps, samples, threads):
        counts.update((samples.points != samples.truth).any(axis=2).sum(axis=1))
        return extract(steps, samples, threads)

    monkeypatch.setattr(fitting, "extract", spy)
    clone(trainer).set_params(points=["nose"], descriptors="hog").fit(few)
    assert counts == {moved}


@pytest.mark.parametrize("kind", TRAINERS)
def test_training_on_a_detectors_output(kind, helen, unseen):
    found = generate_errors(helen.take(slice(90)), copies=4, seed=9)
    trainer = kind(["left_eye", "right_eye", "nose"], "hog:64").fit(list(found), found.truth)
    about = trainer.checker_.model.about
    assert (about["errors"], about["training_samples"]) == ("detections", 4 * 60)
    assert trainer.score(unseen, unseen.truth) > 0.15


@pytest.mark.parametrize("kind", TRAINERS)
@pytest.mark.usefixtures("toy_cascades")
def test_the_winners_of_the_searches_make_the_model(kind, few, monkeypatch, tmp_path):
    small = functools.partialmethod(Search.descriptors, candidates=["hog:64", "hog:16:1", "lbp"])
    monkeypatch.setattr(Search, "descriptors", small)
    trainer = kind(["nose", "chin"], search=True, checkpoint=tmp_path / "search.json").fit(few)
    trials = trainer.trials_
    assert [len(trials[f"nose {name}"]) for name in ("descriptors", "combinations")] == [3, 3]
    points = trials["subsets"][0].points if "subsets" in trials else ("nose", "chin")
    assert trainer.descriptors_ == {p: trials[f"{p} combinations"][0].descriptors for p in points}
    for name, parameters in trainer.svr_parameters_.items():
        assert (len(trials[f"{name} svr"]), trials[f"{name} svr"][0].svr) == (18, parameters)

    monkeypatch.setattr(Search, "_score", None)  # a second run finds every trial in the checkpoint
    monkeypatch.setattr("landsure.training.searches.search_svr", None)
    assert clone(trainer).fit(few).checker_.model.about == trainer.checker_.model.about


def test_max_samples_limits_the_faces_that_are_read(helen):
    about = JointSVR(["nose"], "hog", max_samples=98).fit(helen).checker_.model.about
    assert (about["training_faces"], about["training_samples"]) == (20, 98)


def test_faces_that_lack_a_point_are_left_out(few):
    points = few.points.copy()
    points[:4, 2] = np.nan
    faces = list(zip(few.images, points, strict=True))
    about = JointSVR(["nose"], "hog").fit(faces).checker_.model.about
    assert about["training_faces"] + about["held_out_faces"] == 26


@pytest.mark.parametrize(
    ("fit", "message"),
    [
        (lambda t, f: t.fit(f.take(slice(9))), "too few faces.*at least 16.*there are 9"),
        (lambda t, f: t.fit(f, groups=[0] * len(f)), "too few faces"),
        (lambda t, f: t.fit([]), "no faces"),
        (lambda t, f: t.fit(f, f.truth), "one class only: none"),
        (lambda t, f: t.fit(f, f.truth + 50), "one class only: all"),
        (lambda t, f: t.fit([(i, p[:2]) for i, p in f]), "no face has nose or mouth_left"),
        (lambda t, f: t.fit([(i, p / 1000) for i, p in f]), "0 to 1"),
        (lambda t, f: t.fit([(i, p + 5000) for i, p in f]), "outside"),
        (lambda t, f: t.fit([(i, p[:, ::-1]) for i, p in f]), "swapped"),
        (lambda t, f: t.fit(f, X_val=f.take(slice(9))), "training faces too"),
        (lambda t, f: t.fit(f, X_val=f.take(slice(2))), "validation needs at least"),
        (lambda t, f: t.fit(f, f.truth, X_val=f), "y_val"),
        (lambda t, f: t.set_params(points=["ear"]).fit(f), "no key point"),
        (lambda t, f: t.set_params(errors="all").fit(f), "errors must be"),
        (lambda t, f: t.set_params(points=[]).fit(f), "empty"),
        (lambda t, f: t.set_params(descriptors="surf").fit(f), "no descriptor"),
        (lambda t, f: t.set_params(search=["all"]).fit(f), "no search 'all'"),
        (lambda t, f: t.set_params(max_samples=10**6).fit(f), "max_samples"),
        (lambda t, f: t.set_params(validation_fraction=1).fit(f), "validation_fraction"),
    ],
)
def test_bad_input_is_refused_before_any_feature_is_computed(helen, monkeypatch, fit, message):
    monkeypatch.setattr(fitting.Fitting, "run", None)
    with pytest.raises(InputError, match=message):
        fit(JointSVR(), helen)


def test_a_cascade_that_has_seen_no_failures_is_refused(helen):
    train = generate_errors(helen.take(slice(30)), copies=2)
    held = helen.take(slice(30, 70))
    nearly = held.truth + np.random.default_rng(0).normal(0, 1, held.truth.shape)
    with pytest.raises(InputError, match="grossly wrong"):
        CascadedSVR(["nose"], "hog").fit(
            train, train.truth, X_val=list(zip(held.images, nearly, strict=True)), y_val=held.truth
        )


def test_a_cascade_for_a_good_detector_flags_gross_errors(data, unseen):
    faces = datasets.load(data / "wild" / "300w")
    found = match_detections(faces, load_detections(data / "wild" / "detections" / "dlib.npz"))
    checker = CascadedSVR().fit(found, found.truth).checker_
    assert checker.check_batch(unseen.images, unseen.truth).ok.mean() > 0.8
    assert checker.check_batch(unseen.images, unseen.truth + 25).ok.mean() < 0.2
