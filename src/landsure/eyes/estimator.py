"""Estimate eyes from a face box alone, and turn one detector's boxes into another's.

Degtyarev and Seredin's equation 2 puts the eyes level and symmetric in the box:

    y = top + A * height,    x = centre -+ B * width / 2

A is the mean depth of the eyes below the top over the height, and B is the mean eye distance over
the width. The paper's boxes are square, so it has one size for both.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from landsure.boxes import as_boxes
from landsure.errors import InputError
from landsure.eyes.presets import PRESETS
from landsure.eyes.shapes import (
    Floats,
    as_eyes,
    box_sides,
    eye_distance,
    points_in_boxes,
    training_pairs,
)
from landsure.images import whole_number

MAX_DEGREE = 5


class EyeEstimator:
    """Where one detector's boxes have their eyes. Once fitted it is safe to share between threads.

    Args:
        degree: 0 is the paper's model. From 1 up, each eye coordinate is a polynomial of that
            degree in the logarithm of the box's height over its width.
        use_size: Make the polynomial depend on the box's size in pixels too. That learns how large
            the training faces were, so it suits only images from the same camera.

    Attributes:
        a_: The paper's A.
        b_: The paper's B.
        aspect_: The boxes' mean height over width.
        settings: For a preset, the detector's settings and the data that it was fitted with.
    """

    a_: float
    b_: float
    aspect_: float

    def __init__(self, degree: int = 0, *, use_size: bool = False) -> None:
        self.degree = whole_number(degree, "degree", 0, MAX_DEGREE)
        self.use_size = use_size
        self.settings: Mapping[str, Any] = {}

    @classmethod
    def from_coefficients(cls, a: float, b: float, aspect: float = 1.0) -> EyeEstimator:
        """Return an estimator with known A and B, for boxes `aspect` times as tall as wide."""
        if not (0 <= a <= 1 and 0 < b <= 1 and 0 < aspect < np.inf):
            raise InputError(
                "A and B are shares of the box, between 0 and 1, and aspect is positive; "
                f"got A={a}, B={b}, aspect={aspect}"
            )
        estimator = cls()
        estimator.a_, estimator.b_, estimator.aspect_ = float(a), float(b), float(aspect)
        return estimator

    @classmethod
    def preset(cls, name: str) -> EyeEstimator:
        """Return the estimator for a built-in detector: "haar", "dlib_hog" or "yunet"."""
        if name not in PRESETS:
            raise InputError(
                f"there is no preset {name!r}; choose from {', '.join(PRESETS)}, "
                "or use EyeEstimator().fit(boxes, eyes)"
            )
        preset = PRESETS[name]
        estimator = cls.from_coefficients(preset.a, preset.b, preset.aspect)
        estimator.settings = deepcopy(preset.settings)
        return estimator

    def fit(self, boxes: ArrayLike, eyes: ArrayLike) -> EyeEstimator:
        """Learn from (n, 4) boxes of one detector and the (n, 2, 2) true eyes in them."""
        boxes, shares = training_pairs(boxes, eyes)
        width, height = box_sides(boxes).T
        if self.degree:
            self._polynomial = _Polynomial(self._inputs(boxes), shares.reshape(-1, 4), self.degree)
        self.a_ = float(shares[:, :, 1].mean())
        self.b_ = float((eye_distance(points_in_boxes(shares, boxes)) / width).mean())
        self.aspect_ = float((height / width).mean())
        self.settings = {}
        return self

    def predict(self, boxes: ArrayLike) -> Floats:
        """Return the (n, 2, 2) eyes of (n, 4) boxes, the image's left eye first."""
        self._require_fitted()
        boxes = as_boxes(boxes)
        if self.degree:
            return points_in_boxes(self._polynomial(self._inputs(boxes)).reshape(-1, 2, 2), boxes)
        # The model is linear in the box, so its values on the unit vectors are its matrix.
        shares = np.array([[0.5 - self.b_ / 2, self.a_], [0.5 + self.b_ / 2, self.a_]])
        matrix = points_in_boxes(shares, np.eye(4)).reshape(4, 4)
        return (boxes @ matrix).reshape(-1, 2, 2)

    def __repr__(self) -> str:
        fitted = f", A={self.a_:.4f}, B={self.b_:.4f}" if hasattr(self, "a_") else ", not fitted"
        return f"<EyeEstimator degree={self.degree}{fitted}>"

    def _inputs(self, boxes: Floats) -> Floats:
        width, height = np.log(box_sides(boxes)).T
        return np.column_stack([height - width, *([height + width] if self.use_size else [])])

    def _require_fitted(self) -> None:
        if not hasattr(self, "a_"):
            raise InputError(
                "this EyeEstimator is not fitted; call fit(boxes, eyes) or use EyeEstimator.preset"
            )


