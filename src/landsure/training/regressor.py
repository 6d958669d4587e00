"""A fitted SVR with its projections, and its export to the layers of a model."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
        for index, (projection, names) in enumerate(zip(self.projections, inputs, strict=True)):
            weights, scale = quantise(projection.matrix(), "int16")
            bias = -scale * (weights @ projection.mean.astype(np.float64))
            layers.append(Dense(f"{name}/inputs{index}", names, weights, bias, scale))
        kernel = self._kernel_layer(f"{name}/kernel", [layer.name for layer in layers], self.gamma)
        head = Dense(name, [kernel.name], self.weights[None], np.array([self.intercept]))
        return [*layers, kernel, head]

    def _linear_layer(self, name: str, inputs: Sequence[Sequence[str]]) -> Dense:
        """A linear SVR and its projections collapse into one weight for each descriptor value."""
        matrices = [projection.matrix() for projection in self.projections]
        parts = np.split(self.weights @ self.vectors, np.cumsum([len(m) for m in matrices])[:-1])
        weights = np.concatenate([part @ m for part, m in zip(parts, matrices, strict=True)])
        bias = self.intercept - weights @ np.concatenate([p.mean for p in self.projections])
        return Dense(name, [n for names in inputs for n in names], weights[None], np.array([bias]))

    def _kernel_layer(self, name: str, inputs: list[str], gamma: float) -> Rbf:
        """Scoring a face reads every support vector, so half the bytes take half the time."""
        centres, scale = quantise(self.vectors, "int16")
        probes = self.vectors[:: max(1, len(self.vectors) // _PROBES)]
        drift = rbf_kernel(probes, centres * scale[:, None], gamma)
        drift -= rbf_kernel(probes, self.vectors, gamma)
        if np.abs(drift @ self.weights).max() > MAX_ROUNDING_ERROR:
            return Rbf(name, inputs, self.vectors, gamma)
        return Rbf(name, inputs, centres, gamma, scale)
