"""Faces whose points are wrong by a known amount, and the paper's ways of making them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.datasets import Face
from landsure.errors import InputError
from landsure.geometry import confidence_of, face_error, face_size, point_errors
from landsure.images import ImageLike, run_batch, to_grey, whole_number
from landsure.layouts import KEY_POINTS, as_points, key_points

Faces: TypeAlias = Iterable[Face | tuple[ImageLike, ArrayLike]]
"""A data set from `datasets.load`, or pairs of an image and points whose count names a layout."""

COPIES = 5
FOLDS = 5
ONE_POINT_SIGMA, EACH_POINT_SIGMA, WHOLE_FACE_SIGMA = 0.10, 0.07, 0.10
PRELOAD_BYTES = 2**30


def point_indices(names: Iterable[str]) -> list[int]:
    """The position of each name in `KEY_POINTS`."""
    listed = [names] if isinstance(names, str) else list(names)
    for name in listed:
        if name not in KEY_POINTS:
            raise InputError(f"{name!r} is no key point: use {', '.join(KEY_POINTS)}")
    return [KEY_POINTS.index(name) for name in listed]


def random_stream(seed: int, *purpose: int) -> np.random.Generator:
    """Random numbers that are independent for each purpose."""
    return np.random.default_rng([whole_number(seed, "the seed", 0, 2**63 - 1), *purpose])


def shuffled_groups(groups: ArrayLike, seed: int) -> NDArray[np.intp]:
    """Number the groups from 0 in a random order, and give each row its group's number."""
    names, group_of_row = np.unique(groups, return_inverse=True)
    return random_stream(seed, 0).permutation(len(names))[group_of_row]


def assign_folds(groups: ArrayLike, seed: int = 0) -> NDArray[np.intp]:
    """Each row's fold, from 0 to 4. Rows of one group share a fold."""
    return shuffled_groups(groups, seed) % FOLDS


@dataclass(frozen=True, eq=False)
class Samples:
    """n images, each with (7, 2) `points` to judge and their `truth`.

    Rows with one label in `groups`, such as the copies of a face, stay together in every split.
    It is also a sequence of (image, points) pairs, and so an `X` for scikit-learn.
    """

    images: Sequence[ImageLike]
    points: NDArray[np.float64]
    truth: NDArray[np.float64]
    groups: NDArray[Any]

    @classmethod
    def of(
        cls, faces: Faces, truth: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Samples:
        """Gather faces. Without (n, count, 2) `truth`, their own points are taken as true.

        By default, the faces of one image are a group.
        """
        if isinstance(faces, Samples):
            images, points = faces.images, faces.points
            groups = faces.groups if groups is None else groups
        else:
            images, points = _unpack(faces)
        true_points = points if truth is None else key_points(truth)
        labels = _groups_by_image(images) if groups is None else np.asarray(groups)
        if true_points.shape != points.shape or labels.shape != (len(points),):
            raise InputError(f"{len(points)} faces need as many sets of true points and groups")
        return cls(images, points, true_points, labels)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, row: int) -> tuple[ImageLike, NDArray[np.float64]]:
        return self.images[row], self.points[row]

    def __iter__(self) -> Iterator[tuple[ImageLike, NDArray[np.float64]]]:
        return zip(self.images, self.points, strict=True)

    def error(self, point: str | None = None) -> NDArray[np.float64]:
        """(n,) true errors in face sizes: one key point's or, for None, the face's mean."""
        if point is None:
            return face_error(self.points, self.truth)
        return point_errors(self.points, self.truth)[:, point_indices([point])[0]]

    def confidence(self, point: str | None = None) -> NDArray[np.float64]:
        """The confidences of `error(point)`, which an SVR learns to predict."""
        return confidence_of(self.error(point))

    def take(self, rows: NDArray[Any] | slice) -> Samples:
        """The rows that a mask, a slice or an array of indices picks."""
        picked = np.arange(len(self))[rows]
        images = [self.images[row] for row in picked]
        return Samples(images, self.points[picked], self.truth[picked], self.groups[picked])

    def split(self, count: int, seed: int = 0) -> tuple[Samples, Samples]:
        """`count` random groups, and the others."""
        chosen = shuffled_groups(self.groups, seed) < count
        return self.take(chosen), self.take(~chosen)

    def at_most(self, count: int, seed: int = 0) -> Samples:
        """`count` rows from as few random groups as hold them, in their present order."""
        order = np.argsort(shuffled_groups(self.groups, seed), kind="stable")
        return self.take(np.sort(order[:count]))

    def only(self, points: Iterable[str]) -> Samples:
        """The same faces with just these key points and the eyes to judge."""
        kept = np.isin(np.arange(len(KEY_POINTS)), [0, 1, *point_indices(points)])
        return replace(self, points=np.where(kept[:, None], self.points, np.nan))

    def having(self, points: Iterable[str]) -> Samples:
        """The faces that have these key points and two distinct eyes, given and true.

        Points without a truth become missing, since they cannot be judged. Raises if none is left.
        """
        if not len(self):
            raise InputError("there are no faces")
        present = np.asarray((np.isfinite(self.points) & np.isfinite(self.truth)).all(axis=2))
        needed = sorted({0, 1, *point_indices(points)})
        given = np.where(present[..., None], self.points, np.nan)
        truth = np.where(np.isfinite(self.truth), self.truth, np.nan)
        usable = present[:, needed].all(axis=1) & (truth[:, 0] != truth[:, 1]).any(axis=1)
        if not usable.any():
            raise InputError(_why_unusable(present, needed))
        return replace(self, points=given, truth=truth).take(usable)

    def preload(self, threads: int = 2) -> Samples:
        """Read every image once, so that a bad one raises now, and keep the first 1 GB in grey."""
        first_rows: dict[object, int] = {}
        sources = [first_rows.setdefault(_identity(i), row) for row, i in enumerate(self.images)]
        rows = [row for row in first_rows.values() if not isinstance(self.images[row], np.ndarray)]
        images, room = list(self.images), PRELOAD_BYTES

        def keep(arrays: list[NDArray[Any]], places: slice, threads: int) -> None:
            nonlocal room
            grey = to_grey(arrays[0])
            if grey.nbytes <= room:
                images[rows[places.start]], room = grey, room - grey.nbytes

        def refuse(place: int, error: Exception) -> None:
            if isinstance(error, FileNotFoundError):
                raise InputError(
                    f"the image {error.filename} is missing: restore it, or remove its labels"
                )
            raise error

        run_batch([self.images[row] for row in rows], keep, threads, on_error=refuse)
        return replace(self, images=[images[row] for row in sources])


