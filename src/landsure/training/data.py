"""The faces of one training run: checked, split, and given errors."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from landsure.checker import Checker
from landsure.errors import InputError
from landsure.evaluation.samples import FOLDS, Samples, generate_errors
from landsure.model import Apply, Model, Stage

MIN_TRAINING_FACES = 10
MIN_HELD_OUT_SAMPLES = 30
MAX_HELD_OUT_SAMPLES = 3200


@dataclass(frozen=True, eq=False)
class TrainingData:
    """Faces to `train` on and faces that are `held` out. No group is in both.

    With `copies`, they are annotations that get generated errors; with None, a detector's output.
    `errors` is "point" if a key point is learnt from errors of that point alone, or else "face".
    """

    train: Samples
    held: Samples
    copies: int | None
    errors: str
    max_samples: int
    seed: int

    @classmethod
    def prepare(
        cls,
        faces: Samples,
        validation: Samples | None,
        points: Sequence[str],
        *,
        copies: int | None,
        errors: str,
        max_samples: int,
        held_share: float,
        seed: int,
        threads: int,
    ) -> TrainingData:
        """Drop the faces that lack `points`, split the others, and read their images.

        Without `validation`, a share `held_share` of the groups is held out.
        """
        usable = faces.having(points)
        groups, each = _groups(usable), copies or 1
        least_held = max(FOLDS, math.ceil(MIN_HELD_OUT_SAMPLES / each))
        if validation is None:
            _require_faces(groups, len(faces), MIN_TRAINING_FACES + least_held, "training", points)
            count = min(max(least_held, round(held_share * groups)), groups - MIN_TRAINING_FACES)
            held, train = usable.split(count, seed)
        else:
            held, train = validation.having(points), usable
            _require_faces(groups, len(faces), MIN_TRAINING_FACES, "training", points)
            _require_faces(_groups(held), len(validation), least_held, "validation", points)
            if {face.tobytes() for face in held.truth} & {face.tobytes() for face in train.truth}:
                raise InputError("some validation faces are training faces too: keep them apart")
        train = train.at_most(max(MIN_TRAINING_FACES, math.ceil(max_samples / each)), seed)
        held = held.at_most(max(least_held, MAX_HELD_OUT_SAMPLES // each), seed)
        train = _scorable(train, MIN_TRAINING_FACES, "training", threads)
        held = _scorable(held, FOLDS, "held-out", threads)
        return cls(train, held, copies, errors, max_samples, seed)

    def training(self, point: str | None = None) -> Samples:
        """Samples to learn the confidence of `point` from or, for None, that of the face."""
        return self._samples(self.train, point, self.seed).at_most(self.max_samples, self.seed)

    def held_out(self, point: str | None = None) -> Samples:
        """The like from the held-out faces."""
        return self._samples(self.held, point, self.seed + 1)

    def _samples(self, faces: Samples, point: str | None, seed: int) -> Samples:
        if self.copies is None:
            return faces
        moved = point if self.errors == "point" else None
        return generate_errors(faces, moved, copies=self.copies, seed=seed)


def _scorable(faces: Samples, least: int, use: str, threads: int) -> Samples:
    """Read the images, and drop the faces that any checker would refuse. Raises if most are."""
    faces = faces.preload(threads)
    constant = Stage(None, (), [Apply("one", ["points[0]"], "is_present")])
    screen = Checker(Model([constant], {"error": "one"}))
    given, true = (
        screen.check_batch(faces.images, points, threads=threads).reason
        for points in (faces.points, faces.truth)
    )
    reasons = [a or b for a, b in zip(given, true, strict=True)]
    kept = faces.take(np.array([reason is None for reason in reasons]))
    if len(kept) < len(faces) and (2 * len(kept) < len(faces) or _groups(kept) < least):
        cause = Counter(filter(None, reasons)).most_common(1)[0][0]
        raise InputError(f"only {len(kept)} of {len(faces)} {use} faces can be scored: {cause}")
    return kept


def _groups(faces: Samples) -> int:
    return len(np.unique(faces.groups))


def _require_faces(count: int, given: int, least: int, use: str, points: Sequence[str]) -> None:
    if count < least:
        cause = f" with all of {', '.join(points)}, among {given} given" if count < given else ""
        raise InputError(
            f"too few faces: {use} needs at least {least} from different images, and several "
            f"hundred to do well; there are {count}{cause}"
        )
