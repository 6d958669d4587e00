"""From a descriptor's values to an SVR's inputs: centring, PCA and one scale."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from landsure.training.descriptors import Block

MAX_COMPONENTS = 1500
_NEGLIGIBLE_VARIANCE = 1e-6  # of the largest; float32 cannot tell directions below it


@dataclass(frozen=True, eq=False)
class Projection:
    """`scale * components @ (x - mean)`, where `components` is (k, d), or None for no PCA.

    The scale gives a total variance of 1, so that descriptors count equally when they are joined.
    Without it, SIFT's 0..255 would drown HOG's and LBP's 0..1.
    """

    mean: Block
    components: Block | None
    scale: float

    @classmethod
    def fit(cls, block: Block) -> Projection:
        """Learn from (n, d) values. PCA to 1,500 components applies if d is above that."""
        mean = block.mean(axis=0, dtype=np.float64).astype(np.float32)
        centred = block - mean
        total = float(np.einsum("ij,ij->", centred, centred, dtype=np.float64))
        components = None
        if block.shape[1] > MAX_COMPONENTS and total > 0:
            components, total = _principal_axes(centred)
        return cls(mean, components, float(np.sqrt(len(block) / total)) if total > 0 else 1.0)

    def __call__(self, block: Block) -> Block:
        centred = (block - self.mean) * np.float32(self.scale)
        return centred if self.components is None else centred @ self.components.T

    def matrix(self) -> Block:
        """The (k, d) matrix that applies to centred values."""
        axes = np.identity(len(self.mean), "f4") if self.components is None else self.components
        return axes * np.float32(self.scale)


def _principal_axes(centred: Block) -> tuple[Block, float]:
    """The leading axes, and the sum of squares along them.

    They come from the smaller of XᵀX and XXᵀ. scikit-learn's PCA offers only the first, and its SVD
    is several times slower on 8,192 values.
    """
    wide = centred.shape[1] > len(centred)
    squares, vectors = eigh(
        centred @ centred.T if wide else centred.T @ centred, overwrite_a=True, driver="evd"
    )
    count = min(MAX_COMPONENTS, np.count_nonzero(squares > _NEGLIGIBLE_VARIANCE * squares[-1]))
    squares, axes = squares[::-1][:count], np.ascontiguousarray(vectors.T[::-1][:count])
    if wide:
        axes = axes @ centred / np.sqrt(squares)[:, None]
    return axes, float(squares.sum(dtype=np.float64))
