"""The paper's three confidence models, as scikit-learn estimators."""

from __future__ import annotations

import numbers
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from landsure.errors import InputError
from landsure.evaluation.samples import (
    COPIES,
    Faces,
    Samples,
    generate_errors,
    point_indices,
)
from landsure.evaluation.scores import r_squared
from landsure.files import PathLike
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.images import whole_number
from landsure.layouts import KEY_POINTS, LAYOUTS
from landsure.training.data import TrainingData
from landsure.training.descriptors import parse
from landsure.training.fitting import SEARCHES, Fitting
from landsure.training.searches import Search, require_both_classes
from landsure.training.svr import SvrParameters

Self = TypeVar("Self", bound="SvrTrainer")

DEFAULT_DESCRIPTORS = "sift:16:2+sift:32:2"
"""On HELEN's validation faces it is as good as the winners of the search, and needs no PCA."""
MAX_SAMPLES = 40_000


class SvrTrainer(BaseEstimator):  # type: ignore[misc]
    """What `IndividualSVR`, `JointSVR` and `CascadedSVR` share.

    Parameters:
        points: The key points to describe. Faces that lack one are left out.
        descriptors: Names such as "hog:64:8+sift", for all points or in a mapping for each.
        kernel, C, epsilon: As for scikit-learn's `SVR`.
        search: True for every search that the method has, or some of "descriptors",
            "combinations", "subsets" and "svr". Their winners replace the parameters above.
        exhaustive: Whether each candidate of those searches gets its own "svr" search, as in the
            paper. That is 91 fits, in place of one with `kernel`, `C` and `epsilon`.
        checkpoint: A file from which an interrupted search resumes.
        errors: What a key point's own SVR learns from: errors of that "point" alone (section 3.2),
            or of the whole "face" (3.3). The default is "face" for the cascade, else "point".
        copies: The number of generated errors for each face.
        max_samples: Each SVR learns from at most this many samples, of randomly chosen faces.
            Memory grows with its square.
        search_samples: The same for the candidates of a search.
        validation_fraction: The share of faces that is held out for searches, the cascade's second
            stage and the calibration, unless `fit` gets `X_val`.
        tolerance: The error above which searches count a sample as a failure.
        random_state: The seed of the errors, the split and the folds.
        threads: For descriptors and searches. BLAS keeps its own setting.
        progress: Whether to show bars on stderr.

    Attributes:
        checker_: The model, ready to `check` and to `save`.
        descriptors_: The descriptors of each key point in use.
        svr_parameters_: The `SvrParameters` of each key point's SVR, and of the "face".
        trials_: For each search that ran, its trials from best to worst.
    """

    method: ClassVar[str]
    _default_points: ClassVar[Sequence[str]] = tuple(LAYOUTS["five_point"].groups)
    _default_errors: ClassVar[str] = "point"

    def __init__(
        self,
        points: Sequence[str] | None = None,
        descriptors: str | Mapping[str, str] = DEFAULT_DESCRIPTORS,
        *,
        kernel: str = SvrParameters.kernel,
        C: float = SvrParameters.C,
        epsilon: float = SvrParameters.epsilon,
        search: bool | Sequence[str] = False,
        exhaustive: bool = False,
        checkpoint: PathLike | None = None,
        errors: str | None = None,
        copies: int = COPIES,
        max_samples: int = 10_000,
        search_samples: int = 2300,
        validation_fraction: float = 0.15,
        tolerance: float = DEFAULT_TOLERANCE,
        random_state: int | np.random.RandomState | None = 0,
        threads: int = 2,
        progress: bool = False,
    ) -> None:
        self.points = points
        self.descriptors = descriptors
        self.kernel = kernel
        self.C = C
        self.epsilon = epsilon
        self.search = search
        self.exhaustive = exhaustive
        self.checkpoint = checkpoint
        self.errors = errors
        self.copies = copies
        self.max_samples = max_samples
        self.search_samples = search_samples
        self.validation_fraction = validation_fraction
        self.tolerance = tolerance
        self.random_state = random_state
        self.threads = threads
        self.progress = progress

    def fit(
        self: Self,
        X: Faces,
        y: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        *,
        X_val: Faces | None = None,
        y_val: ArrayLike | None = None,
    ) -> Self:
        """Learn from faces: a data set, or (image, points) pairs.

        Without `y` their points are true, and errors are generated. With `y`, the (n, count, 2)
        true points, they are a detector's output. Faces with one label in `groups`, by default
        those of one image, are never split. `X_val` and `y_val` are faces to hold out.
        """
        descriptors, stages, seed = self._descriptors(), self._stages(), self._seed()
        svr = SvrParameters(self.kernel, self.C, self.epsilon)
        self._check_settings()
        if (y_val is not None) != (y is not None and X_val is not None):
            raise InputError("y_val is needed exactly when both y and X_val are given")
        data = TrainingData.prepare(
            Samples.of(X, y, groups),
            None if X_val is None else Samples.of(X_val, y_val),
            list(descriptors),
            copies=self.copies if y is None else None,
            errors=self.errors or self._default_errors,
            max_samples=self.max_samples,
            held_share=self.validation_fraction,
            seed=seed,
            threads=self.threads,
        )
        self._check_classes(data, list(descriptors), stages)
        search = Search(
            None if self.exhaustive else svr,
            tolerance=self.tolerance,
            checkpoint=self.checkpoint if stages else None,
            seed=seed,
            threads=self.threads,
            progress=self.progress,
        )
        fitting = Fitting(
            data, descriptors, svr, search, stages, self.search_samples, self.threads, self.progress
        )
        self.checker_ = fitting.run(self.method)
        self.descriptors_ = fitting.descriptors
        self.svr_parameters_ = fitting.parameters
        self.trials_ = fitting.trials
        return self

    def predict(self, X: Faces) -> np.typing.NDArray[np.float64]:
        """Each face's confidence, which is 0 if it cannot be scored. `checker_` tells more."""
        check_is_fitted(self)
        faces = Samples.of(X).preload(self.threads)
        return self.checker_.check_batch(
            faces.images, faces.points, threads=self.threads
        ).confidence

    def score(self, X: Faces, y: ArrayLike | None = None) -> float:
        """R² of the faces' confidence. `X` and `y` are as for `fit`."""
        check_is_fitted(self)
        samples = Samples.of(X, y).having(self.descriptors_)
        if y is None:
            samples = generate_errors(samples, copies=self.copies, seed=self._seed() + 2)
        return r_squared(samples.confidence(), self.predict(samples))

    def _descriptors(self) -> dict[str, str]:
        """The descriptors of each key point, checked, in the order of `KEY_POINTS`."""
        named = self.descriptors if isinstance(self.descriptors, Mapping) else None
        points = (named or self._default_points) if self.points is None else self.points
        chosen = {
            point: str(self.descriptors if named is None else named.get(point, DEFAULT_DESCRIPTORS))
            for point in (KEY_POINTS[k] for k in sorted(set(point_indices(points))))
        }
        if not chosen:
            raise InputError("points is empty: name at least one key point")
        for point, names in chosen.items():
            parse(names, point)
        return chosen

    def _stages(self) -> list[str]:
        known = [s for s in SEARCHES if s != "subsets" or self.method != "individual"]
        if isinstance(self.search, bool):
            return known if self.search else []
        stages = [self.search] if isinstance(self.search, str) else list(self.search)
        if unknown := [stage for stage in stages if stage not in known]:
            raise InputError(
                f"the {self.method} method has no search {unknown[0]!r}: use {', '.join(known)}"
            )
        return stages

    def _seed(self) -> int:
        if self.random_state is None or isinstance(self.random_state, np.random.RandomState):
            return int(check_random_state(self.random_state).randint(2**31))
        return whole_number(self.random_state, "the seed", 0, 2**32 - 1)

    def _check_settings(self) -> None:
        if self.errors not in (None, "point", "face"):
            raise InputError(f"errors must be 'point' or 'face', not {self.errors!r}")
        whole_number(self.copies, "copies", 1, 1000)
        whole_number(self.threads, "threads", 1, 1024)
        for name in ("max_samples", "search_samples"):
            whole_number(getattr(self, name), name, 10 * self.copies, MAX_SAMPLES)
        for name in ("validation_fraction", "tolerance"):
            value = getattr(self, name)
            if not (isinstance(value, numbers.Real) and 0 < float(value) < 1):
                raise InputError(f"{name} must be between 0 and 1, not {value!r}")

    def _check_classes(self, data: TrainingData, points: list[str], stages: list[str]) -> None:
        per_point = self.method != "joint" or {"descriptors", "combinations"} & set(stages)
        for target in [None, *(points if per_point else [])]:
            of = f" of {target}" if target else ""
            errors = data.training(target).error(target)
            require_both_classes(errors, self.tolerance, f"the training set{of}")
            if set(stages) - {"svr"}:
                errors = data.held_out(target).error(target)
                require_both_classes(errors, self.tolerance, f"the validation set{of}")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        return tags


class IndividualSVR(SvrTrainer):
    """Section 3.2: an SVR for each key point, by default all seven. See `SvrTrainer`.

    The face's error is the mean of its points'. Only the eyes are needed to score a face.
    """

    method = "individual"
    _default_points = KEY_POINTS


class JointSVR(SvrTrainer):
    """Section 3.3: one SVR on the joined descriptors of several key points. See `SvrTrainer`.

    The default is the five that most detectors give. A face needs them all to be scored.
    """

    method = "joint"


class CascadedSVR(SvrTrainer):
    """Section 3.3: a second SVR on the key points' own confidences. See `SvrTrainer`.

    It learns from the first stage's predictions on held-out faces. The default points are the
    five that most detectors give. A face needs them all to be scored.
    """

    method = "cascade"
    _default_errors = "face"
