import dataclasses
import json

import numpy as np
import pytest

from landsure import InputError
from landsure.evaluation import evaluate, evaluate_points, generate_errors
from landsure.training import JointSVR


def test_figures_describe_the_checkers_reports(checker, unseen, evaluation):
    samples = generate_errors(unseen)
    ok, failed = checker.check_batch(samples.images, samples.points).ok, samples.error() > 0.0928
    assert (evaluation.face.samples, evaluation.face.failures) == (200, failed.sum())
    assert (evaluation.flagged, evaluation.kept) == ((~ok[failed]).mean(), ok[~failed].mean())
    distances = np.linalg.norm(samples.points - samples.truth, axis=2)
    assert evaluation.mae_pixels == pytest.approx(distances.mean())
    assert list(evaluation.points) == ["left_eye", "nose"]
    assert json.loads(json.dumps(evaluation.to_dict()))["face"]["auc"] == evaluation.face.auc


def test_refused_faces_are_counted(checker, unseen):
    samples = generate_errors(unseen)
    samples.points[:3, :2] -= 1000
    unscored = evaluate(checker, samples, resamples=0).unscored
    assert [count for reason, count in unscored.items() if "eye is outside" in reason] == [3]


def test_an_unreadable_image_raises_and_is_no_detected_failure(checker, unseen, tmp_path):
    (tmp_path / "a.jpg").write_text("not a picture")
    broken = dataclasses.replace(unseen, images=[tmp_path / "a.jpg", *unseen.images[1:]])
    with pytest.raises(InputError, match=r"a\.jpg is not an image"):
        evaluate(checker, generate_errors(broken))


def test_each_point_is_scored_on_its_own_errors(checker, unseen):
    scores = evaluate_points(checker, unseen, resamples=0)
    assert list(scores) == ["left_eye", "nose"]
    assert scores["nose"].mae == generate_errors(unseen, "nose").error("nose").mean()
    assert min(s.auc for s in scores.values()) > 0.85


def test_a_model_that_does_not_fit_the_faces_is_refused(unseen):
    joint = JointSVR(["chin"], "hog").fit(unseen).checker_
    with pytest.raises(InputError, match="no confidence for any single key point"):
        evaluate_points(joint, unseen)
    with pytest.raises(InputError, match="no face has chin"):
        evaluate(joint, generate_errors(unseen.only(["nose"])))
