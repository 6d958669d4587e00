"""Faces and detector output for the eye experiments.

Detector output is kept in `LANDSURE_CACHE` (by default build/cache). Delete that folder after
changing a detector.
"""

import os
from functools import cache
from pathlib import Path

import numpy as np
from joblib import Memory

from benchmarks.data import DATA
from landsure import datasets
from landsure.align import warp
from landsure.detectors import DlibHog, Haar, YuNet
from landsure.eyes import Corpus, pair_boxes, run_detector
from landsure.geometry import transform_points
from landsure.images import read_image

PADDING = 48
RESCALING = 1.2  # each way; the step between dlib's window sizes
SAMPLE = 2000

_memory = Memory(
    os.environ.get("LANDSURE_CACHE", Path(__file__).parents[1] / "build/cache"), verbose=0
)


def detector(name: str, **settings):
    """A built-in detector, by its preset's name."""
    if name == "yunet":
        return YuNet(DATA / "models" / "face_detection_yunet_2023mar.onnx", **settings)
    return {"haar": Haar, "dlib_hog": DlibHog}[name](**settings)


@cache
def fairface(split: str, count: int):
    """A seeded sample of crops, padded and rescaled, and their (n, 2, 2) eyes.

    Without the padding, detectors squeeze their boxes into the tight crop. Without the rescaling,
    every face has the same size and place, and falls alike between a detector's window sizes.
    """
    faces, rng = datasets.load(DATA / "fairface" / f"{split}.csv"), np.random.default_rng(0)
    images, eyes = [], []
    for row in rng.permutation(len(faces))[:count]:
        crop, scale = read_image(faces[row].image_path), RESCALING ** rng.uniform(-1, 1)
        transform = scale * np.array([[1, 0, PADDING], [0, 1, PADDING]])
        side = round(scale * (len(crop) + 2 * PADDING))
        images.append(warp(crop, transform, (side, side)))  # repeats the edge pixels
        eyes.append(transform_points(transform, faces[row].key_points[:2]))
    return images, np.array(eyes)


@_memory.cache
def _fairface_boxes(name: str, split: str, count: int, settings: dict):
    find = detector(name, **settings)
    return [find(image)[:, :4] for image in fairface(split, count)[0]]


def fairface_pairs(name: str, split: str = "train", count: int = SAMPLE, **settings):
    """The images, boxes and eyes of the sampled faces that the detector finds."""
    images, eyes = fairface(split, count)
    rows, boxes, eyes = pair_boxes(eyes[:, None], _fairface_boxes(name, split, count, settings))
    return [images[row] for row in rows], boxes, eyes


@cache
def bioid() -> Corpus:
    """BioID and the face-free scenes."""
    return Corpus.load(DATA / "bioid", DATA / "no_faces")


@_memory.cache
def bioid_detections(name: str, **settings):
    """The detector's output on `bioid()`."""
    return run_detector(detector(name, **settings), bioid(), name, progress=True)


def print_table(header, rows) -> None:
    """Print a Markdown table."""
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print()
