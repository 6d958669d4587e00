import tracemalloc
from itertools import permutations

import numpy as np
import pytest

from landsure.errors import InputError
from landsure.eyes import Evaluation, eye_error


def at(*xs):
    """Level eyes 100 px apart, with the left one at each x."""
    return np.array([[[x, 0], [x + 100, 0]] for x in xs], dtype=float).reshape(-1, 2, 2)


def test_the_error_is_the_worse_eye_in_either_order():
    found = np.array([[[3, 4], [100, 20]]])
    assert eye_error(found, at(0)) == eye_error(found[:, ::-1], at(0)) == pytest.approx(0.2)


def test_alpha_itself_is_still_correct():
    evaluation = Evaluation([at(0), at(0)], [at(25), at(25.01)])
    assert evaluation.match()[0].tolist() == [0]
    assert evaluation.localisation([0, 0.24, 0.25, 0.26]).tolist() == [0, 0, 0.5, 1]


def test_a_second_detection_of_a_face_is_false():
    evaluation = Evaluation([at(0)], [at(10, 2)])
    assert evaluation.match()[1].tolist() == [1]
    assert evaluation.rates().false_per_image[-1] == 1


def test_one_detection_serves_one_face():
    assert Evaluation([at(0, 10)], [at(7)]).errors() == pytest.approx([np.inf, 0.03])


def test_detections_stay_in_their_own_image():
    assert Evaluation([at(0), []], [[], at(0)]).localisation(1.0) == 0


def test_the_closest_pair_gives_way_when_that_matches_more_faces():
    faces, detections = Evaluation([at(0, 30)], [at(10, -20)]).match()
    assert (faces.tolist(), detections.tolist()) == ([0, 1], [1, 0])


def test_rates_by_hand():
    truth = [at(0, 500), at(0), [], [], [], []]
    found = [at(0, 900), at(5), at(0, 300), at(0), [], []]
    rates = Evaluation(truth, found, [[9, 7], [3], [7, 5], [3], [], []]).rates()
    assert rates.threshold.tolist() == [np.inf, 9, 7, 5, 3]
    np.testing.assert_allclose(rates.frr, np.array([3, 2, 2, 2, 1]) / 3)
    np.testing.assert_allclose(rates.far, np.array([0, 0, 1, 1, 2]) / 4)
    np.testing.assert_allclose(rates.false_per_image, np.array([0, 0, 2, 3, 4]) / 6)


def test_far_is_unknown_without_face_free_images():
    assert np.isnan(Evaluation([at(0)], [at(0)]).rates().far).all()


def test_a_detector_that_finds_nothing():
    evaluation = Evaluation([at(0), []], [[], []], [[], []])
    rates = evaluation.rates()
    assert (rates.frr.tolist(), rates.far.tolist()) == ([1], [0])
    assert evaluation.errors().tolist() == [np.inf]
    assert evaluation.localisation([0.25]) == 0


@pytest.mark.parametrize("seed", range(20))
def test_crowded_faces_agree_with_exhaustive_search_at_every_threshold(seed):
    rng = np.random.default_rng(seed)
    faces, found, scores = rng.uniform(0, 120, 4), rng.uniform(0, 120, 5), rng.integers(0, 4, 5)
    evaluation = Evaluation([at(*faces)], [at(*found)], [scores])
    rates = evaluation.rates()
    for threshold, frr in zip(rates.threshold, rates.frr, strict=True):
        allowed = (np.abs(faces[:, None] - found) <= 25) & (scores >= threshold)
        most = max(allowed[range(4), choice].sum() for choice in permutations(range(5), 4))
        assert frr == pytest.approx(1 - most / 4)
    assert len(evaluation.match()[0]) == most == evaluation.localisation(0.25) * 4


def test_a_crowd_needs_no_table_of_all_pairs():
    crowd = at(*np.arange(5000) * 300.0)
    tracemalloc.start()
    faces, _ = Evaluation([crowd], [crowd + 1]).match()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(faces) == 5000
    assert peak < 5000 * 2000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Evaluation([at(0)], []), "covers 1 images"),
        (lambda: Evaluation([[]], [at(0)]), "no face"),
        (lambda: Evaluation(at(0), at(0)), r"truth\[0\] must have shape \(n, 2, 2\)"),
        (lambda: Evaluation([at(0)], [at(np.nan)]), r"found\[0\]\[0\] holds NaN"),
        (lambda: Evaluation([at(0)], [at(0)], [[1, 2]]), "one number for each detection"),
        (lambda: Evaluation([at(0)], [at(0)], [[np.nan]]), "NaN"),
        (lambda: Evaluation([np.zeros((1, 2, 2))], [at(0)]), "both eyes at"),
        (lambda: Evaluation([at(0)], [at(0)]).rates(25), "share of the eye distance"),
        (lambda: eye_error(at(0, 1), at(0)), "2 pairs"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
