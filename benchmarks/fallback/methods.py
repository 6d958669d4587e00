"""The people of the experiment, and the methods that find a face in their photos."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.data import DATA
from landsure import KEY_POINTS, Checker, datasets
from landsure.attributes import distort
from landsure.detectors import Haar, YuNet
from landsure.fallback import default_ladder, detect, paper_ladder
from landsure.images import to_grey
from landsure.layouts import key_points
from landsure.training import JointSVR

SPLITS = {"training": slice(0, 500), "tuning": slice(500, 700), "test": slice(700, 1300)}
ROLL_SIGMA, MAX_ROLL = 25, 60
MIN_FACE = 50  # the paper's filter, a fifth of LFW's 250 px; Haar need not even look below it


@dataclass(frozen=True)
class People:
    images: list[np.ndarray]
    truth: np.ndarray  # (n, 7, 2), without mouth centre and chin
    gender: np.ndarray


@cache
def people(split: str) -> People:
    """One photo a person. The classifier distorts its own; the others are distorted and rolled."""
    faces = datasets.load(DATA / "wild" / "lfw.csv")
    rows = np.random.default_rng(0).permutation(len(faces))[SPLITS[split]].tolist()
    photos = [(to_grey(faces[row].image_path), faces[row].key_points) for row in rows]
    if split != "training":
        photos = [_rolled(*photo, seed) for photo, seed in zip(photos, rows, strict=True)]
    images, truth = zip(*photos, strict=True)
    gender = [faces[row].attributes["gender"] for row in rows]
    return People(list(images), np.array(truth), np.array(gender))


def _rolled(image, points, seed):
    rng = np.random.default_rng(seed)
    while abs(roll := rng.normal(0, ROLL_SIGMA)) > MAX_ROLL:
        pass
    return distort(image, points, rng, roll)


def joint_svr(folder) -> Checker:
    """The paper's check on all seven points, trained on HELEN once and then kept in `folder`."""
    if not (path := folder / "joint_svr.npz").exists():
        faces = datasets.load(DATA / "helen" / "trainset")
        JointSVR(KEY_POINTS, progress=True).fit(faces).checker_.save(path)
    return Checker.load(path)


def methods(svr, threshold=None, prepare=list):
    """Functions from an image to a list of at most one detection, by name.

    `prepare` is applied to each ladder. `threshold` is the SVR's.
    """
    fast, robust = prepare(paper_ladder(Haar(min_size=MIN_FACE)))
    ours = prepare(default_ladder())

    def paper(*stages):
        return lambda image: detect(image, ladder=stages, checker=svr, threshold=threshold)

    return {
        "fast": paper(fast),
        "robust": paper(robust),
        "fallback": paper(fast, robust),
        "ladder": lambda image: detect(image, ladder=ours, max_faces=1),
    }


def plain_yunet():
    """A function from an image to the key points of YuNet's best face, or None."""
    network = YuNet(DATA / "models" / "face_detection_yunet_2023mar.onnx")

    def find(image):
        boxes, points = network.boxes_and_points(image)
        large = np.sqrt(np.prod(boxes[:, 2:4] - boxes[:, :2], axis=1)) >= MIN_FACE
        return key_points(points[large][0], "five_point") if large.any() else None

    return find
