"""One annotated face, as every reader returns it."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from landsure import layouts
from landsure.errors import InputError
from landsure.layouts import KEY_POINTS, LAYOUTS, Layout

Points = NDArray[np.float64]
Box = tuple[float, float, float, float]

OTHER_SIDE = [1, 0, 2, 5, 4, 3, 6]
"""For each key point, the index of its mirror image."""

# Key point names without separators, and CelebA's spelling of the mouth corners.
_KEY_INDEX = {name.replace("_", ""): index for index, name in enumerate(KEY_POINTS)} | {
    "leftmouth": KEY_POINTS.index("mouth_left"),
    "rightmouth": KEY_POINTS.index("mouth_right"),
    "mouthcentre": KEY_POINTS.index("mouth_center"),
}


class Ellipse(NamedTuple):
    """FDDB's outline of a face. `angle` is the major axis's, in radians from the x axis."""

    major_radius: float
    minor_radius: float
    angle: float
    center_x: float
    center_y: float

    @property
    def box(self) -> Box:
        """The axis-aligned extent: x0, y0, x1, y1."""
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        dx = math.hypot(self.major_radius * cos, self.minor_radius * sin)
        dy = math.hypot(self.major_radius * sin, self.minor_radius * cos)
        return self.center_x - dx, self.center_y - dy, self.center_x + dx, self.center_y + dy


@dataclass(slots=True, eq=False)
class Face:
    """An image's name and the labels of one face in it.

    Attributes:
        image_path: The image, or where it should be: labels can lack their image.
        points: (n, 2), NaN where a point is missing. n is 0 for a face with only an outline.
        layout: The layout's name, a user's own `Layout`, or None where neither the format nor
            the number of points settles it.
        attributes: The format's other fields as text, such as a CSV's other columns.
        box: x0, y0, x1, y1, where the format has a box.
        ellipse: FDDB's outline.
        source: The annotation file.
        line: The face's line in a file that lists many, where the format has lines.
    """

    image_path: Path
    points: Points
    layout: str | Layout | None = None
    attributes: Mapping[str, str] = field(default_factory=dict)
    box: Box | None = None
    ellipse: Ellipse | None = None
    source: Path | None = None
    line: int | None = None

    @property
    def key_points(self) -> Points:
        """(7, 2) in the order of `KEY_POINTS`, NaN where the face has no such point."""
        if not len(self.points):
            return missing_points(len(KEY_POINTS))
        try:
            return layouts.key_points(self.points, self.layout)
        except InputError as error:
            raise InputError(f"{self.source or self.image_path}: {error}") from None


def missing_points(count: int) -> Points:
    """(count, 2) of NaN."""
    return np.full((count, 2), np.nan)


def swap_sides(key_points: Points) -> Points:
    """(..., 7, 2) key points with each left one and its right one exchanged."""
    return key_points[..., OTHER_SIDE, :]


def key_point_index(name: str) -> int | None:
    """The index in `KEY_POINTS` of a name such as "Left eye", or None."""
    return _KEY_INDEX.get("".join(filter(str.isalnum, name)).casefold())


def layout_of_named(indices: Sequence[int]) -> tuple[str, list[int]]:
    """The smallest layout that holds these key points, and the position of each in it."""
    for name in ("eyes", "five_point"):
        held = key_points_of(name)
        if sorted(indices) == held:
            return name, [held.index(index) for index in indices]
    return "key7", list(indices)


def key_points_of(name: str) -> list[int]:
    """The indices in `KEY_POINTS` of the points that a layout gives."""
    return [index for index, point in enumerate(KEY_POINTS) if point in LAYOUTS[name].groups]
