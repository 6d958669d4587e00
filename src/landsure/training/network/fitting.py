"""Fitting scikit-learn's perceptron to a stream of fresh samples, and exporting it as layers."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from landsure.model import Apply, Dense, Layer, quantise

Matrix = NDArray[np.float32]
T = TypeVar("T")

# From each share of the training on, the learning rate is this share of the first.
_SCHEDULE = ((0.0, 1.0), (0.4, 0.5), (0.62, 0.2), (0.8, 0.07), (0.92, 0.02))


def prefetched(make: Callable[[], T], count: int, threads: int) -> Iterator[T]:
    """`count` results of `make()`, in order. With a second thread, the next is made meanwhile."""
    if threads < 2:
        yield from (make() for _ in range(count))
        return
    with ThreadPoolExecutor(1) as pool:
        pending = pool.submit(make)
        for remaining in reversed(range(count)):
            result = pending.result()
            if remaining:
                pending = pool.submit(make)
            yield result


class Perceptron:
    """A ReLU network. Its inputs are standardised by the first samples that it sees."""

    def __init__(self, hidden: Sequence[int], rate: float, decay: float, seed: int) -> None:
        self._rate, self._share = rate, 0.0
        self._mlp = MLPRegressor(
            hidden_layer_sizes=tuple(hidden),
            alpha=decay,
            batch_size=256,
            max_iter=1,
            shuffle=False,
            warm_start=True,
            n_iter_no_change=np.iinfo(np.int32).max,
            random_state=seed,
        )

    def learn(self, x: Matrix, y: Matrix, done: float, robust: int = 0) -> None:
        """One pass over shuffled samples, when a share `done` of the training is over.

        The first `robust` outputs get a loss between squared and absolute error, by giving less
        weight to samples that they miss widely. That keeps wrong labels from pulling.
        """
        weights = None
        if not self._share:
            self._mean, spread = x.mean(axis=0), x.std(axis=0)
            self._gain = 1 / (spread + 0.1 * spread.mean() + np.float32(1e-6))
        x = (x - self._mean) * self._gain
        if robust and self._share:
            misses = np.linalg.norm((self._mlp.predict(x) - y)[:, :robust], axis=1)
            weights = 1 / (misses + misses.mean() + np.float32(1e-6))
        share = min(share for start, share in _SCHEDULE if done >= start)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            # scikit-learn turns Ctrl-C into a warning and goes on.
            warnings.filterwarnings("error", "Training interrupted")
            try:
                if share == self._share:
                    self._mlp.partial_fit(x, y, sample_weight=weights)
                else:  # only `fit` takes up a new rate
                    self._mlp.set_params(learning_rate_init=self._rate * share)
                    self._mlp.fit(x, y, sample_weight=weights)
            except UserWarning as warning:
                raise warning.__context__ or warning from None
        self._share = share

    def layers(
        self,
        name: str,
        inputs: Sequence[str],
        dtype: Literal["int8", "int16"] = "int8",
        output_scale: NDArray[np.float64] | None = None,
        output_shift: NDArray[np.float64] | None = None,
    ) -> list[Layer]:
        """The network as layers, of which the last is `name`.

        That is `output * output_scale + output_shift` or, without a scale, the last hidden layer.
        """
        weights = [matrix.T.astype(np.float64) for matrix in self._mlp.coefs_]
        biases = [vector.astype(np.float64) for vector in self._mlp.intercepts_]
        weights[0] *= self._gain
        layers: list[Layer] = []
        for i, (matrix, bias) in enumerate(zip(weights[:-1], biases[:-1], strict=True)):
            rounded, scale = quantise(matrix, dtype)
            if i == 0:  # centre with the rounded weights, so that rounding adds no offset
                bias = bias - scale * (rounded @ self._mean.astype(np.float64))
            last = output_scale is None and i == len(weights) - 2
            total, rectified = f"{name}.sum{i}", name if last else f"{name}.relu{i}"
            layers.append(Dense(total, inputs, rounded, bias.astype(np.float32), scale))
            layers.append(Apply(rectified, [total], "relu"))
            inputs = [rectified]
        if output_scale is not None:
            matrix = (weights[-1] * output_scale[:, None]).astype(np.float32)
            bias = biases[-1] * output_scale + (0 if output_shift is None else output_shift)
            layers.append(Dense(name, inputs, matrix, bias.astype(np.float32)))
        return layers
