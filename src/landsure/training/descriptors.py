"""The paper's descriptors by name, and their values on its chip.

A name is `hog:SIZE:CELLS:ORIENTATIONS`, `lbp:SIZE:CELLS:RADIUS` or `sift:SIZE:CELLS`, and numbers
at its end may be left out. A `+` joins several, as in `hog:64:8+sift`.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from landsure.errors import InputError, ModelError
from landsure.evaluation.samples import Samples, point_indices
from landsure.model import Alignment, Hog, Lbp, Sift, Stage, compute_values

Grid: TypeAlias = Hog | Lbp | Sift
Block: TypeAlias = NDArray[np.float32]
"""One descriptor's values, with one row a sample."""

CHIP = Alignment.on_eyes()
MAX_VALUES = 32_768

_SIZES, _CELLS = (16, 32, 48, 64), (1, 2, 4, 8)
_KINDS: dict[str, tuple[Any, list[Sequence[int]]]] = {
    "sift": (Sift, [_SIZES, _CELLS]),
    "hog": (Hog, [_SIZES, _CELLS, (4, 8)]),
    "lbp": (Lbp, [_SIZES, _CELLS, (1, 2, 3, 4)]),
}
PAPER_DESCRIPTORS = tuple(
    ":".join([kind, *map(str, numbers)])
    for kind, (_, choices) in _KINDS.items()
    for numbers in itertools.product(*choices)
)
"""The 112 candidates of the paper's Tables 1 and 2."""


def kind_of(descriptor: str) -> str:
    """Its name without the numbers: hog, lbp or sift."""
    return descriptor.partition(":")[0]


def parse(descriptors: str, point: str) -> list[Grid]:
    """The model steps that compute `descriptors` at a key point. Bad parameters raise here."""
    point_indices([point])
    steps = []
    for name in dict.fromkeys(str(descriptors).lower().replace(" ", "").split("+")):
        kind, *numbers = name.split(":")
        step, choices = _KINDS.get(kind, (None, []))
        if not step or len(numbers) > len(choices) or not all(map(str.isdecimal, numbers)):
            raise InputError(
                f"{name!r} is no descriptor: write hog:SIZE:CELLS:ORIENTATIONS, "
                "lbp:SIZE:CELLS:RADIUS or sift:SIZE:CELLS, and join several with +"
            )
        steps.append(step(f"{point}/{name}", point, *map(int, numbers)))
        if length_of(steps[-1]) > MAX_VALUES:
            raise InputError(f"{name} has over {MAX_VALUES:,} values: use fewer cells")
    return steps


def length_of(step: Grid) -> int:
    """The number of values that a descriptor gives. Bad parameters raise."""
    try:
        empty = compute_values([Stage(CHIP, [step])], [step.name], [], np.empty((0, 7, 2)))
    except ModelError as error:
        raise InputError(f"cannot compute {step.name}: {error.__cause__ or error}") from None
    return int(empty.shape[1])


def extract(steps: Sequence[Grid], samples: Samples, threads: int = 2) -> list[Block]:
    """Each step's values, on chips that are aligned on the eyes as they stand in `samples`."""
    names = [step.name for step in steps]
    values = compute_values(
        [Stage(CHIP, steps)], names, samples.images, samples.points, threads=threads
    )
    return np.split(values, np.cumsum([length_of(step) for step in steps])[:-1], axis=1)
