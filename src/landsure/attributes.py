"""A classifier of face attributes, trained on your own labels (Steger et al., section 4).

The paper uses it to show what landmark failures cost further down a pipeline. No trained model is
shipped.
"""

from __future__ import annotations

import os
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from landsure.align import align_face
from landsure.checker import batch_key_points
from landsure.errors import InputError, ModelError
from landsure.features import grid_lbp, grid_sift
from landsure.files import PathLike, atomic_write
from landsure.geometry import MEAN_FACE, transform_points
from landsure.images import ImageLike, Images, as_batch, to_grey, whole_number
from landsure.layouts import Layout, as_points
from landsure.progress import track

PENALTIES = (0.1, 0.3, 0.5, 0.7)
KERNELS = ("linear", "poly", "rbf", "sigmoid")
FOLDS = 5
MAX_SAMPLES = 100_000
"""Faces times copies. An SVC's training time grows with about the square of this."""

_FORMAT = 1
_SEARCH_SAMPLES = 3000  # the PCA and the search use at most this many; the final fit uses all
_COMPONENTS = 384
_KERNEL_SETTINGS = {"gamma": 1.0, "degree": 3, "coef0": 0.0}  # for samples of unit length
_LEARNED = ("classes_", "mean_", "projection_", "support_", "weights_", "intercepts_")


