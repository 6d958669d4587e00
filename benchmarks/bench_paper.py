"""The paper's features and SVR scoring, against OpenCV, scikit-image and scikit-learn."""

from functools import partial

import numpy as np
import pytest

from benchmarks.data import DATA
from benchmarks.paper import stack
from benchmarks.paper.published import HELEN_BEST
from landsure import KEY_POINTS, align_face, datasets, features
from landsure.geometry import transform_points
from landsure.model import Hog, Lbp, Sift, compute_values
from landsure.training import Samples, generate_errors
from landsure.training.descriptors import extract, parse
from landsure.training.trainers import DEFAULT_DESCRIPTORS


def _faces(part: str, count: int) -> Samples:
    return Samples.of(datasets.load(DATA / "helen" / part)[:count]).preload()


def _describe(image, points, steps) -> list[np.ndarray]:
    """What `stack.describe` does, with one public call for the chip and for each descriptor."""
    chip = align_face(image, points[0], points[1])
    centers = dict(zip(KEY_POINTS, transform_points(chip.transform, points)[:, None], strict=True))
    values = []
    for step in steps:
        shared = chip.image, centers[step.point], step.size, step.cells
        match step:
            case Hog():
                values.append(features.grid_hog(*shared, step.orientations))
            case Lbp():
                values.append(features.grid_lbp(*shared, step.radius))
            case Sift():
                values.append(features.grid_sift(*shared))
    return values


@pytest.mark.parametrize("count", [1, 40])
def test_features(race, count):
    faces = _faces("testset", count)
    steps = [step for point, names in HELEN_BEST.items() for step in parse(names, point)]
    ours = partial(_describe, *faces[0], steps) if count == 1 else partial(extract, steps, faces)
    for a, b in zip(ours(), stack.describe(*faces[0], steps), strict=True):
        assert a[0] @ b > 0.9 * np.linalg.norm(a[0]) * np.linalg.norm(b)  # the warps differ
    race(
        f"Chip and Table 3's descriptors, {'one face' if count == 1 else 'a batch'}",
        ours,
        {"OpenCV, scikit-image": (lambda: [stack.describe(*face, steps) for face in faces], 30)},
        per=count,
        threads=2,
    )


@pytest.mark.parametrize(
    ("title", "points", "descriptors"),
    [
        ("individual SVR with PCA", ["nose"], "sift:32:4"),
        ("joint SVR with PCA", ["left_eye", "nose", "mouth_left"], "sift:32:4"),
        ("joint SVR without PCA", ["left_eye", "nose", "mouth_left"], DEFAULT_DESCRIPTORS),
    ],
)
def test_scoring(race, title, points, descriptors):
    point = points[0] if len(points) == 1 else None
    steps = [step for name in points for step in parse(descriptors, name)]
    train = generate_errors(_faces("trainset", 460), point)
    test = generate_errors(_faces("testset", 40), point)
    peer = stack.PcaSvr(extract(steps, train), train.confidence(point), C=0.5, epsilon=0.05)
    checker = peer.export(steps)

    blocks = extract(steps, test)
    native = compute_values(checker.model.stages, ["face"], test.images, test.points)[:, 0]
    difference = np.abs(native - peer.predict(blocks)).max()
    assert difference < 1e-4

    image, face = test[0]
    race(
        f"One face, {title}, {len(peer.svr.support_):,} vectors (within {difference:.0e})",
        lambda: checker.check(image, face),
        {
            "OpenCV, scikit-learn": (
                lambda: peer.predict([v[None] for v in stack.describe(image, face, steps)]),
                8,
            ),
            "scikit-learn, without the features": (
                lambda: peer.predict([b[:1] for b in blocks]),
                8,
            ),
        },
        threads=2,
    )
