"""The paper's searches: descriptor parameters, their combinations, and subsets of landmarks."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from landsure import metrics
from landsure.errors import InputError
from landsure.evaluation.samples import FOLDS, Samples, assign_folds
from landsure.evaluation.scores import operating_point, r_squared
from landsure.files import PathLike
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.images import whole_number
from landsure.progress import track
from landsure.threads import in_threads
from landsure.training.descriptors import PAPER_DESCRIPTORS, Block, extract, kind_of, parse
from landsure.training.journal import Journal, Trial, fingerprint
from landsure.training.svr import (
    Gram,
    SvrParameters,
    Vector,
    cross_predict,
    cross_validate,
    fold_gram,
    search_svr,
    total,
)

T = TypeVar("T")
Candidate = tuple[tuple[str, ...], str]
"""Key points, and the name of their descriptors."""


def subsets_of(items: Iterable[T]) -> list[tuple[T, ...]]:
    """Every subset but the empty one, smallest first."""
    pool = list(items)
    return [s for size in range(len(pool)) for s in itertools.combinations(pool, size + 1)]


def best_of_each_kind(trials: Iterable[Trial]) -> dict[str, Trial]:
    """The first trial of each of hog, lbp and sift: a row of Tables 1 and 2."""
    best: dict[str, Trial] = {}
    for trial in trials:
        best.setdefault(kind_of(trial.descriptors), trial)
    return best


def require_both_classes(errors: Vector, tolerance: float, what: str) -> None:
    """Raise unless some errors are failures and some are not."""
    failures = np.count_nonzero(errors > tolerance)
    if failures in (0, len(errors)):
        raise InputError(
            f"{what} has one class only: {'all' if failures else 'none'} of its {len(errors)} "
            f"samples fail at a tolerance of {tolerance:g}; use more varied faces, or another "
            "tolerance"
        )


@dataclass(frozen=True, eq=False)
class _Grams:
    """Some descriptors' Gram matrices: against the validation set, then within each fold if any."""

    matrices: list[Gram]

    def __add__(self, other: _Grams) -> _Grams:
        return _Grams([a + b for a, b in zip(self.matrices, other.matrices, strict=True)])


