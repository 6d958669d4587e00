"""The built-in locator and the tracker against dlib."""

import dlib
import numpy as np

from benchmarks.data import DATA
from landsure.detectors import Locator
from landsure.detectors.dlib import DEBIAN_MODEL
from landsure.fallback import Tracker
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


def test_a_video_frame(race):
    still = to_grey(DATA / "bioid" / "BioID_0000.jpg")
    frames = [np.roll(still, shift, axis=1) for shift in (0, 4, 8, 12, 8, 4)]
    detector, predictor = dlib.get_frontal_face_detector(), dlib.shape_predictor(DEBIAN_MODEL)
    tracker = Tracker()
    assert all(tracker.update(frame).report.ok for frame in frames)
    race(
        "A tracked 384 x 286 frame",
        lambda: list(map(tracker.update, frames)),
        {"dlib's HOG and predictor": (lambda: [predictor(f, detector(f)[0]) for f in frames], 2)},
        per=len(frames),
    )
