"""A whole check, from pixels and 68 points to a report, against finding those points with dlib."""

import numpy as np
import pytest

import landsure
from benchmarks.data import DATA
from landsure import datasets
from landsure.detectors.dlib import DEBIAN_MODEL
from landsure.geometry import face_size
from landsure.images import read_image


@pytest.fixture(scope="module")
def against_dlib():
    dlib = pytest.importorskip("dlib")
    predictor = dlib.shape_predictor(DEBIAN_MODEL)

    def calls(faces):
        inputs = [(read_image(face.image_path).copy(), face.points) for face in faces]
        boxed = [(i, dlib.rectangle(*map(int, [*p.min(0), *p.max(0)]))) for i, p in inputs]
        return (
            lambda: [landsure.check(image, points) for image, points in inputs],
            lambda: [predictor(image, box) for image, box in boxed],
        )

    return calls


@pytest.mark.parametrize(("work", "count"), [("one face repeated", 1), ("100 faces in turn", 100)])
def test_check(race, against_dlib, work, count):
    ours, dlib = against_dlib(datasets.load(DATA / "helen" / "testset")[:count])
    race(f"check, {work}", ours, {"dlib's 68-point predictor": (dlib, 5)}, per=count)


def test_check_of_large_faces(race, against_dlib):
    faces = datasets.load(DATA / "full_size")
    sizes = [face_size(face.key_points) for face in faces]
    ours, dlib = against_dlib(faces)
    work = f"check, faces of {min(sizes):,.0f} to {max(sizes):,.0f} px"
    race(work, ours, {"dlib's 68-point predictor": (dlib, None)}, per=len(faces))


def test_check_batch(race):
    faces = datasets.load(DATA / "helen" / "testset")
    images = [read_image(face.image_path) for face in faces] * 3
    points = np.array([face.points for face in faces] * 3)
    check_batch = landsure.Checker.default().check_batch
    race(
        f"check_batch, {len(images):,} faces, two threads",
        lambda: check_batch(images, points),
        {"one thread": (lambda: check_batch(images, points, threads=1), 1.8)},
        per=len(images),
    )
