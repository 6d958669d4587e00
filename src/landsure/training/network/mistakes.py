"""Generated landmark mistakes of the kinds that detectors make.

Shapes here are (n, 7) complex numbers, so that a rotation and a scale are one multiplication.
"""

from __future__ import annotations

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from landsure.geometry import MEAN_FACE, face_size

Points = NDArray[np.float64]
Shapes = NDArray[np.complex128]

_PARTS = np.array(  # points that tend to go wrong together
    [[1, 1, 0, 0, 0, 0, 0], [0, 0, 0, 1, 1, 1, 0], [0, 0, 1, 1, 1, 1, 1], [0, 0, 0, 1, 1, 1, 1],
     [1, 0, 0, 1, 0, 0, 0], [0, 1, 0, 0, 0, 1, 0], [0, 0, 1, 0, 0, 0, 0]]
)  # fmt: skip


def _complex(points: Points) -> Shapes:
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def _real(shapes: Shapes) -> Points:
    return np.stack([shapes.real, shapes.imag], axis=-1)


def _noise(rng: Generator, *shape: int) -> Shapes:
    """Round Gaussian noise whose mean length is 1."""
    return _complex(rng.normal(0, np.sqrt(2 / np.pi), (*shape, 2)))


def _fitted(shapes: Shapes, targets: Shapes) -> Shapes:
    """Each shape, turned, scaled and moved onto its target."""
    centres = targets.mean(axis=1, keepdims=True)
    source = shapes - shapes.mean(axis=1, keepdims=True)
    factors = (source.conj() * (targets - centres)).sum(axis=1) / (np.abs(source) ** 2).sum(axis=1)
    return np.asarray(source * factors[:, None] + centres)


def make_mistakes(truth: Points, rng: Generator) -> Points:
    """One detector-like result for each of (n, 7, 2) true shapes: nearly right to far off."""
    n = len(truth)
    true, size = _complex(truth), face_size(truth)[:, None]

    def chance(share: float) -> NDArray[np.bool_]:
        return rng.random((n, 1)) < share

    def sizes(low: float, high: float) -> NDArray[np.float64]:
        return np.exp(rng.uniform(np.log(low), np.log(high), (n, 1)))

    # Another face's shape, or the mean face, as from a detector that missed the pose.
    wrong, boxed = ~chance(0.25), chance(0.12)
    other = np.where(boxed | chance(0.3), _complex(MEAN_FACE), true[rng.permutation(n)])
    share = np.where(boxed, 1, wrong * chance(0.5) * rng.uniform(0.2, 1.2, (n, 1)).clip(0, 1))
    shapes = true + share * (_fitted(other, true) - true)

    # A wrong place, scale or angle. Points put in a detector's box have all three.
    amount = np.where(boxed, sizes(0.04, 0.2), wrong * sizes(0.012, 0.17))
    centres = shapes.mean(axis=1, keepdims=True)
    twist = np.exp((boxed | chance(0.5)) * amount * _noise(rng, n, 1) * 1.7)
    shift = (boxed | chance(0.55)) * amount * _noise(rng, n, 1)
    shapes = centres + (shapes - centres) * twist + shift * size

    # One part, single points, and a little on every point.
    part = chance(0.25) * _PARTS[rng.integers(len(_PARTS), size=n)] * _noise(rng, n, 1)
    single = chance(0.25) * (rng.integers(7, size=(n, 1)) == np.arange(7)) * _noise(rng, n, 7)
    offsets = wrong * (part * sizes(0.02, 0.16) + single * sizes(0.03, 0.3))
    jitter = np.where(wrong & chance(0.3), sizes(0.015, 0.1), sizes(0.003, 0.022))
    shapes += ~boxed * (offsets + jitter * _noise(rng, n, 7)) * size

    points = _real(shapes)
    swapped = chance(0.005)[:, 0]
    points[swapped] = points[swapped][:, [0, 1, 2, 5, 4, 3, 6]]
    return points


def drop_points(points: Points, rng: Generator) -> Points:
    """A copy with the points missing that common layouts lack, and sometimes any others."""
    n = len(points)
    kind = rng.random((n, 1))
    missing = np.select(
        [kind < 0.42, kind < 0.52, kind < 0.58],
        [np.isin(np.arange(7), [4, 6]), np.arange(7) >= 2, rng.random((n, 7)) < 0.3],
        False,
    )
    missing[:, :2] = False
    return np.where(missing[..., None], np.nan, points)


def jitter(points: Points, amount: float | NDArray[np.float64], rng: Generator) -> Points:
    """Move each point at random, by `amount` face sizes on average."""
    lengths = np.asarray(amount * face_size(points))[:, None]
    return points + _real(_noise(rng, len(points), 7) * lengths)
