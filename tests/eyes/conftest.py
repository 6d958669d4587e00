from pathlib import Path

import numpy as np
import pytest

from landsure.eyes import Corpus


@pytest.fixture
def corpus(tmp_path):
    """Fifty images with one face each, then ten without. The files do not exist."""
    rng = np.random.default_rng(0)
    eyes = [
        np.array([[[0, 0], [rng.uniform(30, 90), 0]]]) + rng.uniform(100, 300, 2) for _ in range(50)
    ]
    paths = [Path(tmp_path.resolve(), "faces", f"{number}.jpg") for number in range(50)]
    paths += [Path(tmp_path.resolve(), "scenes", f"s{number}.jpg") for number in range(10)]
    return Corpus(paths, eyes + [np.empty((0, 2, 2))] * 10, np.zeros(60, bool))


@pytest.fixture
def boxes_for():
    """Gives each image's square boxes, as a detector with coefficients A and B would draw them."""

    def draw(truth, a, b):
        boxes = []
        for eyes in truth:
            side = (eyes[:, 1, :1] - eyes[:, 0, :1]) / b
            corner = eyes.mean(axis=1) - side * [0.5, a]
            boxes.append(np.hstack([corner, corner + side]))
        return boxes

    return draw
