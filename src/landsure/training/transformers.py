"""The paper's descriptors as scikit-learn transformers.

`X` is a sequence of faces: `Samples`, a data set, or (image, points) pairs. Each face is aligned on
its eyes, as for the paper's chip, and described at the key point `point`. There is nothing to fit.
"""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from landsure.errors import InputError
from landsure.evaluation.samples import Faces, Samples, point_indices
from landsure.model import Hog, Lbp, Sift
from landsure.training.descriptors import Block, Grid, extract, length_of


class _GridTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    _kind: ClassVar[type[Grid]]
    point: str
    threads: int

    def _step(self) -> Grid:
        parameters = self.get_params()
        del parameters["threads"]
        return self._kind(f"{self.point}_{self._kind.__name__.lower()}", **parameters)

    def fit(self, X: Faces, y: object = None) -> _GridTransformer:
        """Check the parameters."""
        length_of(self._step())
        return self

    def transform(self, X: Faces) -> Block:
        """(n, d) float32, exactly as a model computes them."""
        samples = Samples.of(X)
        needed = samples.points[:, [0, 1, *point_indices([self.point])]]
        if len(rows := np.flatnonzero(~np.isfinite(needed).all(axis=(1, 2)))):
            raise InputError(f"face {rows[0]} lacks an eye or its {self.point}: leave it out")
        return extract([self._step()], samples, self.threads)[0]

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """A name for each column, such as nose_sift0."""
        step = self._step()
        return np.array([f"{step.name}{i}" for i in range(length_of(step))], object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        return tags


class HogTransformer(_GridTransformer):
    """`features.grid_hog` at one key point of each aligned face."""

    _kind = Hog

    def __init__(
        self,
        point: str = "nose",
        size: int = 32,
        cells: int = 4,
        orientations: int = 8,
        threads: int = 2,
    ) -> None:
        self.point = point
        self.size = size
        self.cells = cells
        self.orientations = orientations
        self.threads = threads


class LbpTransformer(_GridTransformer):
    """`features.grid_lbp` at one key point of each aligned face."""

    _kind = Lbp

    def __init__(
        self,
        point: str = "nose",
        size: int = 32,
        cells: int = 4,
        radius: float = 3,
        neighbors: int = 8,
        threads: int = 2,
    ) -> None:
        self.point = point
        self.size = size
        self.cells = cells
        self.radius = radius
        self.neighbors = neighbors
        self.threads = threads


class SiftTransformer(_GridTransformer):
    """`features.grid_sift` at one key point of each aligned face."""

    _kind = Sift

    def __init__(
        self, point: str = "nose", size: int = 32, cells: int = 4, threads: int = 2
    ) -> None:
        self.point = point
        self.size = size
        self.cells = cells
        self.threads = threads
