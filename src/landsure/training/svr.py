"""scikit-learn's SVR on Gram matrices, and the paper's search over its parameters.

libsvm spends nearly all its time on dot products, one pair at a time. Here BLAS computes them once,
and every kernel, C and epsilon reuses them. The Gram matrix of joined descriptors is the sum of
theirs, so combinations of descriptors and of landmarks reuse them too.
"""

from __future__ import annotations

import functools
import itertools
import math
import numbers
import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.svm import SVR

from landsure.errors import InputError
from landsure.evaluation.samples import FOLDS, assign_folds
from landsure.evaluation.scores import r_squared
from landsure.threads import in_threads
from landsure.training.descriptors import Block
from landsure.training.projection import Projection

T = TypeVar("T")
Vector: TypeAlias = NDArray[np.float64]
KERNELS = ("rbf", "linear")


@dataclass(frozen=True)
class SvrParameters:
    """The arguments of scikit-learn's `SVR` that the paper tunes. Its `gamma` is "scale"."""

    kernel: str = "rbf"
    C: float = 0.7
    epsilon: float = 0.01

    def __post_init__(self) -> None:
        if self.kernel not in KERNELS:
            raise InputError(f"kernel must be 'rbf' or 'linear', not {self.kernel!r}")
        if not (isinstance(self.C, numbers.Real) and 0 < self.C < math.inf):
            raise InputError(f"C must be a positive number, not {self.C!r}")
        if not (isinstance(self.epsilon, numbers.Real) and 0 <= self.epsilon < 0.5):
            raise InputError(f"epsilon must be at least 0 and below 0.5, not {self.epsilon!r}")


PAPER_PARAMETERS = tuple(
    SvrParameters(kernel, C, epsilon)
    for C, epsilon, kernel in itertools.product((0.3, 0.5, 0.7), (0.01, 0.05, 0.1), KERNELS)
)
"""The paper's 18 candidates, in the order in which `GridSearchCV` breaks ties."""


@dataclass(frozen=True, eq=False)
class Gram:
    """Dot products among n training samples, and of m held-out ones with those and themselves."""

    train: Block
    held: Block
    held_squares: Block

    @classmethod
    def of_inputs(cls, train: Block, held: Block) -> Gram:
        """From inputs that are projected already."""
        return cls(train @ train.T, held @ train.T, np.einsum("ij,ij->i", held, held))

    @classmethod
    def of(cls, train: Block, held: Block) -> Gram:
        """From a descriptor's values. The projection learns from `train` alone."""
        project = Projection.fit(train)
        return cls.of_inputs(project(train), project(held))

    def __add__(self, other: Gram) -> Gram:
        squares = self.held_squares + other.held_squares
        return Gram(self.train + other.train, self.held + other.held, squares)

    @property
    def gamma(self) -> float:
        """scikit-learn's "scale" for centred inputs: one over their total variance."""
        total = float(self.train.trace(dtype=np.float64))
        return len(self.train) / total if total > 0 else 1.0

    def kernel(self, name: str) -> tuple[Vector, Vector]:
        """The (n, n) and (m, n) values of a kernel."""
        pairs = self.train.astype(np.float64), self.held.astype(np.float64)
        if name == "rbf":
            halves = self.train.diagonal() / 2
            for values, own in zip(pairs, (halves, self.held_squares / 2), strict=True):
                values -= own[:, None]
                values -= halves
                values *= 2 * self.gamma
                np.exp(values, out=values)
        return pairs

    def predict(self, targets: Vector, parameters: SvrParameters) -> Vector:
        """Fit to the training samples' `targets`, and predict the held-out samples'."""
        return _fit_predict(*self.kernel(parameters.kernel), targets, parameters)


def solve(kernel: Vector, targets: Vector, parameters: SvrParameters) -> SVR:
    """Fit an SVR to the (n, n) values of its kernel."""
    return SVR(kernel="precomputed", C=parameters.C, epsilon=parameters.epsilon).fit(
        kernel, targets
    )