class _Polynomial:
    """A least-squares polynomial that stays level outside the range it was fitted on."""

    def __init__(self, inputs: Floats, outputs: Floats, degree: int) -> None:
        self._low, self._high = np.percentile(inputs, [1, 99], axis=0)
        # Square boxes vary in shape by rounding alone, which must not be fitted.
        self._high = np.where(self._high - self._low < 1e-6, self._low, self._high)
        powers = np.ndindex((degree + 1,) * inputs.shape[1])
        self._powers = [power for power in powers if sum(power) <= degree]
        if len(inputs) < len(self._powers):
            raise InputError(
                f"degree {degree} needs at least {len(self._powers)} faces and got {len(inputs)}; "
                "lower the degree"
            )
        self._weights = np.linalg.lstsq(self._terms(inputs), outputs, rcond=None)[0]

    def __call__(self, inputs: Floats) -> Floats:
        outputs: Floats = self._terms(inputs) @ self._weights
        return outputs

    def _terms(self, inputs: Floats) -> Floats:
        centred = (np.clip(inputs, self._low, self._high) - (self._low + self._high) / 2).T
        terms = np.ones((len(self._powers), len(inputs)))
        for term, powers in zip(terms, self._powers, strict=True):
            for values in np.repeat(np.arange(len(powers)), powers):
                term *= centred[values]
        return terms.T


def convert_boxes(
    boxes: ArrayLike,
    source: EyeEstimator | str,
    target: EyeEstimator | str,
    *,
    eyes: ArrayLike | None = None,
) -> Floats:
    """Return the (n, 4) boxes that the `target` detector would draw for `source`'s boxes.

    The eyes' estimated midpoint stays where it is. The face's scale is read from both sides of
    the box, since a turned head narrows it, and the new box has the target's usual shape.

    Args:
        boxes: (n, 4) rows of x0, y0, x1, y1.
        source: The estimator, or the preset's name, of the detector that drew them.
        target: The same for the detector to imitate.
        eyes: (n, 2, 2) eyes from the detector itself, `ASEF` or `LocatedEyes`. The new boxes are
            placed on their midpoint instead, so that they follow a turned head.
    """
    boxes, old, new = as_boxes(boxes), as_estimator(source), as_estimator(target)
    if eyes is None and (old.a_, old.b_, old.aspect_) == (new.a_, new.b_, new.aspect_):
        return boxes.copy()
    x0, y0, x1, y1 = np.eye(4)  # every step is linear, so these build the matrix
    width = (x1 - x0 + (y1 - y0) / old.aspect_) / 2 * old.b_ / new.b_
    height = width * new.aspect_
    level = y0 + old.a_ * (y1 - y0)
    left, top = (x0 + x1 - width) / 2, level - new.a_ * height
    converted: Floats = boxes @ np.column_stack([left, top, left + width, top + height])
    if eyes is not None:
        eyes = as_eyes(eyes)
        if len(eyes) != len(boxes):
            raise InputError(f"got {len(eyes)} pairs of eyes for {len(boxes)} boxes")
        guess = boxes @ np.column_stack([(x0 + x1) / 2, level])
        converted += np.tile((eyes[:, 0] + eyes[:, 1]) / 2 - guess, 2)
    return converted


def as_estimator(estimator: EyeEstimator | str) -> EyeEstimator:
    """Return a fitted estimator, or the preset of that name."""
    if not isinstance(estimator, EyeEstimator):
        return EyeEstimator.preset(estimator)
    estimator._require_fitted()
    return estimator


@dataclass(frozen=True)
class Spread:
    """The paper's table: the mean of A and of B, and the root mean square departure from each."""

    a: float
    b: float
    a_rmse: float
    b_rmse: float


def coefficient_spread(estimators: Iterable[EyeEstimator]) -> Spread:
    """Summarise estimators fitted at several values of one detector's tuning parameter."""
    values = np.array([(each.a_, each.b_) for each in map(as_estimator, estimators)])
    if len(values) == 0:
        raise InputError("coefficient_spread needs at least one fitted estimator")
    return Spread(*values.mean(axis=0).tolist(), *values.std(axis=0).tolist())