def distort(
    image: ImageLike, points: ArrayLike, rng: np.random.Generator, roll: float = 0
) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Apply the paper's random distortions to an image and its (count, 2) points.

    The top edge and the right edge are each scaled by N(1, 0.05), the picture is turned about its
    middle by N(`roll`, 10) degrees counter-clockwise, and N(10, 5) is added to each pixel. The
    result is grey, of the same size, and black beyond the picture.
    """
    grey = to_grey(image)
    middle = np.array(grey.shape[::-1]) / 2
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * middle
    top, right = rng.normal(1, 0.05, 2)
    moved = corners * [[top, 1], [top, right], [1, right], [1, 1]]
    angle = np.radians(rng.normal(roll, 10))
    moved = moved @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    backward = _homography(moved + middle, corners + middle)  # Pillow counts from pixel corners
    warped = Image.fromarray(grey).transform(
        (grey.shape[1], grey.shape[0]),
        Image.Transform.PERSPECTIVE,
        backward.ravel()[:8].tolist(),
        Image.Resampling.BILINEAR,
    )
    noisy = np.asarray(warped) + rng.normal(10, 5, grey.shape)
    given = as_points(points) + 0.5
    mapped = np.column_stack([given, np.ones(len(given))]) @ np.linalg.inv(backward).T
    return noisy.clip(0, 255).round().astype(np.uint8), mapped[:, :2] / mapped[:, 2:] - 0.5


def _homography(source: NDArray[np.float64], target: NDArray[np.float64]) -> NDArray[np.float64]:
    """The 3 x 3 perspective map that takes four points to four others."""
    rows = []
    for (x, y), (u, v) in zip(source, target, strict=True):
        rows += [[x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y]]
    return np.append(np.linalg.solve(rows, target.ravel()), 1).reshape(3, 3)


def attribute_features(image: ImageLike, face: NDArray[np.float64]) -> NDArray[np.float32]:
    """SIFT and LBP grids at the (7, 2) key points, and a SIFT grid over the face, in one vector.

    They are taken from the paper's chip. A missing point is put where the mean face has it.
    """
    chip = align_face(image, face[0], face[1])
    points = transform_points(chip.transform, face)
    average = MEAN_FACE * 128 + points[:2].mean(axis=0)
    points = np.where(np.isnan(points), average, points).clip(0, len(chip.image) - 1)
    blocks = (
        grid_sift(chip.image, points, size=16, cells=2),
        grid_lbp(chip.image, points, size=48, cells=4, radius=2),
        grid_sift(chip.image, [np.divide(chip.image.shape, 2)], size=96, cells=6),
    )
    # Square roots of histograms that sum to 1: no bin dominates, and the blocks weigh the same.
    return np.concatenate([np.sqrt(block.ravel() / max(block.sum(), 1)) for block in blocks])


class AttributeClassifier(BaseEstimator):  # type: ignore[misc]
    """An SVC on `attribute_features`, with its kernel and C chosen by cross-validation.

    `copies` is the number of distorted copies of each training face; 0 uses the faces as they are.
    After `fit`, `best_params_` holds the choice and `search_scores_` the accuracy of each pair.
    """

    def __init__(self, copies: int = 5, seed: int = 0, progress: bool = False) -> None:
        self.copies = copies
        self.seed = seed
        self.progress = progress

    def fit(
        self,
        images: Images,
        points: ArrayLike,
        labels: ArrayLike,
        layout: str | Layout | None = None,
        *,
        groups: ArrayLike | None = None,
        channel_order: str = "rgb",
    ) -> AttributeClassifier:
        """Train on n images, their (n, count, 2) points and n labels, which are text or integers.

        Faces with equal `groups`, such as photos of one person, stay in the same fold.
        """
        images, faces = as_batch(images), _key_points(images, points, layout)
        classes, codes, people = _targets(labels, groups, len(faces))
        per_face = max(1, whole_number(self.copies, "copies", 0, 100))
        if len(faces) * per_face > MAX_SAMPLES:
            raise InputError(
                f"faces times copies must not exceed {MAX_SAMPLES:,}: use fewer of either"
            )
        order = _mixed_order(codes, np.random.default_rng(self.seed))
        codes, people = codes[order].repeat(per_face), people[order].repeat(per_face)
        rows = iter(track(order.tolist(), "features", self.progress))
        described = (self._describe(images[row], faces[row], row, channel_order) for row in rows)

        first = np.concatenate(list(islice(described, _SEARCH_SAMPLES // per_face)))
        pca = PCA(min(_COMPONENTS, len(first) - 1), svd_solver="randomized", iterated_power=2)
        pca.set_params(random_state=self.seed).fit(first)
        self.mean_ = pca.mean_
        self.projection_ = pca.components_.T / np.sqrt(pca.explained_variance_.sum())
        samples = np.concatenate([self._reduce(first), *map(self._reduce, described)])

        self._search(samples[: len(first)], codes[: len(first)], people[: len(first)])
        self._fit_svc(samples, codes)
        self.classes_ = classes
        return self

    def predict(
        self,
        images: Images,
        points: ArrayLike,
        layout: str | Layout | None = None,
        *,
        channel_order: str = "rgb",
    ) -> NDArray[Any]:
        """The label of each of n faces, from its image and (count, 2) points."""
        self._require_fitted()
        images, faces = as_batch(images), _key_points(images, points, layout)
        codes = np.empty(len(faces), int)
        for start in range(0, len(faces), 256):
            rows = range(start, min(start + 256, len(faces)))
            features = [
                attribute_features(to_grey(images[i], channel_order), faces[i]) for i in rows
            ]
            similarity = _kernel(self._reduce(features), self.support_, self.best_params_["kernel"])
            scores = similarity @ self.weights_.T + self.intercepts_
            codes[rows] = scores[:, 0] > 0 if len(self.classes_) == 2 else scores.argmax(axis=1)
        return np.asarray(self.classes_[codes])

    def save(self, path: PathLike) -> None:
        """Write the trained classifier as an .npz file of plain arrays."""
        self._require_fitted()
        arrays = {name: getattr(self, name) for name in _LEARNED}
        with atomic_write(path) as file:
            np.savez(file, attribute_format=_FORMAT, **self.best_params_, **arrays)

    @classmethod
    def load(cls, path: PathLike) -> AttributeClassifier:
        """Read what `save` wrote."""
        classifier = cls()
        with open(path, "rb") as file:
            try:
                with np.load(file, allow_pickle=False) as arrays:
                    if arrays["attribute_format"] != _FORMAT:
                        raise ValueError("it is from a newer landsure")
                    for name in _LEARNED:
                        setattr(classifier, name, arrays[name])
                    classifier.best_params_ = {key: arrays[key].item() for key in ("kernel", "C")}
            except Exception as error:  # NumPy, zipfile and zlib each have errors of their own
                raise ModelError(
                    f"{os.fspath(path)} is not an attribute classifier that this version can read "
                    f"({error}): train it again"
                ) from error
        return classifier

    def _require_fitted(self) -> None:
        if not hasattr(self, "classes_"):
            raise InputError("this classifier is not trained: call fit, or load one")

    def _describe(
        self, image: ImageLike, face: NDArray[np.float64], row: int, channel_order: str
    ) -> NDArray[np.float32]:
        """A row of features for each copy. A chip is distorted, so a large photo costs no more."""
        chip = align_face(image, face[0], face[1], channel_order=channel_order)
        plain = chip.image, transform_points(chip.transform, face)
        rng = np.random.default_rng([self.seed, row])
        copies = [distort(*plain, rng) for _ in range(self.copies)] or [plain]
        return np.stack([attribute_features(*copy) for copy in copies])

    def _reduce(self, features: ArrayLike) -> NDArray[np.float64]:
        """Principal components, scaled to a mean squared length of 1."""
        return np.asarray((features - self.mean_) @ self.projection_, np.float64)

    def _search(self, samples: NDArray[Any], codes: NDArray[Any], people: NDArray[Any]) -> None:
        folds = list(StratifiedGroupKFold(FOLDS).split(samples, codes, people))
        self.search_scores_: dict[tuple[str, float], float] = {}
        for kernel in track(KERNELS, "search", self.progress):
            gram = _kernel(samples, samples, kernel)  # shared by all penalties and folds
            for penalty in PENALTIES:
                svc = OneVsRestClassifier(SVC(C=penalty, kernel="precomputed"))
                scores = cross_val_score(svc, gram, codes, cv=folds, error_score="raise")
                self.search_scores_[kernel, penalty] = float(scores.mean())
        kernel, penalty = max(self.search_scores_, key=self.search_scores_.__getitem__)
        self.best_params_: dict[str, Any] = {"kernel": kernel, "C": penalty}

    def _fit_svc(self, samples: NDArray[np.float64], codes: NDArray[Any]) -> None:
        """Keep plain arrays in place of scikit-learn's objects, which only pickle could store."""
        svc = OneVsRestClassifier(SVC(**self.best_params_, **_KERNEL_SETTINGS))
        machines = svc.fit(samples, codes).estimators_
        weights = np.zeros((len(machines), len(samples)))
        for row, machine in zip(weights, machines, strict=True):
            row[machine.support_] = machine.dual_coef_[0]
        used = weights.any(axis=0)
        self.support_, self.weights_ = samples[used], weights[:, used]
        self.intercepts_ = np.array([machine.intercept_[0] for machine in machines])


