"""A tiny model that uses every type of step, and the faces that its scores were recorded on.

`python -m tests.every_step` wrote the fixture of format 1. Old files must keep their scores,
so never write it again: for a new format, add another.
"""

import json
from pathlib import Path

import numpy as np

from landsure import KEY_POINTS, Checker
from landsure import model as m
from landsure.geometry import MEAN_FACE

PATH = Path(__file__).with_name("fixtures") / "format1.npz"
SCORES = PATH.with_suffix(".json")


def scene():
    """An image made by integer arithmetic, and faces of seven, five and two points in it."""
    y, x = np.mgrid[:150, :160]
    image = ((x * x + 2 * y * y) // 70 + x * y // 50) % 256
    faces = np.round([MEAN_FACE * size + (80, 55) for size in (47, 71, 105)], 1)
    faces[:, :, 1] += np.round(0.13 * (faces[:, :, 0] - 80), 1)
    faces[1, [4, 6]] = faces[2, 2:] = np.nan
    return np.abs(2 * image - 255).astype(np.uint8), faces


def build():
    rng = np.random.default_rng(1)

    def normal(*shape, scale):
        return rng.normal(0, scale, shape).astype(np.float32)

    def dense(name, inputs, weights, bias=0.0, dtype=None):
        weights, scale = m.quantise(weights, dtype) if dtype else (weights, None)
        return m.Dense(name, inputs, weights, bias + normal(len(weights), scale=0.01), scale)

    first = m.Stage(
        m.Alignment.on_eyes("chip", 32, 8),
        [
            m.Hog("hog", "nose", 12, 2, 6),
            m.Lbp("lbp", "left_eye", 16, 1, 1.5, 6),
            m.Sift("sift", None, 4, 1),
            m.Shape("shape"),
        ],
        [
            m.Apply("roots", ["sift"], "sqrt"),
            m.Apply("given", ["points"], "is_present"),
            dense("a", ["hog", "lbp", "shape", "given"], normal(9, 60, scale=0.3), dtype="int16"),
            dense("b", ["roots"], normal(5, 128, scale=0.02), dtype="int8"),
            m.Apply("hidden", ["a", "b"], "relu"),
            dense("shift", ["hidden"], normal(14, 14, scale=0.02)),
            m.Move("moved", "shift"),
        ],
    )
    second = m.Stage(
        m.Alignment("again", MEAN_FACE * 24 + (19.5, 14), 40, 24, points="moved"),
        [m.Cells("cells", "chin", 2, 6, 8)],
        [m.Rbf("kernel", ["cells", "hidden[0:3]"], 1 + normal(6, 35, scale=0.3), 0.05)],
    )
    heads = [
        dense("head", ["kernel", "hidden"], normal(8, 20, scale=0.05), bias=0.5),
        m.Blend("refined", "points", "moved", "head[1:8]"),
        m.Distance("distance", "points", "refined"),
        m.Apply("inverted", ["head[0]"], "error_of_confidence"),
        dense("logs", ["distance", "inverted"], np.eye(8, 9) * 9 + normal(8, 9, scale=3), bias=-3),
        m.Apply("errors", ["logs"], "exp"),
        m.Apply("error", ["errors[7]"], "identity"),
    ]
    outputs = {name: f"errors[{k}]" for k, name in enumerate(KEY_POINTS)}
    return m.Model(
        [first, second, m.Stage(None, layers=heads)],
        {**outputs, "error": "error", "refined": "refined"},
        calibration=m.Calibration(3.5, (0.02, 0.2), (0.03, 0.18), (0.025, 0.15)),
        about={"method": "random weights, for tests", "sign": "é"},
    )


def scores(checker):
    image, faces = scene()
    return [checker.check(image, face).to_dict() for face in faces]


if __name__ == "__main__":
    with SCORES.open("x") as file:
        Checker(build()).save(PATH)
        file.writelines(json.dumps(scores(Checker.load(PATH)), indent=1) + "\n")