class Search:
    """Runs searches, and returns their trials from best to worst.

    Candidates are fitted to `train`, and ranked by TC95 on `validation`, then by R². Each uses the
    SVR parameters `svr` or, for None, the winner of its own 5-fold search as in the paper, which
    takes 91 fits for one. With a `checkpoint` file, a repeated call skips finished trials.
    """

    def __init__(
        self,
        svr: SvrParameters | None = SvrParameters(),  # noqa: B008 (it is immutable)
        *,
        tolerance: float = DEFAULT_TOLERANCE,
        checkpoint: PathLike | None = None,
        seed: int = 0,
        threads: int = 2,
        progress: bool = False,
    ) -> None:
        self._svr = svr
        self._tolerance = tolerance
        self._seed = seed
        self._threads = whole_number(threads, "threads", 1, 1024)
        self._progress = progress
        self._journal = Journal(checkpoint)

    def descriptors(
        self,
        train: Samples,
        validation: Samples,
        point: str,
        candidates: Sequence[str] = PAPER_DESCRIPTORS,
    ) -> list[Trial]:
        """Tables 1 and 2: try each of the named descriptors for one key point's confidence."""
        for name in candidates:
            parse(name, point)
        sets = self._prepare(train, validation, [point], point)

        def attempt(candidate: Candidate) -> Trial:
            return self._attempt(candidate, self._grams(*sets, point, candidate[1]), *sets, point)

        listed = [((point,), name) for name in candidates]
        return self._run(f"{point} descriptors", sets, listed, lambda: attempt)

    def combinations(
        self, train: Samples, validation: Samples, point: str, descriptors: Iterable[str]
    ) -> list[Trial]:
        """Table 3: try every combination of the named descriptors for one key point."""
        joined = {"+".join(names): names for names in subsets_of(sorted(set(descriptors)))}
        sets = self._prepare(train, validation, [point], point)

        def set_up() -> Callable[[Candidate], Trial]:
            grams = {n: self._grams(*sets, point, n) for n, s in joined.items() if len(s) == 1}
            return lambda c: self._attempt(c, total(grams[n] for n in joined[c[1]]), *sets, point)

        return self._run(f"{point} combinations", sets, [((point,), n) for n in joined], set_up)

    def joint_subsets(
        self, train: Samples, validation: Samples, descriptors: Mapping[str, str]
    ) -> list[Trial]:
        """Figure 8: try a joint SVR on every subset of the key points that `descriptors` has."""
        sets = self._prepare(train, validation, descriptors, None)

        def set_up() -> Callable[[Candidate], Trial]:
            points = track(descriptors, "Gram matrices", self._progress)
            grams = {point: self._grams(*sets, point, descriptors[point]) for point in points}
            return lambda c: self._attempt(c, total(grams[point] for point in c[0]), *sets, None)

        listed = [(s, ",".join(descriptors[p] for p in s)) for s in subsets_of(descriptors)]
        return self._run("joint subsets", sets, listed, set_up)

    def cascade_subsets(self, held: Samples, confidences: Mapping[str, Block]) -> list[Trial]:
        """Figure 8: try a second stage on every subset of the first stage's (n,) `confidences`.

        Those are predictions for `held`, which the first stage has not seen. The second stage is
        scored by cross-validation on it.
        """
        require_both_classes(held.error(), self._tolerance, "the validation set")
        targets, folds = held.confidence(), self._folds(held)

        def attempt(candidate: Candidate) -> Trial:
            block = np.column_stack([confidences[point] for point in candidate[0]])
            svr = self._svr or next(
                iter(search_svr([block], targets, held.groups, seed=self._seed, threads=1))
            )
            predicted = cross_predict(block, targets, folds, svr)
            return self._score(candidate, svr, predicted, held, None)

        inputs = (held, {point: values.tolist() for point, values in confidences.items()})
        listed = [(subset, "confidence") for subset in subsets_of(confidences)]
        return self._run("cascade subsets", inputs, listed, lambda: attempt)

    def svr_parameters(
        self, candidate: Candidate, blocks: Sequence[Block], targets: Vector, samples: Samples
    ) -> list[Trial]:
        """`search_svr` on the features of `samples`, with the checkpoint. Only R² is measured."""

        def run() -> list[Trial]:
            scores = search_svr(
                blocks, targets, samples.groups, seed=self._seed, threads=self._threads
            )
            return [Trial(*candidate, svr, r2) for svr, r2 in scores.items()]

        sums = [block.sum(axis=1).tolist() for block in blocks]
        digest = fingerprint(candidate, samples, sums, targets.tolist(), self._seed)
        return self._journal.recall(f"svr {digest}", run)

    def _prepare(
        self, train: Samples, validation: Samples, points: Iterable[str], target: str | None
    ) -> tuple[Samples, Samples]:
        train, validation = train.having(points), validation.having(points)
        require_both_classes(train.error(target), self._tolerance, "the training set")
        require_both_classes(validation.error(target), self._tolerance, "the validation set")
        for samples in (train, validation):
            self._folds(samples)
        return train.preload(self._threads), validation.preload(self._threads)

    def _folds(self, samples: Samples) -> np.typing.NDArray[np.intp]:
        folds = assign_folds(samples.groups, self._seed)
        if folds.max() < FOLDS - 1:
            raise InputError(f"a search needs at least {FOLDS} faces to train and to validate on")
        return folds

    def _grams(self, train: Samples, validation: Samples, point: str, names: str) -> _Grams:
        steps = parse(names, point)
        blocks = extract(steps, train, 1)
        matrices = [total(map(Gram.of, blocks, extract(steps, validation, 1)))]
        if self._svr is None:
            folds = self._folds(train)
            matrices += [fold_gram(blocks, folds == fold) for fold in range(FOLDS)]
        return _Grams(matrices)

    def _attempt(
        self,
        candidate: Candidate,
        grams: _Grams,
        train: Samples,
        validation: Samples,
        target: str | None,
    ) -> Trial:
        whole, *in_folds = grams.matrices
        targets = train.confidence(target)
        svr = self._svr or next(iter(cross_validate(in_folds, targets, self._folds(train))))
        return self._score(candidate, svr, whole.predict(targets, svr), validation, target)

    def _score(
        self,
        candidate: Candidate,
        svr: SvrParameters,
        predicted: Vector,
        samples: Samples,
        target: str | None,
    ) -> Trial:
        failed = samples.error(target) > self._tolerance
        r2 = r_squared(samples.confidence(target), predicted.clip(0, 1))
        tc95 = operating_point(-predicted, failed, self._folds(samples)).tc95
        return Trial(*candidate, svr, r2, tc95, metrics.auc(-predicted, failed))

    def _run(
        self,
        title: str,
        inputs: Sequence[object],
        candidates: Sequence[Candidate],
        set_up: Callable[[], Callable[[Candidate], Trial]],
    ) -> list[Trial]:
        """Try the candidates that the journal lacks. `set_up` is skipped if there are none."""
        digest = fingerprint(*inputs, self._svr, self._tolerance, self._seed)
        keys = {c: f"{title} {digest} {','.join(c[0])} {c[1]}" for c in candidates}
        attempt = set_up() if any(key not in self._journal for key in keys.values()) else None

        def recall(candidate: Candidate) -> Trial:
            return self._journal.recall(
                keys[candidate], lambda: [attempt(candidate)] if attempt else []
            )[0]

        trials = track(in_threads(recall, keys, self._threads), title, self._progress, len(keys))
        return sorted(trials, key=lambda t: [math.inf if s != s else -s for s in (t.tc95, t.r2)])