def _kernel(left: NDArray[Any], right: NDArray[Any], kind: str) -> Any:
    return pairwise_kernels(left, right, metric=kind, filter_params=True, **_KERNEL_SETTINGS)


def _key_points(
    images: Images, points: ArrayLike, layout: str | Layout | None
) -> NDArray[np.float64]:
    faces = batch_key_points(images, points, layout)
    eye_distance = np.linalg.norm(faces[:, 1] - faces[:, 0], axis=1)
    if len(bad := np.flatnonzero(~(np.isfinite(eye_distance) & (eye_distance > 0)))):
        raise InputError(f"face {bad[0]} lacks two distinct eyes: leave it out")
    return faces


def _targets(
    labels: ArrayLike, groups: ArrayLike | None, count: int
) -> tuple[NDArray[Any], NDArray[np.intp], NDArray[Any]]:
    """The classes, each face's index into them, and each face's group."""
    # Through a list, a column of objects, as pandas keeps text, becomes an array that can be saved.
    given = np.asarray(labels, object).tolist()
    values = np.array(given)
    people = np.arange(count) if groups is None else np.asarray(groups)
    if values.shape != (count,) or people.shape != (count,):
        raise InputError(f"{count} faces need {count} labels, and as many groups if any")
    if values.dtype.kind not in "Ubiu" or values.tolist() != given:
        raise InputError("labels must be all text or all integers: leave out faces without one")
    classes, codes = np.unique(values, return_inverse=True)
    if len(classes) < 2:
        raise InputError("the labels must have at least two different values")
    for code, name in enumerate(classes.tolist()):
        if len(set(people[codes == code].tolist())) < FOLDS:
            raise InputError(f"the label {name!r} needs at least {FOLDS} faces in different groups")
    return classes, codes, people


def _mixed_order(codes: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.intp]:
    """A random order that opens with a few faces of each class, so that the search sees all."""
    order = rng.permutation(len(codes))
    opening = [order[codes[order] == code][:FOLDS] for code in range(codes.max() + 1)]
    return np.concatenate([*opening, order[~np.isin(order, np.concatenate(opening))]])
