"""What a check returns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, NoReturn, overload

import numpy as np

from landsure._core import REFUSALS

if TYPE_CHECKING:
    from numpy.typing import NDArray

# The columns of a native verdict, as ext/scorer.hpp lays it out.
_SCALARS = slice(0, 5)
_POINT_CONFIDENCE, _POINT_ERROR, _REFINED = slice(5, 12), slice(12, 19), slice(19, 33)
UNSCORED = np.array([0, 0, 0, np.inf, 1] + [np.nan] * 28)


@dataclass(eq=False)
class Report:
    """The verdict on one face. `bool(report)` is `ok`. Errors are in face sizes.

    A face that was not scored has a `reason`, confidence 0, an infinite error, probability 1, and
    NaN in its arrays.
    """

    ok: bool
    """Whether `failure_probability` is below the threshold."""
    confidence: float
    """`exp(-estimated_error**2 / (2 * 0.1**2))`."""
    estimated_error: float
    """The mean error of the given key points."""
    failure_probability: float
    """The chance that the true error is above the tolerance."""
    reason: str | None
    """Why the face was not scored, or None."""
    key_point_confidence: NDArray[np.float64]
    """(7,), NaN where no point was given."""
    key_point_error: NDArray[np.float64]
    """(7,), NaN where no point was given."""
    refined: NDArray[np.float64]
    """(7, 2): where all key points probably belong."""

    @classmethod
    def from_verdict(cls, row: NDArray[np.float64]) -> Report:
        refusal, ok, confidence, error, probability = row[_SCALARS].tolist()
        points = row[_POINT_CONFIDENCE], row[_POINT_ERROR], row[_REFINED].reshape(7, 2)
        return cls(ok == 1, confidence, error, probability, REFUSALS[int(refusal)], *points)

    def __bool__(self) -> bool:
        return self.ok

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain Python values and lists."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in values.items()}


@dataclass(eq=False)
class BatchReport:
    """The fields of `Report` with one row a face.

    An index gives one face's `Report`. A slice, a mask or several indices give a smaller batch.
    """

    ok: NDArray[np.bool_]
    confidence: NDArray[np.float64]
    estimated_error: NDArray[np.float64]
    failure_probability: NDArray[np.float64]
    reason: list[str | None]
    key_point_confidence: NDArray[np.float64]
    key_point_error: NDArray[np.float64]
    refined: NDArray[np.float64]

    @classmethod
    def from_verdicts(cls, rows: NDArray[np.float64]) -> BatchReport:
        refusals, ok, confidence, error, probability = rows[:, _SCALARS].T
        reasons = [REFUSALS[refusal] for refusal in refusals.astype(int).tolist()]
        refined = rows[:, _REFINED].reshape(-1, 7, 2)
        points = rows[:, _POINT_CONFIDENCE], rows[:, _POINT_ERROR], refined
        return cls(ok == 1, confidence, error, probability, reasons, *points)

    def __len__(self) -> int:
        return len(self.ok)

    @overload
    def __getitem__(self, row: int | np.integer[Any]) -> Report: ...
    @overload
    def __getitem__(self, row: slice | list[int] | NDArray[Any]) -> BatchReport: ...
    def __getitem__(self, row: Any) -> Report | BatchReport:
        if self.ok[row].ndim:
            parts = {k: v[row] for k, v in vars(self).items() if k != "reason"}
            return BatchReport(reason=np.array(self.reason, object)[row].tolist(), **parts)
        return Report(
            bool(self.ok[row]),
            float(self.confidence[row]),
            float(self.estimated_error[row]),
            float(self.failure_probability[row]),
            self.reason[row],
            self.key_point_confidence[row],
            self.key_point_error[row],
            self.refined[row],
        )

    def __iter__(self) -> Iterator[Report]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> NoReturn:
        raise ValueError("a batch has one verdict a face: use .ok.all() or .ok.any()")
