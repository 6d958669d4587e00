"""What `detect` returns."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landsure.report import Report


def roll_of(key_points: NDArray[np.float64]) -> float:
    """The angle of the line from the left eye to the right, counter-clockwise in degrees."""
    left_x, left_y, right_x, right_y = key_points[:2].ravel().tolist()
    return math.degrees(math.atan2(left_y - right_y, right_x - left_x))


@dataclass(frozen=True, eq=False)
class Detection:
    """One face, in the coordinates of the original image."""

    key_points: NDArray[np.float64]
    """(7, 2), NaN where the landmark detector has no such point."""
    box: NDArray[np.float64]
    """x0, y0, x1, y1: the axis-aligned extent of the face's box, cut to the image."""
    report: Report
    """The check of `key_points`."""
    points: NDArray[np.float64]
    """(count, 2): all that the landmark detector gave, in its own layout."""
    stage: str
    """The name of the stage that found these points."""
    attempts: tuple[str, ...] = ()
    """The names of all stages that ran on the image, in order."""

    @property
    def angle(self) -> float:
        """The face's roll, counter-clockwise, from -180 to 180 degrees."""
        return roll_of(self.key_points)

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python values and lists."""
        return {
            "key_points": self.key_points.tolist(),
            "box": self.box.tolist(),
            "angle": self.angle,
            "report": self.report.to_dict(),
            "points": self.points.tolist(),
            "stage": self.stage,
            "attempts": list(self.attempts),
        }
