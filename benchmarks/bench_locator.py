"""The built-in locator against dlib's predictor, from the same boxes."""

import dlib
import numpy as np

from benchmarks.data import DATA
from landsure.detectors import Locator
from landsure.detectors.dlib import DEBIAN_MODEL
from landsure.images import to_grey


def test_points_from_a_box(race):
    with np.load(DATA / "wild" / "detections" / "dlib.npz") as found:
        images = [to_grey(DATA / "wild" / name) for name in found["image"][::20]]
        boxes = found["box"][::20]
    rectangles = [dlib.rectangle(*map(round, box)) for box in boxes.tolist()]
    predictor, locator = dlib.shape_predictor(DEBIAN_MODEL), Locator()
    race(
        "Points from a box",
        lambda: list(map(locator, images, boxes)),
        {"dlib's 68-point predictor": (lambda: list(map(predictor, images, rectangles)), 2)},
        per=len(images),
    )
