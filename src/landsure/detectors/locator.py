"""The built-in landmark detector, which needs no third-party model."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.checker import Checker
from landsure.detectors.protocols import as_box
from landsure.errors import ModelError
from landsure.geometry import MEAN_FACE
from landsure.images import ImageLike, as_array, whole_number
from landsure.layouts import key_points

# On HELEN's training set, Haar's, dlib's and YuNet's boxes all have about the area of a square of
# one face size, and the eyes lie 0.11, 0.20 and 0.13 face sizes above their centres.
EYES_ABOVE_CENTRE = 0.14
_FACE_IN_BOX = MEAN_FACE - (0, EYES_ABOVE_CENTRE)


def place_mean_face(box: ArrayLike) -> NDArray[np.float64]:
    """The (7, 2) key points of an average upright face in the box x0, y0, x1, y1."""
    x0, y0, x1, y1 = as_box(box).tolist()
    size = math.sqrt((x1 - x0) * (y1 - y0))
    return np.asarray(_FACE_IN_BOX * size + ((x0 + x1) / 2, (y0 + y1) / 2))


@dataclass(frozen=True)
class Locator:
    """Places the mean face in a box, and applies a checker's refinement until it settles.

    It takes any detector's box around a face within about 30 degrees of upright.

    Attributes:
        checker: whose `refined` points it follows; by default the bundled model's.
        max_steps: the most refinements to apply.
        settled: it stops once the points' root-mean-square move is below this many face sizes.
    """

    checker: Checker | None = None
    max_steps: int = 6
    settled: float = 0.01

    grey: ClassVar[bool] = True
    layout: ClassVar[str] = "key7"

    def __post_init__(self) -> None:
        whole_number(self.max_steps, "max_steps", 1, 1000)
        if self.checker and "refined" not in self.checker.model.outputs:
            raise ModelError("this model does not refine points: leave the locator's checker out")

    def __call__(
        self, image: ImageLike, box: ArrayLike, *, channel_order: str = "rgb"
    ) -> NDArray[np.float64]:
        """Return the (7, 2) key points of the face in the box x0, y0, x1, y1."""
        return self.settle(image, place_mean_face(box), channel_order=channel_order)

    def settle(
        self, image: ImageLike, start: ArrayLike, *, channel_order: str = "rgb"
    ) -> NDArray[np.float64]:
        """Refine (7, 2) key points at any roll; missing ones, which are NaN, are filled in.

        Points that cannot be scored, such as those outside the image, stay where they are.
        """
        checker = self.checker or Checker.default()
        pixels, points = as_array(image, channel_order), key_points(start, "key7")
        for _ in range(self.max_steps):
            report = checker.check(pixels, points, "key7", channel_order=channel_order)
            if report.reason:
                break
            move, points = (report.refined - points).ravel(), report.refined
            (left_x, left_y), (right_x, right_y), *_, (chin_x, chin_y) = points.tolist()
            size = math.hypot((left_x + right_x) / 2 - chin_x, (left_y + right_y) / 2 - chin_y)
            if math.sqrt(move @ move / 7) < self.settled * size / MEAN_FACE[-1, 1]:
                break
        return points
