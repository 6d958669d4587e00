"""The grid descriptors against scikit-image and OpenCV, on the paper's chips of HELEN faces.

A peer is given only the pixels that it reads. Times are for one centre.
"""

import functools

import cv2
import numpy as np
import pytest
from skimage.feature import local_binary_pattern

import landsure
from benchmarks import references
from benchmarks.data import DATA
from landsure import datasets
from landsure.features import grid_hog, grid_lbp, grid_sift
from landsure.geometry import transform_points
from landsure.images import read_image

# The size, the cells, and how many faces and centres go into a call.
CALLS = [(64, 8, 1, 1), (32, 4, 1, 1), (16, 2, 1, 1), (32, 4, 1, 7), (16, 2, 1, 7), (32, 4, 8, 7)]


@functools.cache
def load_faces(count=8):
    """Chips, and their key points."""
    faces = datasets.load(DATA / "helen" / "testset")[:count]
    photos = [read_image(face.image_path) for face in faces]
    points = np.array([face.key_points for face in faces])
    chips = landsure.align_faces(photos, points[:, 0], points[:, 1])
    centers = np.array(list(map(transform_points, chips.transform, points)))
    return chips.image, centers


def run_race(race, describe, size, cells, faces, count, peers):
    """`peers` maps a name to a function of a chip and a centre, and to the target."""
    chips, centers = load_faces()[0][:faces], load_faces()[1][:faces, :count].copy()
    arguments = (chips, centers) if faces > 1 else (chips[0], centers[0])
    pairs = [(chip, c) for chip, cs in zip(chips, centers.tolist(), strict=True) for c in cs]

    def on_all(peer):
        return lambda: [peer(chip, center) for chip, center in pairs]

    call = f"a batch of {faces} x {count}" if faces > 1 else f"{count} in a call"
    race(
        f"`{describe.__name__}`, {size} px, {cells} x {cells} cells, {call}",
        lambda: describe(*arguments, size, cells, threads=1),
        {name: (on_all(peer), target) for name, (peer, target) in peers.items()},
        per=len(pairs),
    )


@pytest.mark.parametrize(("size", "cells", "faces", "count"), CALLS)
def test_hog(race, size, cells, faces, count):
    cell = (size // cells,) * 2
    opencv = cv2.HOGDescriptor((size, size), cell, cell, cell, 8)
    peers = {
        "scikit-image": (lambda chip, c: references.hog(chip, c, size, cells, 8), 50),
        "`cv2.HOGDescriptor`": (lambda chip, c: opencv.compute(references.cut(chip, c, size)), 3),
    }
    run_race(race, grid_hog, size, cells, faces, count, peers)


@pytest.mark.parametrize(("size", "cells", "faces", "count"), CALLS)
def test_lbp(race, size, cells, faces, count):
    def codes(chip, center):
        return local_binary_pattern(references.cut(chip, center, size), 8, 3, "uniform")

    peers = {
        "scikit-image": (lambda chip, c: references.lbp(chip, c, size, cells, 3), 50),
        "scikit-image, the patch's codes alone": (codes, None),
    }
    run_race(race, grid_lbp, size, cells, faces, count, peers)


@pytest.mark.parametrize(
    ("size", "cells", "faces", "count"), [(16, 4, 1, 1), (16, 1, 1, 1), (64, 1, 1, 1), *CALLS]
)
def test_sift(race, size, cells, faces, count):
    peers = {"OpenCV": (lambda chip, c: references.sift_on_region(chip, c, size, cells), 15)}
    run_race(race, grid_sift, size, cells, faces, count, peers)


@pytest.mark.parametrize("describe", [grid_hog, grid_lbp, grid_sift])
def test_two_threads(race, describe):
    chips, centers = (np.tile(part, (64, 1, 1)) for part in load_faces())
    race(
        f"`{describe.__name__}`, {len(chips)} x 7 centres, two threads",
        lambda: describe(chips, centers, threads=2),
        {"one thread": (lambda: describe(chips, centers, threads=1), 1.8)},
        per=7 * len(chips),
    )
