"""The verdict on points that a search has found.

A search tries many places, and the locator stops where the model is most content, so the model's
own check passes too many things that are no face. A second test catches them: pushed aside, a
face's points are drawn back to where they were, and those on anything else are not.
"""

from __future__ import annotations

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landsure.checker import Checker
from landsure.errors import InputError
from landsure.geometry import face_error, face_size
from landsure.report import UNSCORED, Report

MAX_DRIFT = 0.02
"""It belongs to the bundled model: `python -m benchmarks.drift` shows how to choose it."""

_UNSTEADY = "the points do not return when pushed aside, so this is probably no face"

# Eight pushes, as complex numbers: a tenth of the face size each way, with a turn and a scaling.
_SHIFTS = 0.1 * np.exp(2j * np.pi * np.arange(8) / 8)[:, None]
_TURNS = np.exp(1j * np.radians([10, -10] * 4) + np.log(1.1) * np.tile([-1, -1, 1, 1], 2))[:, None]


def drift(image: NDArray[Any], face: NDArray[np.float64], channel_order: str = "rgb") -> float:
    """How far the bundled model's refinement leaves pushed points from home, in face sizes.

    It is the mean over the pushes, and NaN if the (7, 2) key points cannot be scored.
    """
    checker = Checker.default()
    home = checker.check(image, face, "key7", channel_order=channel_order).refined
    points = home @ (1, 1j)
    pushed = (points - points.mean()) * _TURNS + points.mean() + face_size(home) * _SHIFTS
    starts = np.stack([pushed.real, pushed.imag], axis=-1)
    reports = checker.check_batch(
        [image] * len(starts), starts, "key7", threads=1, channel_order=channel_order
    )
    errors = face_error(reports.refined, home)
    scored = errors[~np.isnan(errors)]  # a push can leave the image, or make a face too small
    return float(scored.mean()) if len(scored) else np.nan


def is_steady(image: NDArray[Any], face: NDArray[np.float64], channel_order: str = "rgb") -> bool:
    """Whether the points return when pushed aside, as those of a real face do."""
    return drift(image, face, channel_order) <= MAX_DRIFT


@dataclass(frozen=True)
class Judge:
    """A checker with its rule, as `Checker.check` takes them."""

    checker: Checker
    tolerance: float
    threshold: float | None

    def __post_init__(self) -> None:
        if not hasattr(self.checker, "check"):
            raise InputError("checker must be a Checker: for a file, use Checker.load(path)")
        # A bad tolerance or threshold is an error at once, and not only when a face turns up.
        self(np.zeros((1, 1), np.uint8), np.zeros((7, 2)), confirm=False)

    def __call__(
        self,
        image: NDArray[Any],
        face: NDArray[np.float64],
        confirm: bool,
        channel_order: str = "rgb",
    ) -> Report:
        """Check (7, 2) key points. With `confirm`, refuse those that pass but drift."""
        report = self.checker.check(
            image,
            face,
            "key7",
            tolerance=self.tolerance,
            threshold=self.threshold,
            channel_order=channel_order,
        )
        if confirm and report.ok and not is_steady(image, face, channel_order):
            return dataclasses.replace(Report.from_verdict(UNSCORED.copy()), reason=_UNSTEADY)
        return report
