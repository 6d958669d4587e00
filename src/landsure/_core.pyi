from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

def isa() -> str: ...
def select_isa(name: str, /) -> None: ...
def available_isas() -> list[str]: ...
def validate_image(image: NDArray[Any], /) -> None: ...
def to_grey(image: NDArray[Any], bgr: bool, /) -> NDArray[np.uint8]: ...
def warp(
    images: Sequence[NDArray[Any]],
    bgr: bool,
    transforms: NDArray[np.float64],
    chips: NDArray[np.uint8],
    threads: int,
) -> None: ...
def fit_similarity(
    points: NDArray[np.float64], targets: NDArray[np.float64], least_squares: bool = False
) -> NDArray[np.float64]: ...

REFUSALS: tuple[str | None, ...]
VERDICT_LENGTH: int

class Span:
    def __init__(self, offset: int, length: int, /) -> None: ...
    @property
    def offset(self) -> int: ...
    @property
    def length(self) -> int: ...

class Program:
    @property
    def given_points(self) -> Span: ...
    def align(
        self,
        points: Span,
        template: list[float],
        fit: list[bool],
        size: int,
        face_size: float,
        enough_pixels: int,
        /,
    ) -> Span: ...
    def grid(
        self,
        point: int,
        kind: int,
        size: int,
        cells: int,
        orientations: int,
        radius: float,
        neighbors: int,
        /,
    ) -> Span: ...
    def cells(self, point: int, count: int, step: int, width: int, /) -> Span: ...
    def shape(self) -> Span: ...
    def dense(
        self,
        inputs: list[Span],
        weights: NDArray[Any],
        scale: NDArray[np.float32],
        bias: NDArray[np.float32],
        gamma: float,
        /,
    ) -> Span: ...
    def apply(self, inputs: list[Span], function: int, /) -> Span: ...
    def move(self, displacement: Span, /) -> Span: ...
    def distance(self, start: Span, end: Span, /) -> Span: ...
    def blend(self, start: Span, end: Span, weights: Span, /) -> Span: ...
    def values(
        self,
        images: Sequence[NDArray[Any]],
        bgr: bool,
        points: NDArray[np.float64],
        spans: list[Span],
        values: NDArray[np.float32],
        threads: int,
    ) -> None: ...

class Scorer:
    def __init__(
        self,
        program: Program,
        error: Span | None,
        refined: Span | None,
        point_error: list[Span | None],
        needs: list[bool],
        slope: float,
        tolerances: Sequence[float],
        midpoints: Sequence[float],
        limits: Sequence[float],
        /,
    ) -> None: ...
    def threshold(self, tolerance: float, threshold: float | None, /) -> float: ...
    def check(
        self,
        images: Sequence[NDArray[Any]],
        bgr: bool,
        points: NDArray[np.float64],
        tolerance: float,
        threshold: float | None,
        verdicts: NDArray[np.float64],
        threads: int,
    ) -> None: ...

_Grid: TypeAlias = tuple[int, int, int, int, float, int]

def grid_length(grid: _Grid, /) -> int: ...
def describe(
    image: NDArray[Any], bgr: bool, grid: _Grid, centers: NDArray[np.float64], threads: int, /
) -> NDArray[np.float32]: ...
def describe_batch(
    images: Sequence[NDArray[Any]],
    bgr: bool,
    grid: _Grid,
    centers: NDArray[np.float64],
    out: NDArray[np.float32],
    threads: int,
) -> None: ...
def gaussian_confidence32(
    predicted: NDArray[Any], truth: NDArray[Any], sigma: NDArray[Any], threads: int, /
) -> NDArray[np.float32]: ...
def gaussian_confidence64(
    predicted: NDArray[Any], truth: NDArray[Any], sigma: NDArray[Any], threads: int, /
) -> NDArray[np.float64]: ...
def hog_cells(
    channels: Sequence[NDArray[Any]],
    height: int,
    width: int,
    orientations: int,
    square_root: bool,
    threads: int,
    /,
) -> NDArray[np.float32]: ...
def hog_blocks32(
    cells: NDArray[np.float32], height: int, width: int, norm: int, threads: int, /
) -> NDArray[np.float32]: ...
def hog_blocks64(
    cells: NDArray[np.float32], height: int, width: int, norm: int, threads: int, /
) -> NDArray[np.float64]: ...
def local_binary_pattern(
    image: NDArray[Any], neighbors: int, radius: Any, method: int, threads: int, /
) -> NDArray[np.float64]: ...
