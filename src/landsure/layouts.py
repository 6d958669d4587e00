"""Layouts: how each detector's or data set's points map to the seven key points."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping, Set
from typing import TYPE_CHECKING, Any

import numpy as np

from landsure.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

KEY_POINTS = ("left_eye", "right_eye", "nose", "mouth_left", "mouth_center", "mouth_right", "chin")
_FLOAT64 = np.dtype(np.float64)


def as_points(points: ArrayLike, name: str = "points", depth: bool = False) -> NDArray[np.float64]:
    """Return `points` as a float64 array of shape (..., 2), or raise an error that names them.

    dlib's points and shapes are read too. With `depth`, a third column is allowed, and dropped.
    """
    if type(points) is np.ndarray and points.dtype is _FLOAT64 and points.shape[-1:] == (2,):
        return points  # the usual case needs none of the rest
    try:
        array = np.asarray(points)
        if array.dtype.kind not in "fiu":
            if array.dtype.kind != "O":
                raise TypeError(f"their dtype is {array.dtype}")
            try:
                array = array.astype(np.float64)
            except (TypeError, ValueError):
                array = np.array(_coordinates(points), np.float64)
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        cause = "their rows differ in length" if "inhomogeneous" in str(error) else error
        raise InputError(f"{name} must be an array of real (x, y) numbers: {cause}") from None
    if isinstance(points, np.ndarray) and hasattr(points, "mask"):
        array = np.where(points.mask, np.nan, array)
    if array.ndim == 0 or array.shape[-1] != 2:
        if array.shape == (0,):  # an empty list
            return array.reshape(0, 2)
        if depth and array.shape[-1:] == (3,):
            return array[..., :2]
        raise InputError(
            f"{name} must have shape (..., 2), with one (x, y) a row, "
            f"not {None if points is None else array.shape}"
        )
    return array


def _coordinates(value: Any) -> Any:
    """Nested lists in place of dlib's shapes and points, iterators and arrays of objects."""
    if callable(getattr(value, "parts", None)):
        value = value.parts()
    if isinstance(value, Mapping | Set):
        raise TypeError(f"a {type(value).__name__} has no layout; pass a list in a layout's order")
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [_coordinates(item) for item in value]
    if hasattr(value, "z") or hasattr(value, "face_landmarks"):
        raise TypeError("turn MediaPipe's result into pixels with detectors.mediapipe_points")
    return [value.x, value.y] if hasattr(value, "x") and hasattr(value, "y") else value


class Layout:
    """A named order of `count` points.

    `groups` maps names in `KEY_POINTS` to an index, or to several whose mean is that key point.
    Indices are 0-based. Left and right are as seen in the image of an upright face. Both eyes are
    needed; other key points may be left out.

    >>> Layout("mine", 4, {"left_eye": (0, 1), "right_eye": (2, 3)})
    Layout('mine', 4 points)
    """

    def __init__(self, name: str, count: int, groups: Mapping[str, int | Iterable[int]]) -> None:
        self.name = name
        self.count = count
        try:
            self.groups = {
                point: tuple(map(operator.index, group if isinstance(group, Iterable) else [group]))
                for point, group in groups.items()
            }
        except (TypeError, AttributeError):
            raise InputError("groups must map key points' names to whole-number indices") from None
        for point, group in self.groups.items():
            if point not in KEY_POINTS:
                raise InputError(f"'{point}' is no key point: use {', '.join(KEY_POINTS)}")
            if not group or min(group) < 0 or max(group) >= count:
                raise InputError(f"the indices of {point} must be from 0 to {count - 1}")
        if not {"left_eye", "right_eye"} <= self.groups.keys():
            raise InputError("a layout must have left_eye and right_eye")

        members = [self.groups.get(point, (0,)) for point in KEY_POINTS]
        sizes = np.array([len(group) for group in members])
        self._members = np.concatenate(members)
        self._starts = np.cumsum(sizes) - sizes
        present = [point in self.groups for point in KEY_POINTS]
        self._divisors = np.where(present, sizes, np.nan).repeat(2).reshape(7, 2)

    def key_points(self, points: ArrayLike) -> NDArray[np.float64]:
        """Reduce (..., count, 2) points to (..., 7, 2), with NaN for those that are missing.

        A face with any infinite coordinate comes out all infinite.
        """
        return key_points(points, self)

    def _reduce(self, points: NDArray[np.float64]) -> NDArray[np.float64]:
        if np.count_nonzero(huge := np.abs(points) > 1e300):
            reduced = self._reduce(np.where(huge, 0.0, points))
            reduced[huge.any(axis=(-2, -1))] = np.inf
            return reduced
        sums: NDArray[np.float64] = np.add.reduceat(
            points.take(self._members, -2), self._starts, -2
        )
        sums /= self._divisors
        return sums

    def __repr__(self) -> str:
        return f"Layout({self.name!r}, {self.count} points)"


