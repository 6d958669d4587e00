"""Awkward inputs that nothing was tuned on, each beside a peer or the cost of reading it."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image

import landsure
from benchmarks.data import DATA
from landsure import Checker, datasets
from landsure.align import warp
from landsure.checker import BUNDLED_MODEL
from landsure.detectors.dlib import DEBIAN_MODEL
from landsure.geometry import transform_points
from landsure.images import read_image, to_grey

FORMS = {
    "reversed channels": lambda a: a[..., ::-1],
    "RGBA": lambda a: np.dstack([a, a[..., 0]]),
    "every other pixel": lambda a: a.repeat(2, 0).repeat(2, 1)[::2, ::2],
    "mirrored view": lambda a: a[:, ::-1].copy()[:, ::-1],
    "Fortran order": np.asfortranarray,
    "uint16": lambda a: a * np.uint16(257),
    "float32": lambda a: (a / 255).astype(np.float32),
    "float64": lambda a: a / 255,
}


@pytest.fixture(scope="module")
def faces():
    return datasets.load(DATA / "wild" / "afw")


@pytest.fixture(scope="module")
def tilted(faces):
    """A face at 37 degrees, in a colour picture of 421 x 353."""
    turn = cv2.getRotationMatrix2D((170, 170), 37, 0.91)
    image = cv2.warpAffine(read_image(faces[7].image_path), turn, (421, 353))
    return image, transform_points(turn, faces[7].key_points)


def decode(path):
    with Image.open(path) as picture:
        return np.asarray(picture)


@pytest.mark.parametrize("form", FORMS)
def test_forms(race, tilted, form):
    dlib = pytest.importorskip("dlib")
    predictor = dlib.shape_predictor(DEBIAN_MODEL)
    (plain, points), image = tilted, FORMS[form](tilted[0])
    box = dlib.rectangle(*map(int, [*points.min(0) - 20, *points.max(0) + 20]))
    race(
        f"check, {form}",
        lambda: landsure.check(image, points),
        {"dlib, on plain uint8": (lambda: predictor(plain, box), 1)},
    )


@pytest.mark.parametrize("form", FORMS)
def test_chips_of_forms(race, tilted, form):
    image, eyes = FORMS[form](tilted[0]), tilted[1][:2]
    transform = landsure.align_face(image, *eyes, 111, 19).transform

    def opencv():
        chip = cv2.warpAffine(image, transform, (149, 149), borderMode=cv2.BORDER_REPLICATE)
        return chip[..., 1] if form == "float64" else cv2.cvtColor(chip, cv2.COLOR_RGB2GRAY)

    race(
        f"149 px chip, {form}",
        lambda: landsure.align_face(image, *eyes, 111, 19),
        {"OpenCV": (opencv, 1)},
    )


@pytest.fixture(scope="module")
def large():
    return read_image(max((DATA / "full_size").glob("*.jpg"), key=lambda p: p.stat().st_size))


def test_to_grey(race, large):
    peers = {"cv2.cvtColor": (lambda: cv2.cvtColor(large, cv2.COLOR_RGB2GRAY), 1)}
    race(f"to_grey, {large.size / 3e6:.0f} MP", lambda: to_grey(large), peers)


def test_warp(race, large):
    grey, turn = to_grey(large), cv2.getRotationMatrix2D((900, 900), 20, 1)

    def opencv():
        return cv2.warpAffine(grey, turn, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)

    peers = {"cv2.warpAffine": (opencv, 1)}
    race(f"warp, {grey.size / 1e6:.0f} MP", lambda: warp(grey, turn, grey.shape), peers)


def test_check_of_a_path(race, faces):
    path, points = faces[0].image_path, faces[0].points
    peers = {"only decoding it": (lambda: decode(path), None)}
    race("check, from a JPEG's path", lambda: landsure.check(path, points), peers)


def test_batch_of_paths(race, faces):
    paths, points = [face.image_path for face in faces], np.array([face.points for face in faces])
    with ThreadPoolExecutor(2) as pool:
        race(
            "check_batch, from paths",
            lambda: Checker.default().check_batch(paths, points),
            {"only decoding them": (lambda: list(pool.map(decode, paths)), None)},
            per=len(paths),
        )


def test_reading_labels(race, faces):
    def numpy():
        return [np.loadtxt(face.source, skiprows=3, max_rows=68) for face in faces]

    folder, peers = DATA / "wild" / "afw", {"numpy.loadtxt": (numpy, 1)}
    race("datasets.load, a .pts file", lambda: datasets.load(folder), peers, per=len(faces))


def test_loading_a_model(race):
    def numpy():
        with np.load(BUNDLED_MODEL) as file:
            return dict(file)

    race("Checker.load", lambda: Checker.load(BUNDLED_MODEL), {"only numpy.load": (numpy, None)})


def test_a_long_batch_costs_no_more_a_face(race, faces):
    images = [read_image(face.image_path) for face in faces[:250]] * 4
    points = np.array([face.points for face in faces[:250]] * 4)
    many_images, many_points = images * 20, np.tile(points, (20, 1, 1))
    check_batch = Checker.default().check_batch
    race(
        "check_batch, 20,000 faces",
        lambda: check_batch(many_images, many_points),
        {"20 batches of 1,000": (lambda: [check_batch(images, points) for _ in range(20)], None)},
        per=len(many_images),
    )
