"""The steps that a model is made of. Each is plain data that can add itself to a native program.

A step writes one vector under its `name`. An input is such a name, or a part of one such as
`"head[2:9]"` or `"head[0]"`; a layer reads its inputs side by side. `"points"` holds the 14 given
coordinates. Points are in image pixels from the middle of the given eyes, and NaN if missing.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from landsure._core import Program, Span
from landsure.align import chip_geometry
from landsure.errors import ModelError
from landsure.geometry import MEAN_FACE
from landsure.layouts import KEY_POINTS

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

Find = Callable[[str], Span]
FUNCTIONS = ("identity", "relu", "exp", "sqrt", "is_present", "error_of_confidence")


def _position(name: str, choices: Sequence[str]) -> int:
    if name not in choices:
        raise ModelError(f"{name!r} is not one of {', '.join(choices)}")
    return choices.index(name)


def _point(name: str | None) -> int:
    return -1 if name is None else _position(name, KEY_POINTS)


def point_flags(names: Sequence[str]) -> list[bool]:
    """For each key point, whether `names` has it."""
    chosen = {_position(name, KEY_POINTS) for name in names}
    return [k in chosen for k in range(len(KEY_POINTS))]


def _finite(values: ArrayLike) -> NDArray[np.float32]:
    with np.errstate(over="ignore"):
        array = np.asarray(values, np.float32)
    if not np.isfinite(array).all():
        raise ModelError("its numbers are not all finite")
    return array


def quantise(
    weights: ArrayLike, dtype: Literal["int8", "int16"]
) -> tuple[NDArray[Any], NDArray[np.float32]]:
    """Round a matrix to integers and a scale for each row, for `Dense` or `Rbf`.

    A face reads every weight once, so fewer bytes are faster. int16 keeps about five digits.
    """
    matrix = _finite(weights)
    scale = np.maximum(np.abs(matrix).max(axis=1), np.float32(1e-30)) / np.iinfo(dtype).max
    return np.rint(matrix / scale[:, None]).astype(dtype), scale.astype(np.float32)


def _matrix(
    weights: NDArray[Any], scale: NDArray[Any] | None
) -> tuple[NDArray[Any], NDArray[np.float32]]:
    matrix = weights if weights.dtype.kind == "i" else _finite(weights)
    return matrix, np.ones(len(matrix), np.float32) if scale is None else _finite(scale)


@dataclass(frozen=True, eq=False)
class Alignment:
    """A square grey chip, turned and scaled to bring the `fit` points near the (7, 2) `template`.

    Descriptors sit at the anchors: each point's nearest chip pixel, or the template's if the point
    is missing. The step's value is the 14 anchors, then the 2 x 3 map from chip to points.
    `face_size` is the unit of `Shape` and `Move`, in chip pixels. Unless `enough_pixels` is 0, a
    face of k times that size is read at every k-th pixel, so that a large face costs little more.
    """

    name: str
    template: NDArray[np.float64]
    size: int
    face_size: float
    fit: Sequence[str] = KEY_POINTS
    points: str = "points"
    enough_pixels: int = 0

    @classmethod
    def on_eyes(cls, name: str = "chip", face_size: int = 128, border: int = 48) -> Alignment:
        """The paper's chip, as `align_face` makes it."""
        size, eyes = chip_geometry(face_size, border)
        template = MEAN_FACE * face_size + eyes.mean(axis=0)
        return cls(name, template, size, face_size, KEY_POINTS[:2])

    def add_to(self, program: Program, find: Find) -> Span:
        template = np.asarray(self.template, np.float64).reshape(14).tolist()
        fit = point_flags(self.fit)
        sizes = self.size, self.face_size, self.enough_pixels
        return program.align(find(self.points), template, fit, *sizes)


@dataclass(frozen=True)
class Hog:
    """`grid_hog` at a key point or, for None, in the middle of the chip."""

    name: str
    point: str | None
    size: int = 32
    cells: int = 4
    orientations: int = 8

    def add_to(self, program: Program, find: Find) -> Span:
        return program.grid(_point(self.point), 0, self.size, self.cells, self.orientations, 0, 0)


