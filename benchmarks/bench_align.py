"""Chips against OpenCV and dlib, each given the same transform."""

import cv2
import numpy as np
import pytest

from benchmarks.data import DATA
from landsure import align_face, align_faces, datasets
from landsure.geometry import face_size
from landsure.images import read_image, to_grey


@pytest.fixture(scope="module")
def faces():
    """HELEN's first 50 test faces of 120 px or more: colour images and (50, 2, 2) eyes."""
    found = [f for f in datasets.load(DATA / "helen" / "testset") if face_size(f.key_points) >= 120]
    return [read_image(f.image_path) for f in found[:50]], np.array(
        [f.key_points[:2] for f in found[:50]]
    )


def opencv_chip(image, transform):
    chip = cv2.warpAffine(image, transform, (224, 224), borderMode=cv2.BORDER_REPLICATE)
    return chip if chip.ndim == 2 else cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY)


@pytest.mark.parametrize("kind", ["grey", "colour"])
def test_chip(race, faces, kind):
    images = faces[0] if kind == "colour" else list(map(to_grey, faces[0]))
    calls = [(image, left, right) for image, (left, right) in zip(images, faces[1], strict=True)]
    transforms = [align_face(*call).transform for call in calls]

    def ours():
        for call in calls:
            align_face(*call)

    def opencv():
        for image, transform in zip(images, transforms, strict=True):
            opencv_chip(image, transform)

    race(f"Chip, {kind}, 128 px face", ours, {"cv2.warpAffine": (opencv, 2)}, per=len(calls))


@pytest.mark.parametrize("index", range(5))
def test_chip_of_a_large_face(race, index):
    dlib = pytest.importorskip("dlib")
    face = sorted(datasets.load(DATA / "full_size"), key=lambda f: face_size(f.key_points))[index]
    image, eyes = read_image(face.image_path).copy(), face.key_points[:2]
    back = cv2.invertAffineTransform(align_face(image, *eyes).transform)
    (x, y), reach = back @ [111.5, 111.5, 1], 112 * np.hypot(*back[:, 0])
    details = dlib.chip_details(
        dlib.drectangle(x - reach, y - reach, x + reach, y + reach),
        dlib.chip_dims(224, 224),
        np.arctan2(back[1, 0], back[0, 0]),
    )
    race(
        f"Chip, colour, {face_size(face.key_points):,.0f} px face",
        lambda: align_face(image, *eyes),
        {"dlib.extract_image_chip": (lambda: dlib.extract_image_chip(image, details), 3)},
    )


def test_batch(race, faces):
    images, eyes = faces[0] * 20, np.tile(faces[1], (20, 1, 1))
    transforms = align_faces(images, eyes[:, 0], eyes[:, 1]).transform
    race(
        "align_faces, 1,000 faces, two threads",
        lambda: align_faces(images, eyes[:, 0], eyes[:, 1]),
        {
            "one thread": (lambda: align_faces(images, eyes[:, 0], eyes[:, 1], threads=1), 1.8),
            "cv2.warpAffine, two threads": (lambda: list(map(opencv_chip, images, transforms)), 2),
        },
        per=len(images),
        threads=2,
    )