def _fit_predict(train: Vector, held: Vector, targets: Vector, parameters: SvrParameters) -> Vector:
    svr = solve(train, targets, parameters)
    weights = np.zeros(len(targets))
    weights[svr.support_] = svr.dual_coef_[0]
    return np.asarray(np.einsum("ij,j->i", held, weights) + svr.intercept_[0])


def total(parts: Iterable[T]) -> T:
    """The sum of Gram matrices: that of the joined descriptors."""
    return functools.reduce(operator.add, parts)


def fold_gram(blocks: Sequence[Block], held: NDArray[np.bool_]) -> Gram:
    """The Gram matrix of one fold, with each PCA fitted inside it."""
    return total(Gram.of(block[~held], block[held]) for block in blocks)


def cross_predict(
    block: Block, targets: Vector, folds: NDArray[np.intp], parameters: SvrParameters
) -> Vector:
    """Each sample's prediction by an SVR that was fitted to the other folds."""
    predictions = np.empty(len(targets))
    for fold in np.unique(folds):
        held = folds == fold
        predictions[held] = fold_gram([block], held).predict(targets[~held], parameters)
    return predictions


def cross_validate(
    grams: Iterable[Gram],
    targets: Vector,
    folds: NDArray[np.intp],
    candidates: Sequence[SvrParameters] = PAPER_PARAMETERS,
    threads: int = 1,
) -> dict[SvrParameters, float]:
    """Each candidate's mean R² over the folds, best first, from the folds' Gram matrices."""
    candidates = list(dict.fromkeys(candidates))
    scores = np.mean(
        [
            _score_fold(gram, targets[folds != fold], targets[folds == fold], candidates, threads)
            for fold, gram in enumerate(grams)
        ],
        axis=0,
    )
    return {candidates[i]: float(scores[i]) for i in np.argsort(-scores, kind="stable")}


def _score_fold(
    gram: Gram, targets: Vector, held: Vector, candidates: Sequence[SvrParameters], threads: int
) -> list[float]:
    kernels = {name: gram.kernel(name) for name in {c.kernel for c in candidates}}

    def assess(candidate: SvrParameters) -> float:
        return r_squared(held, _fit_predict(*kernels[candidate.kernel], targets, candidate))

    return list(in_threads(assess, candidates, threads))


def search_svr(
    blocks: Sequence[ArrayLike],
    targets: ArrayLike,
    groups: ArrayLike,
    *,
    candidates: Sequence[SvrParameters] = PAPER_PARAMETERS,
    seed: int = 0,
    threads: int = 2,
) -> dict[SvrParameters, float]:
    """The paper's 5-fold search: each candidate's mean R², best first.

    `blocks` has an (n, d) array for each descriptor. Its `Projection`, with the PCA, is fitted
    inside each fold. The folds are `assign_folds(groups, seed)`.
    """
    arrays = [np.asarray(block, np.float32) for block in blocks]
    y, folds = np.asarray(targets, np.float64), assign_folds(groups, seed)
    if not arrays or any(a.ndim != 2 or not a.shape[:1] == y.shape == folds.shape for a in arrays):
        raise InputError("blocks must be a list of (n, d) arrays, with n targets and n groups")
    if not (np.isfinite(y).all() and all(np.isfinite(array).all() for array in arrays)):
        raise InputError("a feature or a target is NaN or infinite: leave those samples out")
    if len(np.unique(folds)) < FOLDS:
        raise InputError(f"{FOLDS} folds need at least {FOLDS} faces")
    if any(np.ptp(y[folds == fold]) == 0 for fold in range(FOLDS)):
        raise InputError("all targets of a fold are equal, so R² is undefined: use more faces")
    grams = (fold_gram(arrays, folds == fold) for fold in range(FOLDS))
    return cross_validate(grams, y, folds, candidates, threads)
