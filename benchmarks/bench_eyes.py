"""The speed of the eye estimators, box conversion and matching."""

import numpy as np
import pytest

from benchmarks.data import DATA
from benchmarks.eye_data import bioid, bioid_detections, fairface_pairs
from landsure import datasets
from landsure.detectors.dlib import DEBIAN_MODEL, DlibPredictor
from landsure.eyes import ASEF, Evaluation, EyeEstimator, LocatedEyes, convert_boxes, pair_boxes
from landsure.images import read_image

HAAR = EyeEstimator.preset("haar")


@pytest.fixture(scope="module")
def million():
    corner, sides = np.random.default_rng(0).uniform(20, 500, (2, 1_000_000, 2))
    return np.hstack([corner, corner + sides])


@pytest.fixture(scope="module")
def asef():
    return ASEF().fit(*(part[:50] for part in fairface_pairs("haar")))


def test_million_boxes_to_eyes(benchmark, million):
    benchmark.pedantic(HAAR.predict, (million,), rounds=9)


def test_million_boxes_converted(benchmark, million):
    benchmark.pedantic(convert_boxes, (million, "yunet", "dlib_hog"), rounds=9)


def bioid_faces():
    rows, boxes, _ = pair_boxes(bioid().eyes, bioid_detections("haar")[0].shapes)
    return [read_image(bioid().paths[row]) for row in rows[::10]], boxes[::10]


def large_faces():
    faces = datasets.load(DATA / "full_size")
    boxes = [[*face.points.min(axis=0), *face.points.max(axis=0)] for face in faces]
    return [read_image(face.image_path) for face in faces], np.array(boxes)


@pytest.mark.parametrize("faces", [bioid_faces, large_faces])
@pytest.mark.parametrize("method", ["ASEF", "LocatedEyes"])
def test_eyes_from_the_image(race, asef, method, faces):
    model = asef if method == "ASEF" else LocatedEyes(HAAR)
    predictor = DlibPredictor(DEBIAN_MODEL)
    images, boxes = faces()
    race(
        f"{method}, {faces.__name__}",
        lambda: model.predict(images, boxes),
        {"dlib's predictor": (lambda: list(map(predictor, images, boxes)), None)},
        per=len(boxes),
    )


@pytest.mark.parametrize("images", [1_000, 10_000, 100_000])
def test_matching(benchmark, images):
    rng = np.random.default_rng(0)
    truth = rng.uniform(0, 600, (images, 3, 1, 2)) + np.array([[0, 0], [50, 0]])
    found, scores = truth + rng.normal(0, 5, truth.shape), rng.random((images, 3))
    benchmark.pedantic(lambda: Evaluation(truth, found, scores).rates(), rounds=2)
