"""A fitted SVR with its projections, and its export to the layers of a model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from landsure.model import Dense, Layer, Rbf, quantise
from landsure.training.descriptors import Block
from landsure.training.projection import Projection
from landsure.training.svr import Gram, SvrParameters, Vector, solve

MAX_ROUNDING_ERROR = 5e-5
"""Support vectors are stored in 16 bits if that moves no probed confidence by more than this."""
_PROBES = 64
_BAND_ROWS = 128


@dataclass(frozen=True, eq=False)
class Regressor:
    """`weights @ kernel(vectors, x) + intercept`, where x joins each projection of its block.

    The kernel is linear if `gamma` is None. The last four fields are an `SVR`'s `support_vectors_`,
    `dual_coef_[0]`, `intercept_[0]` and `gamma`.
    """

    projections: Sequence[Projection]
    vectors: Block
    weights: Vector
    intercept: float
    gamma: float | None

    @classmethod
    def fit(cls, blocks: Iterable[Block], targets: Vector, parameters: SvrParameters) -> Regressor:
        """Fit to (n, d) blocks, which may be made one at a time to save memory."""
        projections, parts = [], []
        for block in blocks:
            projections.append(Projection.fit(block))
            parts.append(projections[-1](block))
        inputs = np.hstack(parts)
        del parts
        gram = Gram.of_inputs(inputs, inputs[:0])
        svr = solve(gram.kernel(parameters.kernel)[0], targets, parameters)
        gamma = gram.gamma if parameters.kernel == "rbf" else None
        return cls(projections, inputs[svr.support_], svr.dual_coef_[0], svr.intercept_[0], gamma)

    def layers(self, name: str, inputs: Sequence[Sequence[str]]) -> list[Layer]:
        """Layers that give the prediction as `name`. `inputs` names the values of each block."""
        if self.gamma is None or not len(self.vectors):
            return [self._linear_layer(name, inputs)]
        layers: list[Layer] = []
        vectors, start = self.vectors.copy(), 0
        for index, (projection, names) in enumerate(zip(self.projections, inputs, strict=True)):
            matrix = projection.matrix()
            columns, start = slice(start, start + len(matrix)), start + len(matrix)
            if projection.components is not None:
                # The kernel ignores rotations, so take the one that leaves a triangle of zeros.
                rotation, matrix = np.linalg.qr(matrix)
                vectors[:, columns] = vectors[:, columns] @ rotation
            layers += _bands(f"{name}/inputs{index}", names, matrix, projection.mean)
        projected = [layer.name for layer in layers]
        kernel = self._kernel_layer(f"{name}/kernel", projected, vectors, self.gamma)
        head = Dense(name, [kernel.name], self.weights[None], np.array([self.intercept]))
        return [*layers, kernel, head]

    def _linear_layer(self, name: str, inputs: Sequence[Sequence[str]]) -> Dense:
        """A linear SVR and its projections collapse into one weight for each descriptor value."""
        matrices = [projection.matrix() for projection in self.projections]
        parts = np.split(self.weights @ self.vectors, np.cumsum([len(m) for m in matrices])[:-1])
        weights = np.concatenate([part @ m for part, m in zip(parts, matrices, strict=True)])
        bias = self.intercept - weights @ np.concatenate([p.mean for p in self.projections])
        return Dense(name, [n for names in inputs for n in names], weights[None], np.array([bias]))

    def _kernel_layer(self, name: str, inputs: list[str], vectors: Block, gamma: float) -> Rbf:
        """Scoring a face reads every support vector, so half the bytes take half the time."""
        centres, scale = quantise(vectors, "int16")
        probes = vectors[:: max(1, len(vectors) // _PROBES)]
        drift = rbf_kernel(probes, centres * scale[:, None], gamma)
        drift -= rbf_kernel(probes, vectors, gamma)
        if np.abs(drift @ self.weights).max() > MAX_ROUNDING_ERROR:
            return Rbf(name, inputs, vectors, gamma)
        return Rbf(name, inputs, centres, gamma, scale)


def _bands(name: str, inputs: Sequence[str], matrix: Block, mean: Block) -> Iterator[Dense]:
    """`matrix @ (x - mean)` in bands of rows, which skip the zeros on their left and right."""
    for first in range(0, len(matrix), _BAND_ROWS):
        band, reads, columns = matrix[first : first + _BAND_ROWS], inputs, slice(None)
        if len(inputs) == 1:
            used = np.flatnonzero(band.any(axis=0))
            columns = slice(used[0], used[-1] + 1)
            reads = [f"{inputs[0]}[{columns.start}:{columns.stop}]"]
        weights, scale = quantise(band[:, columns], "int16")
        bias = -scale * (weights @ mean[columns].astype(np.float64))
        yield Dense(f"{name}.{first}", reads, weights, bias, scale)
