"""The last stage: from what the looks found to errors and refined points.

It learns on faces that the looks never saw, so it knows how far to trust them.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from landsure.geometry import face_error, point_errors
from landsure.layouts import KEY_POINTS
from landsure.model import Apply, Blend, Distance, Layer, Stage, compute_values
from landsure.progress import track
from landsure.training.network.fitting import Perceptron
from landsure.training.network.looks import Look
from landsure.training.network.scenes import Points, Scenes

OUTPUTS = {
    "error": "errors[0]",
    "refined": "refined",
    **{point: f"errors[{k + 1}]" for k, point in enumerate(KEY_POINTS)},
}
LARGEST_ERROR = 0.5  # and that of a non-face
HIDDEN_ERROR = 0.07  # a hidden point cannot be confirmed, so it is taught at least this error
_EPOCHS = 25


def train_judge(
    looks: Sequence[Look],
    stages: Sequence[Stage],
    scenes: Scenes,
    given: Points,
    rng: Generator,
    threads: int,
    progress: bool,
) -> Stage:
    """Train on one set of `given` points for each scene."""
    last = looks[-1].points
    distances = [
        *(Distance(f"{look.name}.from_given", "points", look.points) for look in looks),
        *(Distance(f"{look.name}.to_last", look.points, last) for look in looks[:-1]),
    ]
    layers: list[Layer] = [
        *distances,
        Apply("distances", [distance.name for distance in distances], "sqrt"),
        Apply("given", ["points"], "is_present"),
    ]
    inputs = ["distances", "given", looks[-1].shape, *(look.doubts for look in looks)]
    values = compute_values(
        [*stages, Stage(None, (), layers)], [last, *inputs], scenes.images, given, threads=threads
    )
    found = values[:, :14].reshape(-1, 7, 2) + given[:, :2].mean(axis=1, keepdims=True)

    # A missing point's error is never shown, so it is taught that of the looks' answer.
    of_points = point_errors(np.where(np.isnan(given), found, given), scenes.truth)
    of_points = np.hypot(of_points, HIDDEN_ERROR * scenes.hidden)
    errors = np.column_stack([face_error(given, scenes.truth), of_points])
    errors = np.where(scenes.is_face[:, None], errors.clip(0.004, LARGEST_ERROR), LARGEST_ERROR)

    # How far along the way from the given to the found point the truth lies.
    way, to_truth = found - given, scenes.truth - given
    along = (way * to_truth).sum(axis=2) / ((way * way).sum(axis=2) + 1e-9)
    along = np.where(scenes.is_face[:, None] & ~np.isnan(along), along.clip(-0.5, 1.5), 1)

    scale = np.r_[0.3, np.full(7, 1.0), np.full(7, 1.0)]  # the face's error counts most
    shift = np.r_[np.full(8, np.log(0.05)), np.full(7, 0.7)]
    targets = ((np.hstack([np.log(errors), along]) - shift) / scale).astype(np.float32)
    network = Perceptron([96, 64], 3e-3, 1.5, int(rng.integers(2**31)))
    for epoch in track(range(_EPOCHS), "judge", progress):
        order = rng.permutation(len(values))
        network.learn(values[order, 14:], targets[order], epoch / _EPOCHS)

    layers += network.layers("judge", inputs, "int16", scale, shift)
    layers += [
        Apply("errors", ["judge[0:8]"], "exp"),
        Blend("refined", "points", last, "judge[8:15]"),
    ]
    return Stage(None, (), layers)