def _layout(name: str, count: int, *groups: int | Iterable[int] | None) -> Layout:
    named = zip(KEY_POINTS, groups, strict=False)
    return Layout(name, count, {point: group for point, group in named if group is not None})


_MEDIAPIPE = (
    (33, 160, 158, 133, 153, 144),
    (362, 385, 387, 263, 373, 380),
    *(4, 61, (13, 14), 291, 152),
)

LAYOUTS = {
    layout.name: layout
    for layout in (
        _layout("key7", 7, 0, 1, 2, 3, 4, 5, 6),
        _layout("five_point", 5, 0, 1, 2, 3, None, 4),
        _layout("eyes", 2, 0, 1),
        _layout("ibug68", 68, range(36, 42), range(42, 48), 30, 48, (62, 66), 54, 8),
        _layout("dlib5", 5, (2, 3), (0, 1)),
        _layout("mediapipe468", 468, *_MEDIAPIPE),
        _layout("mediapipe478", 478, *_MEDIAPIPE),
        _layout("wflw98", 98, range(60, 68), range(68, 76), 54, 76, (90, 94), 82, 16),
        _layout("aflw21", 21, 7, 10, 14, 17, 18, 19, 20),
        _layout("clandmark8", 8, (5, 1), (2, 6), 7, 3, None, 4),
        _layout("clandmark21", 21, (9, 10), (6, 7), 13, 19, (17, 18), 16, 20),
        _layout("cofw29", 29, 16, 17, 20, 22, (25, 26), 23, 28),
        _layout("helen194", 194, range(134, 154), range(114, 134), None, 58, (93, 107), 71),
        _layout("imm58", 58, range(21, 29), range(13, 21), None, 39, (41, 45), 43, 6),
    )
}

# Other orders of this many points are in wide use, so the count alone proves nothing.
_AMBIGUOUS_COUNTS = (5, 21)
_BY_COUNT = {
    layout.count: layout for layout in LAYOUTS.values() if layout.count not in _AMBIGUOUS_COUNTS
}


def resolve(layout: str | Layout | None, count: int) -> Layout:
    """Return the layout of `count` points: the one named or, for None, the only one that fits."""
    if isinstance(layout, Layout):
        found = layout
    elif layout is None:
        if count in _BY_COUNT:
            return _BY_COUNT[count]
        candidates = [name for name, known in LAYOUTS.items() if known.count == count]
        if not count:
            raise InputError("there are no points: check only the faces that your detector found")
        if not candidates:
            raise InputError(f"no known layout has {count} points: define a landsure.Layout")
        raise InputError(f"{count} points do not name a layout: choose {' or '.join(candidates)}")
    elif isinstance(layout, str) and layout in LAYOUTS:
        found = LAYOUTS[layout]
    else:
        raise InputError(f"unknown layout {layout!r}: choose one of {', '.join(LAYOUTS)}")
    if found.count != count:
        raise InputError(f"layout {found.name} has {found.count} points, but {count} were given")
    return found


def key_points(points: ArrayLike, layout: str | Layout | None = None) -> NDArray[np.float64]:
    """Reduce (..., count, 2) points in any layout to the (..., 7, 2) key points.

    A third column, such as the depth of a 3D model, is ignored.
    """
    array = as_points(points, "points", True)
    if array.ndim < 2:
        raise InputError(f"points must have shape (count, 2), not {array.shape}")
    return resolve(layout, array.shape[-2])._reduce(array)
