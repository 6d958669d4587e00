"""Checking landmarks with a model."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterator
from functools import cache
from operator import length_hint
from typing import TYPE_CHECKING, Any

import numpy as np

from landsure._core import VERDICT_LENGTH
from landsure.errors import InputError, ModelError
from landsure.geometry import DEFAULT_TOLERANCE, face_error
from landsure.images import ImageLike, Images, as_array, batch_length, is_bgr, run_batch
from landsure.layouts import Layout, key_points
from landsure.report import UNSCORED, BatchReport, Report

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray

    from landsure.files import PathLike
    from landsure.model import Model

BUNDLED_MODEL = os.path.join(os.path.dirname(__file__), "model", "bundled.npz")


class Checker:
    """Scores landmarks with one model. It never changes, so threads may share it. It pickles."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._scorer = model.compile()  # the C interface reads this attribute by name

    @property
    def model(self) -> Model:
        """The stages, outputs, calibration and notes that this checker scores with."""
        return self._model

    @staticmethod
    @cache
    def default() -> Checker:
        """The checker of the bundled model, which is loaded once."""
        return Checker.load(BUNDLED_MODEL)

    @classmethod
    def load(cls, path: PathLike) -> Checker:
        """Read a model file. A damaged or newer one raises `ModelError`."""
        from landsure.model import load_model

        model = load_model(path)
        try:
            return cls(model)
        except ModelError as error:
            raise ModelError(
                f"{os.fspath(path)} is damaged ({error}): copy it again, or train it again"
            ) from error

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all."""
        from landsure.model import save_model

        save_model(self._model, path)

    def __reduce__(self) -> tuple[type[Checker], tuple[Model]]:
        return type(self), (self._model,)

    def threshold(self, tolerance: float = DEFAULT_TOLERANCE) -> float:
        """The default threshold on `failure_probability`: it keeps 95% of correct faces."""
        return self._scorer.threshold(*_rule(tolerance, None))

    def check(
        self,
        image: ImageLike,
        points: ArrayLike,
        layout: str | Layout | None = None,
        *,
        tolerance: float = DEFAULT_TOLERANCE,
        threshold: float | None = None,
        channel_order: str = "rgb",
    ) -> Report:
        """Say how far to trust one face's points.

        `points` is (count, 2), as (x, y) in pixels, with NaN for a missing point. `layout` may be
        left out where the count names one. An error above `tolerance` (0.02 to 0.2 face sizes) is a
        failure, and the face is ok if the probability of that is below `threshold`.

        Points that cannot be a face in this image give a report with a `reason`. Arguments of the
        wrong shape or kind raise `InputError`.
        """
        face = key_points(points, layout)
        if face.ndim != 2:
            raise InputError("points must have shape (count, 2); for more faces, use check_batch")
        pixels, bgr = as_array(image, channel_order), is_bgr(channel_order)
        verdict = np.empty((1, VERDICT_LENGTH))
        self._scorer.check([pixels], bgr, face[None], *_rule(tolerance, threshold), verdict, 1)
        return Report.from_verdict(verdict[0])

    def check_batch(
        self,
        images: Images,
        points: ArrayLike,
        layout: str | Layout | None = None,
        *,
        tolerance: float = DEFAULT_TOLERANCE,
        threshold: float | None = None,
        threads: int = 2,
        channel_order: str = "rgb",
    ) -> BatchReport:
        """`check` for n images, with (n, count, 2) points.

        A face that cannot be scored, as when its image is unreadable or its points are None, gets a
        `reason` and does not stop the others. Results do not depend on `threads`.
        """
        faces = batch_key_points(images, points, layout)
        bgr = is_bgr(channel_order)
        tolerance, threshold = _rule(tolerance, threshold)
        self._scorer.threshold(tolerance, threshold)  # a bad rule is the call's fault, not a face's
        verdicts = np.empty((len(faces), VERDICT_LENGTH))
        problems: dict[int, str] = {}

        def work(arrays: list[NDArray[Any]], rows: slice, threads: int) -> None:
            self._scorer.check(
                arrays, bgr, faces[rows], tolerance, threshold, verdicts[rows], threads
            )

        def on_error(row: int, error: Exception) -> None:
            verdicts[row], problems[row] = UNSCORED, str(error)

        run_batch(images, work, threads, channel_order, on_error)
        report = BatchReport.from_verdicts(verdicts)
        for row, problem in problems.items():
            report.reason[row] = problem
        return report

    def calibrate(
        self,
        images: Images,
        points: ArrayLike,
        truth: ArrayLike,
        layout: str | Layout | None = None,
        *,
        truth_layout: str | Layout | None = None,
        threads: int = 2,
        channel_order: str = "rgb",
    ) -> Checker:
        """Return a checker whose probabilities and thresholds fit one detector.

        Pass that detector's `points` and the true points for a few hundred faces. `truth` is in
        `truth_layout`; by default in `layout` if it has as many points. Errors and confidences stay
        as they are.
        """
        from landsure.model import Calibration

        given = batch_key_points(images, points, layout)
        try:
            true = batch_key_points(images, truth, truth_layout or layout)
        except InputError:  # with another number of points, that number may name the layout
            true = batch_key_points(images, truth, truth_layout)
        errors = face_error(given, true)
        reports = self.check_batch(images, given, threads=threads, channel_order=channel_order)
        calibration = Calibration.fit(reports.estimated_error, errors)
        return type(self)(dataclasses.replace(self._model, calibration=calibration))


def _rule(tolerance: float, threshold: float | None) -> tuple[float, float | None]:
    try:
        return float(tolerance), None if threshold is None else float(threshold)
    except (TypeError, ValueError):
        raise InputError("tolerance and threshold must be numbers") from None


def batch_key_points(
    images: Images, points: ArrayLike, layout: str | Layout | None
) -> NDArray[np.float64]:
    """The (n, 7, 2) key points of a batch of n images."""
    count = batch_length(images)
    rows: Any = list(points) if isinstance(points, Iterator) else points
    try:
        faces = key_points(rows, layout)
    except InputError:
        if length_hint(rows, -1) != count:
            raise
        faces = _face_by_face(rows, layout)
    if faces.shape != (count, 7, 2):
        given = "".join(f"{length}, " for length in faces.shape[:-2])
        raise InputError(
            f"{count} images need points of shape ({count}, count, 2), not ({given}count, 2)"
        )
    return faces


def _face_by_face(rows: Any, layout: str | Layout | None) -> NDArray[np.float64]:
    """Key points of faces that differ in their counts. None or nothing gives a row of NaN."""
    faces = np.full((len(rows), 7, 2), np.nan)
    for row, points in enumerate(rows):
        if points is None or length_hint(points, 1) == 0:
            continue
        try:
            face = key_points(points, layout)
            if face.ndim != 2:
                raise InputError("points must have shape (count, 2); repeat an image for each face")
        except InputError as error:
            raise InputError(f"face {row}: {error}") from None
        faces[row] = face
    return faces


def check(
    image: ImageLike,
    points: ArrayLike,
    layout: str | Layout | None = None,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    threshold: float | None = None,
    channel_order: str = "rgb",
) -> Report:
    """`Checker.check` with the bundled model."""
    return Checker.default().check(
        image, points, layout, tolerance=tolerance, threshold=threshold, channel_order=channel_order
    )
