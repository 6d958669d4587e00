"""A model's stages, and their compilation to the one native routine that scores all models."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from landsure._core import Program, Scorer, Span
from landsure.errors import InputError, ModelError
from landsure.images import Images, batch_length, is_bgr, run_batch
from landsure.layouts import KEY_POINTS, as_points
from landsure.model.calibration import Calibration
from landsure.model.steps import Alignment, Descriptor, Layer, Step, point_flags

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

OUTPUTS = ("error", "refined", *KEY_POINTS)


@dataclass(frozen=True, eq=False)
class Stage:
    """One look at the face. Without an alignment, it goes on with the previous stage's chip."""

    alignment: Alignment | None
    descriptors: Sequence[Descriptor] = ()
    layers: Sequence[Layer] = ()

    def steps(self) -> list[Step]:
        return [*([self.alignment] if self.alignment else []), *self.descriptors, *self.layers]


@dataclass(frozen=True, eq=False)
class Model:
    """Everything that a `Checker` scores with.

    `outputs` says which value holds each answer: `"error"` for the face's estimated error, a key
    point's name for its own, and `"refined"` for 14 coordinates. Answers that it lacks are NaN in a
    report, but a lacking `"error"` is the mean over the key points. A face without all of `needs`
    is not scored. `about` is free JSON: the method, training data and credit.
    """

    stages: Sequence[Stage]
    outputs: Mapping[str, str]
    needs: Sequence[str] = KEY_POINTS[:2]
    calibration: Calibration = field(default_factory=Calibration)
    about: Mapping[str, Any] = field(default_factory=dict)

    def compile(self) -> Scorer:
        """Check every name and size, and return the native form."""
        compiled = _Compiled(self.stages)
        with _blame("outputs or calibration"):
            if unknown := set(self.outputs) - set(OUTPUTS):
                raise ModelError(f"there is no output {unknown.pop()!r}")
            error, refined, *points = (
                compiled.find(self.outputs[name]) if name in self.outputs else None
                for name in OUTPUTS
            )
            c = self.calibration
            calibration = (c.slope, c.tolerances, c.midpoints, c.limits)
            needs = point_flags(self.needs)
            return Scorer(compiled.program, error, refined, points, needs, *calibration)


@contextmanager
def _blame(part: str) -> Iterator[None]:
    try:
        with np.errstate(all="ignore"):  # odd numbers are refused by name, not warned of
            yield
    except (TypeError, AttributeError, OverflowError) as error:
        raise ModelError(f"the model's {part} has a field of the wrong type or size") from error
    except ValueError as error:
        raise ModelError(f"the model's {part} is inconsistent: {error}") from error


class _Compiled:
    """A native program, and where each named value lies in its workspace."""

    def __init__(self, stages: Sequence[Stage]) -> None:
        self.program = Program()
        self._spans = {"points": self.program.given_points}
        with _blame("list of stages"):
            steps = [(step.name, step) for stage in stages for step in stage.steps()]
        for name, step in steps:
            with _blame(f"step {name!r}"):
                if name in self._spans:
                    raise ModelError("its name is taken")
                self._spans[name] = step.add_to(self.program, self.find)

    def find(self, reference: str) -> Span:
        match = re.fullmatch(r"([^\[]+)(?:\[(\d+)(?::(\d+))?\])?", reference)
        if not match or match[1] not in self._spans:
            raise ModelError(f"no earlier step gives {reference!r}")
        whole = self._spans[match[1]]
        if match[2] is None:
            return whole
        start = int(match[2])
        stop = int(match[3] or start + 1)
        if not start < stop <= whole.length:
            raise ModelError(f"{reference!r} is outside its {whole.length} values")
        return Span(whole.offset + start, stop - start)


def compute_values(
    stages: Sequence[Stage],
    names: Sequence[str],
    images: Images,
    key_points: ArrayLike,
    *,
    threads: int = 2,
    channel_order: str = "rgb",
) -> NDArray[np.float32]:
    """Run `stages` on n faces with (n, 7, 2) key points, and return the named values side by side.

    Training gets its features here, so they are exactly those that scoring will see. Unlike
    `Checker.check`, this refuses no face.
    """
    compiled, bgr = _Compiled(stages), is_bgr(channel_order)
    spans = [compiled.find(name) for name in names]
    points, count = as_points(key_points), batch_length(images)
    if points.shape != (count, 7, 2):
        raise InputError(f"{count} images need key points of shape ({count}, 7, 2)")
    values = np.empty((count, sum(span.length for span in spans)), np.float32)

    def work(arrays: list[NDArray[Any]], rows: slice, threads: int) -> None:
        compiled.program.values(arrays, bgr, points[rows], spans, values[rows], threads)

    run_batch(images, work, threads, channel_order)
    return values