def _unpack(faces: Faces) -> tuple[list[ImageLike], NDArray[np.float64]]:
    expected = "faces must be a data set from datasets.load, or (image, points) pairs"
    if isinstance(faces, str | os.PathLike) or not isinstance(faces, Iterable):
        raise InputError(f"{expected}, not a {type(faces).__name__}")
    images: list[ImageLike] = []
    points = []
    for face in faces:
        if isinstance(face, Face):
            images.append(face.image_path)
            points.append(face.key_points)
        elif isinstance(face, tuple | list) and len(face) == 2 and _is_one_face(face[1]):
            images.append(face[0])
            points.append(key_points(face[1]))
        else:
            raise InputError(f"{expected}; one is a {type(face).__name__} of something else")
    return images, np.reshape(points, (-1, len(KEY_POINTS), 2))


def _is_one_face(points: Any) -> bool:
    return as_points(points, depth=True).ndim == 2


def _identity(image: ImageLike) -> object:
    return os.path.abspath(image) if isinstance(image, str | os.PathLike) else id(image)


def _groups_by_image(images: Sequence[ImageLike]) -> NDArray[np.intp]:
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(_identity(i), len(numbers)) for i in images], np.intp)


def _why_unusable(present: NDArray[np.bool_], needed: list[int]) -> str:
    seen = np.asarray(present.any(axis=0))
    if not seen[:2].all():
        return "no face has both eyes, which are needed to align it"
    if lacking := [KEY_POINTS[k] for k in needed if not seen[k]]:
        available = ",".join(np.compress(seen, KEY_POINTS))
        return (
            f"no face has {' or '.join(lacking)}, which the model needs: use other faces, or a "
            f"model for the points that these have ({available})"
        )
    return f"no face has two distinct eyes and all of {', '.join(KEY_POINTS[k] for k in needed)}"


def generate_errors(
    faces: Faces, point: str | None = None, *, copies: int = COPIES, seed: int = 0
) -> Samples:
    """Make `copies` wrong annotations of each face, as in sections 3.2 and 3.3 of the paper.

    Each displacement has a Gaussian distance and a uniform angle. With `point`, that key point
    alone moves, with a deviation of 10% of the face size. Without, every point moves by 7% and the
    whole face by a further 10%. Faces that lack an eye, or `point`, are left out.
    """
    moved = [] if point is None else [point]
    true = Samples.of(faces).having(moved)
    true = true.take(np.arange(len(true)).repeat(whole_number(copies, "copies", 1, 1000)))
    random = random_stream(seed, 1, *(k + 1 for k in point_indices(moved)))

    def draw(sigma: float, count: int) -> NDArray[np.float64]:
        distance = random.normal(0, sigma, (len(true), count))
        angle = random.uniform(0, 2 * np.pi, (len(true), count))
        return np.stack([distance * np.cos(angle), distance * np.sin(angle)], axis=-1)

    if point is None:
        offsets = draw(EACH_POINT_SIGMA, len(KEY_POINTS)) + draw(WHOLE_FACE_SIGMA, 1)
    else:
        offsets = np.zeros_like(true.truth)
        offsets[:, point_indices(moved)] = draw(ONE_POINT_SIGMA, 1)
    points = true.truth + offsets * face_size(true.truth)[:, None, None]
    return replace(true, points=np.where(np.isnan(true.points), np.nan, points))
