"""Running a checker on faces with known errors, and scoring what it says."""

from __future__ import annotations

import dataclasses
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from landsure.checker import Checker
from landsure.errors import InputError
from landsure.evaluation.samples import COPIES, Faces, Samples, assign_folds, generate_errors
from landsure.evaluation.scores import RESAMPLES, Scores, score
from landsure.geometry import DEFAULT_TOLERANCE, face_size
from landsure.layouts import KEY_POINTS
from landsure.progress import track
from landsure.report import BatchReport


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A checker's scores for the whole `face`, and for each of the `points` that it judges."""

    face: Scores
    points: Mapping[str, Scores]
    tolerance: float
    unscored: Mapping[str, int]
    """How many samples the checker refused for each reason. They count as flagged."""
    mae_pixels: float
    """The paper's MAE: the points' mean distance from the truth in image pixels."""
    flagged: float
    """The share of failures that are not `ok` at the checker's own threshold."""
    kept: float
    """The share of correct results that are `ok` at it."""
    estimated_error: NDArray[np.float64] = dataclasses.field(repr=False)
    true_error: NDArray[np.float64] = dataclasses.field(repr=False)
    folds: NDArray[np.intp] = dataclasses.field(repr=False)

    def to_dict(self) -> dict[str, Any]:
        """The figures as plain values, without the arrays."""
        fields = dataclasses.asdict(self).items()
        return {name: value for name, value in fields if not isinstance(value, np.ndarray)}


def _share(mask: NDArray[np.bool_]) -> float:
    return float(mask.mean()) if len(mask) else math.nan


def _judged_points(checker: Checker, samples: Samples) -> list[str]:
    given = np.isfinite(samples.points).all(axis=2).any(axis=0)
    return [p for p in np.compress(given, KEY_POINTS).tolist() if p in checker.model.outputs]


def _score_point(report: BatchReport, samples: Samples, point: str, **options: Any) -> Scores:
    truth = samples.error(point)
    given = ~np.isnan(truth)
    estimate = report.key_point_error[given, KEY_POINTS.index(point)]
    estimate[np.isnan(estimate)] = np.inf
    return score(estimate, truth[given], samples.groups[given], **options)


def evaluate(
    checker: Checker,
    samples: Samples,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    resamples: int = RESAMPLES,
    seed: int = 0,
    threads: int = 2,
    progress: bool = False,
) -> Evaluation:
    """Score a checker on `generate_errors(faces)`, or on `match_detections(faces, detections)`.

    Faces that lack a point which the model needs are left out.
    """
    if not isinstance(samples, Samples):
        raise InputError("evaluate needs Samples: use generate_errors or match_detections")
    checker.threshold(tolerance)  # refuses a bad tolerance before any image is read
    samples = samples.having(checker.model.needs)
    if "error" not in checker.model.outputs and not _judged_points(checker, samples):
        judged = ", ".join(point for point in KEY_POINTS if point in checker.model.outputs)
        raise InputError(f"this model judges only {judged}: evaluate it on faces that have that")
    samples = samples.preload(threads)
    report = checker.check_batch(
        samples.images, samples.points, tolerance=tolerance, threads=threads
    )
    options: dict[str, Any] = {"tolerance": tolerance, "resamples": resamples, "seed": seed}
    truth = samples.error()
    failed = truth > tolerance
    return Evaluation(
        face=score(report.estimated_error, truth, samples.groups, **options),
        points={
            point: _score_point(report, samples, point, **options)
            for point in track(_judged_points(checker, samples), "scoring key points", progress)
        },
        tolerance=tolerance,
        unscored=dict(Counter(filter(None, report.reason))),
        mae_pixels=float(np.mean(truth * face_size(samples.truth))),
        flagged=_share(~report.ok[failed]),
        kept=_share(report.ok[~failed]),
        estimated_error=report.estimated_error,
        true_error=truth,
        folds=assign_folds(samples.groups, seed),
    )


def evaluate_points(
    checker: Checker,
    faces: Faces,
    *,
    copies: int = COPIES,
    tolerance: float = DEFAULT_TOLERANCE,
    resamples: int = RESAMPLES,
    seed: int = 0,
    threads: int = 2,
    progress: bool = False,
) -> dict[str, Scores]:
    """Displace one key point at a time, and score its own confidence, as in the paper's Table 3."""
    checker.threshold(tolerance)
    true = Samples.of(faces).having(checker.model.needs)
    if not (points := _judged_points(checker, true)):
        raise InputError(
            "this model has no confidence for any single key point of these faces: "
            "evaluate it on errors of the whole face"
        )
    true, scores = true.preload(threads), {}
    for point in track(points, "scoring key points", progress):
        samples = generate_errors(true, point, copies=copies, seed=seed)
        report = checker.check_batch(samples.images, samples.points, threads=threads)
        scores[point] = _score_point(
            report, samples, point, tolerance=tolerance, resamples=resamples, seed=seed
        )
    return scores
