"""Compare detectors on one corpus, by turning whatever each one reports into eyes."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from landsure.errors import InputError
from landsure.eyes.asef import ASEF
from landsure.eyes.corpus import Corpus
from landsure.eyes.detections import Detections
from landsure.eyes.estimator import EyeEstimator
from landsure.eyes.located import LocatedEyes
from landsure.eyes.protocol import ALPHA, MAX_ALPHA, Evaluation, Rates, check_alpha, stack_images
from landsure.eyes.shapes import Floats, Indices

METHODS = ("coefficients", "asef", "locator")
ALPHAS = np.arange(101) / 200
"""Where the localisation curve is sampled."""

MIN_FIT_FACES = 5
_ANY_DETECTOR = EyeEstimator.from_coefficients(0.37, 0.42)


@dataclass(frozen=True, eq=False)
class Result:
    """How one detector did at one setting.

    Attributes:
        name: The detector.
        setting: The value of its tuning parameter, or "".
        eyes_from: "detector", or the method that turned its boxes into eyes.
        estimator: Its coefficients, unless it gives eyes.
        coefficients_from: "given", "preset" or "fitted"; "" if it gives eyes.
        evaluation: Its eyes beside the true ones, on the scored images.
        rates: The error rates over its score.
    """

    name: str
    setting: str
    eyes_from: str
    estimator: EyeEstimator | None
    coefficients_from: str
    evaluation: Evaluation
    rates: Rates

    @property
    def label(self) -> str:
        """The name and the setting."""
        return f"{self.name} {self.setting}".strip()

    def summary(self) -> dict[str, Any]:
        """Return its row of the table. What does not apply or is not known is NaN."""
        errors, rates = self.evaluation.errors(), self.rates
        found = errors[np.isfinite(errors)]
        strict = rates.frr[rates.far <= 0.01]
        return {
            "detector": self.name,
            "setting": self.setting,
            "eyes_from": self.eyes_from,
            "coefficients_from": self.coefficients_from,
            "a": self.estimator.a_ if self.estimator else np.nan,
            "b": self.estimator.b_ if self.estimator else np.nan,
            "faces": self.evaluation.faces,
            "detections": self.evaluation.detections,
            "frr": float(rates.frr[-1]),
            "far": float(rates.far[-1]),
            "false_per_image": float(rates.false_per_image[-1]),
            "frr_at_far_0.01": float(strict[-1]) if len(strict) else np.nan,
            "median_error": float(np.median(found)) if len(found) else np.nan,
            "within_0.1": float(self.evaluation.localisation(0.1)[0]),
        }


def compare(
    corpus: Corpus,
    runs: Sequence[Detections],
    *,
    alpha: float = ALPHA,
    method: str = "coefficients",
    coefficients: Mapping[str, EyeEstimator] | None = None,
) -> tuple[Corpus, list[Result]]:
    """Score each run on the same images. Nothing is fitted on an image that is scored.

    If the corpus has images for fitting, every box detector is fitted on them. Otherwise presets
    are used if all have one. Failing that, a fifth of the images is set aside for all of them.

    Args:
        corpus: The images.
        runs: The detectors' output on them.
        alpha: The tolerance, in eye distances.
        method: How boxes become eyes: by "coefficients", by "asef" trained on the fitting images,
            or by the built-in "locator".
        coefficients: Estimators fitted elsewhere, by detector name. They take precedence.

    Returns:
        The corpus as it was divided, and a result for each run.
    """
    check_alpha(alpha)
    if method not in METHODS:
        raise InputError(f"method must be one of {', '.join(METHODS)}; got {method!r}")
    given = dict(coefficients or {})
    _check_runs(corpus, runs, given)
    boxed = [run for run in runs if not run.gives_eyes]
    unknown = any(method == "asef" or not (run.name in given or run.preset) for run in boxed)
    if unknown and not corpus.fitting.any():
        corpus = corpus.set_aside()

    scored = np.flatnonzero(~corpus.fitting).tolist()
    results = []
    for run in runs:
        found, estimator, source = [run.shapes[image] for image in scored], None, ""
        if not run.gives_eyes:
            if run.name in given:
                estimator, source = given[run.name], "given"
            elif run.preset and not (unknown or corpus.fitting.any()):
                estimator, source = EyeEstimator.preset(run.preset), "preset"
            else:
                estimator, source = EyeEstimator().fit(*_fitting_faces(corpus, run)[1:]), "fitted"
            found = _to_eyes(corpus, run, scored, estimator, method)
        truth = [corpus.eyes[image] for image in scored]
        evaluation = Evaluation(truth, found, [run.scores[image] for image in scored])
        eyes_from = "detector" if run.gives_eyes else method
        rates = evaluation.rates(alpha)
        results.append(
            Result(run.name, run.setting, eyes_from, estimator, source, evaluation, rates)
        )
    return corpus, results


def pair_boxes(
    truth: Sequence[ArrayLike], boxes: Sequence[ArrayLike]
) -> tuple[Indices, Floats, Floats]:
    """Pair a detector's boxes with true faces before its coefficients are known.

    A typical detector's coefficients give a loose first pairing. Coefficients fitted on that give
    the final one, at half the tolerance, which drops false boxes that merely lie near a face.

    Args:
        truth: For each image, its (faces, 2, 2) true eyes.
        boxes: For each image, the (n, 4) boxes.

    Returns:
        For each pair, the image's number, the box and the true eyes.
    """
    every_box, counts = stack_images(boxes, (4,), "boxes")
    every_face, _ = stack_images(truth, (2, 2), "truth")
    estimator = _ANY_DETECTOR
    for alpha in (MAX_ALPHA, MAX_ALPHA / 2):
        found = np.split(estimator.predict(every_box), np.cumsum(counts)[:-1])
        faces, chosen = Evaluation(truth, found).match(alpha)
        if len(faces):
            estimator = EyeEstimator().fit(every_box[chosen], every_face[faces])
    return np.repeat(np.arange(len(boxes)), counts)[chosen], every_box[chosen], every_face[faces]


def _check_runs(corpus: Corpus, runs: Sequence[Detections], given: Mapping[str, object]) -> None:
    seen = set()
    for run in runs:
        if len(run.shapes) != len(corpus.paths):
            raise InputError(f"{run.name} needs an entry for each of {len(corpus.paths)} images")
        if (run.name, run.setting) in seen:
            raise InputError(f"two detectors are named {run.name!r}; rename one")
        seen.add((run.name, run.setting))
    boxed = sorted({run.name for run in runs if not run.gives_eyes})
    for name in given.keys() - boxed:
        raise InputError(f"coefficients were given for {name!r}, but boxes come only from {boxed}")


def _fitting_faces(corpus: Corpus, run: Detections) -> tuple[Indices, Floats, Floats]:
    images = np.flatnonzero(corpus.fitting)
    paired = 0
    if len(images):
        truth, boxes = [corpus.eyes[i] for i in images], [run.shapes[int(i)] for i in images]
        rows, paired_boxes, eyes = pair_boxes(truth, boxes)
        if (paired := len(rows)) >= MIN_FIT_FACES:
            return images[rows], paired_boxes, eyes
    raise InputError(
        f"{run.name} found {paired} faces in the {len(images)} images kept for fitting, and "
        f"{MIN_FIT_FACES} are needed; check that its detections cover them and are in pixels, "
        "fit on more images (--fit), or give its coefficients (--coefficients)"
    )


def _to_eyes(
    corpus: Corpus, run: Detections, images: list[int], estimator: EyeEstimator, method: str
) -> list[Floats]:
    """Return the eyes of the run's boxes in each of these images."""
    boxes = np.concatenate([run.shapes[image] for image in images])
    counts = [len(run.shapes[image]) for image in images]
    if method == "coefficients":
        eyes = estimator.predict(boxes)
    else:
        model: ASEF | LocatedEyes
        if method == "asef":
            fitting, *pairs = _fitting_faces(corpus, run)
            model = ASEF().fit([corpus.paths[image] for image in fitting], *pairs)
        else:
            model = LocatedEyes(estimator)
        eyes = model.predict([corpus.paths[image] for image in np.repeat(images, counts)], boxes)
    return np.split(eyes, np.cumsum(counts)[:-1])
