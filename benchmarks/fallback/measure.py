"""Measuring each method's accuracy on the test people, and its time."""

import time

import numpy as np

from benchmarks.fallback.methods import joint_svr, methods, people, plain_yunet
from benchmarks.scans import remembering
from landsure.attributes import AttributeClassifier
from landsure.detectors import Locator
from landsure.geometry import DEFAULT_TOLERANCE, face_error
from landsure.metrics import keep_threshold
from landsure.progress import track

MAX_ERROR = 1.0  # in face sizes; a missed face counts as this, and no wrong one as more


def _error(points, truth):
    return MAX_ERROR if points is None else min(MAX_ERROR, float(face_error(points, truth)))


def _points(faces):
    return faces[0].key_points if faces else None


def _risk(faces):
    return faces[0].report.failure_probability if faces else np.inf


def _gender_classifier():
    """LFW labels five points; the locator, started from them, gives all seven."""
    training = people("training")
    points = list(map(Locator().settle, training.images, training.truth))
    classifier = AttributeClassifier(progress=True).fit(training.images, points, training.gender)
    print(f"The search chose {classifier.best_params_}")
    return classifier


def _tuned_threshold(fast):
    """The threshold on the SVR's probability that keeps 95% of the tuning people's good results."""
    tuning = people("tuning")
    found = [fast(image) for image in track(tuning.images, "tuning", True)]
    errors = np.array(list(map(_error, map(_points, found), tuning.truth)))
    limit = keep_threshold(list(map(_risk, found)), errors > DEFAULT_TOLERANCE)
    return float(np.nextafter(limit, 1))


def accuracy(folder) -> dict[str, np.ndarray]:
    """For each method and test person, the landmark error and whether the gender is right."""
    svr, test = joint_svr(folder), people("test")
    with remembering(folder / "boxes.sqlite") as remember:
        threshold = _tuned_threshold(methods(svr, None, remember)["fast"])
        found = {
            name: [method(image) for image in track(test.images, name, True)]
            for name, method in methods(svr, threshold, remember).items()
        }
    points = {name: list(map(_points, faces)) for name, faces in found.items()}
    points["yunet"] = list(map(plain_yunet(), test.images))
    results = {"threshold": np.array(threshold), "risk": np.array(list(map(_risk, found["fast"])))}
    classifier = _gender_classifier()
    for name, faces in points.items():
        rows = [row for row, face in enumerate(faces) if face is not None]
        guesses = classifier.predict([test.images[i] for i in rows], [faces[i] for i in rows])
        right = np.full(len(faces), 0.5)  # without a face, a coin decides
        right[rows] = guesses == test.gender[rows]
        results[f"{name}_right"] = right
        results[f"{name}_error"] = np.array(list(map(_error, faces, test.truth)))
    return results


def times(folder, results, sample: int) -> dict[str, np.ndarray]:
    """Seconds for each method and test person, the methods taking turns; NaN where not timed.

    Our ladder's time varies most, so it gets every photo. The others get `sample` photos that the
    paper's check passes, and half as many that it sends on to the robust sweep.
    """
    test = people("test")
    calls = {**methods(joint_svr(folder), float(results["threshold"])), "yunet": plain_yunet()}
    recomputed = results["risk"] >= results["threshold"]
    rng = np.random.default_rng(0)
    chosen = {
        *rng.permutation(np.flatnonzero(~recomputed))[:sample],
        *rng.permutation(np.flatnonzero(recomputed))[: (sample + 1) // 2],
    }
    seconds = {name: np.full(len(test.images), np.nan) for name in calls}
    for call in calls.values():
        call(test.images[0])
    for row, image in enumerate(test.images):
        for name in calls if row in chosen else ["ladder"]:
            start = time.perf_counter()
            calls[name](image)
            seconds[name][row] = time.perf_counter() - start
    return {**seconds, "recomputed": recomputed}