@dataclass(frozen=True)
class Lbp:
    """`grid_lbp`, placed like `Hog`."""

    name: str
    point: str | None
    size: int = 32
    cells: int = 4
    radius: float = 3
    neighbors: int = 8

    def add_to(self, program: Program, find: Find) -> Span:
        point = _point(self.point)
        return program.grid(point, 1, self.size, self.cells, 0, self.radius, self.neighbors)


@dataclass(frozen=True)
class Sift:
    """`grid_sift`, placed like `Hog`."""

    name: str
    point: str | None
    size: int = 32
    cells: int = 4

    def add_to(self, program: Program, find: Find) -> Span:
        return program.grid(_point(self.point), 2, self.size, self.cells, 0, 0, 0)


@dataclass(frozen=True)
class Cells:
    """Eight gradient directions in `count` x `count` cells of side `width`, `step` pixels apart."""

    name: str
    point: str | None
    count: int
    step: int
    width: int

    def add_to(self, program: Program, find: Find) -> Span:
        return program.cells(_point(self.point), self.count, self.step, self.width)


@dataclass(frozen=True)
class Shape:
    """The anchors' 14 offsets from the template, in face sizes."""

    name: str

    def add_to(self, program: Program, find: Find) -> Span:
        return program.shape()


@dataclass(frozen=True, eq=False)
class Dense:
    """`scale * (weights @ x) + bias`. Weights are (outputs, inputs): float, or from `quantise`."""

    name: str
    inputs: Sequence[str]
    weights: NDArray[Any]
    bias: NDArray[Any]
    scale: NDArray[Any] | None = None

    def add_to(self, program: Program, find: Find) -> Span:
        weights, scale = _matrix(self.weights, self.scale)
        return program.dense(list(map(find, self.inputs)), weights, scale, _finite(self.bias), 0)


@dataclass(frozen=True, eq=False)
class Rbf:
    """`exp(-gamma * |x - centre|^2)` for each row of `centres`, which are like `Dense` weights."""

    name: str
    inputs: Sequence[str]
    centres: NDArray[Any]
    gamma: float
    scale: NDArray[Any] | None = None

    def add_to(self, program: Program, find: Find) -> Span:
        if not 1e-30 < self.gamma < 1e30:
            raise ModelError("gamma must be positive and finite")
        centres, narrow_scale = _matrix(self.centres, self.scale)
        scale = narrow_scale.astype(np.float64)
        norms = np.einsum("ij,ij->i", centres, centres, dtype=np.float64) * scale**2
        factors, bias = _finite(2 * self.gamma * scale), _finite(-self.gamma * norms)
        return program.dense(list(map(find, self.inputs)), centres, factors, bias, self.gamma)


@dataclass(frozen=True)
class Apply:
    """One of `FUNCTIONS` on each value.

    `is_present` is 0 for NaN and otherwise 1. `error_of_confidence` cuts a confidence to
    [1e-6, 1] and gives the error that it stands for.
    """

    name: str
    inputs: Sequence[str]
    function: str

    def add_to(self, program: Program, find: Find) -> Span:
        return program.apply(list(map(find, self.inputs)), _position(self.function, FUNCTIONS))


@dataclass(frozen=True)
class Move:
    """The points at the anchors plus a `displacement` along the chip's axes, in face sizes."""

    name: str
    displacement: str

    def add_to(self, program: Program, find: Find) -> Span:
        return program.move(find(self.displacement))


@dataclass(frozen=True)
class Distance:
    """Seven errors of `start` if `end` were the truth, with 0 if missing, and then their mean."""

    name: str
    start: str
    end: str

    def add_to(self, program: Program, find: Find) -> Span:
        return program.distance(find(self.start), find(self.end))


@dataclass(frozen=True)
class Blend:
    """Points moved from `start` toward `end` by seven `weights` in 0..1; all the way if missing."""

    name: str
    start: str
    end: str
    weights: str

    def add_to(self, program: Program, find: Find) -> Span:
        return program.blend(find(self.start), find(self.end), find(self.weights))


Descriptor = Hog | Lbp | Sift | Cells | Shape
Layer = Dense | Rbf | Apply | Move | Distance | Blend
Step = Alignment | Descriptor | Layer
