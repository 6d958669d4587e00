"""Average of synthetic exact filters (Bolme, Draper and Beveridge, 2009), one for each eye.

For a training crop f and a wanted response g, a Gaussian on the eye, the exact filter is

    H = G conj(F) / (F conj(F) + epsilon)

in the Fourier domain. The model is the mean of H over all crops, and an eye is the peak of the
inverse transform of F H. Each crop first has its logarithm taken, is brought to zero mean and
unit energy, and is faded to its edges by a cosine window.

Departures from the paper: epsilon keeps weak frequencies from dominating the mean, the peak is
sought only where training eyes were seen, and a parabola places it between pixels.
"""

from __future__ import annotations

from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import fft

from landsure.align import warp
from landsure.boxes import as_boxes
from landsure.errors import InputError, ModelError
from landsure.eyes.shapes import (
    Floats,
    points_in_boxes,
    require_box_in_image,
    require_image_each,
    training_pairs,
)
from landsure.files import PathLike, atomic_write
from landsure.geometry import transform_points
from landsure.images import Images, as_array, run_batch, whole_number

_FORMAT = "landsure-asef-1"
_SEARCH_MARGIN = 0.03  # of the box, around the middle 98% of training eyes
_JITTER = np.array([0.1, 0.1, 0.04, 0.04])  # the most: radians, log scale, shares of the box


class ASEF:
    """Find the eyes in a face box by correlation. Once fitted it is safe to share between threads.

    Fit it on boxes of the detector that it will be used with, or on boxes converted to them.

    Args:
        size: The side of the crop that each box is resampled to, in pixels.
        sigma: The width of the wanted peak, in crop pixels.
        epsilon: Added to each crop's power spectrum, whose mean is 1 before the window.
        jitter: How many randomly turned, scaled and shifted crops to take of each training face.
        seed: Seeds those perturbations.

    Attributes:
        filters_: (2, size, size // 2 + 1) half spectra for the left and the right eye.
        regions_: (2, 4) crop pixels x0, y0, x1, y1 (exclusive) in which each eye is sought.
    """

    filters_: NDArray[np.complex64]
    regions_: NDArray[np.intp]

    def __init__(
        self,
        size: int = 96,
        sigma: float = 1.5,
        epsilon: float = 0.01,
        jitter: int = 8,
        seed: int = 0,
    ) -> None:
        if not (0 < sigma < np.inf and 0 < epsilon < np.inf):
            raise InputError(f"sigma and epsilon must be positive; got {sigma} and {epsilon}")
        self.size = whole_number(size, "size", 16, 512)
        self.jitter = whole_number(jitter, "jitter", 0, 1000)
        self.sigma, self.epsilon, self.seed = sigma, epsilon, seed
        taper = np.sin(np.linspace(0, np.pi, self.size), dtype=np.float32)
        self._window = np.outer(taper, taper)

    def fit(
        self,
        images: Images,
        boxes: ArrayLike,
        eyes: ArrayLike,
        *,
        channel_order: str = "rgb",
    ) -> ASEF:
        """Learn from n images, one (n, 4) box in each, and the (n, 2, 2) true eyes."""
        boxes, shares = training_pairs(boxes, eyes)
        require_image_each(images, boxes)
        rng = np.random.default_rng(self.seed)
        total = np.zeros((2, self.size, self.size // 2 + 1), dtype=np.complex128)
        for image, box, pair in zip(images, boxes, points_in_boxes(shares, boxes), strict=True):
            pixels = as_array(image, channel_order)
            require_box_in_image(box, pixels.shape)
            changes = rng.uniform(-_JITTER, _JITTER, (self.jitter, 4))
            for change in changes if self.jitter else np.zeros((1, 4)):
                transform = self._perturbation(*change) @ self._to_crop(box)
                crop = self._spectrum(pixels, transform[:2], channel_order)
                wanted = self._peaks(transform_points(transform[:2], pair))
                total += wanted * (crop.conj() / (np.abs(crop) ** 2 + self.epsilon))
        self.filters_ = (total / (len(boxes) * max(self.jitter, 1))).astype(np.complex64)
        low, high = np.percentile(shares, [1, 99], axis=0) * self.size - 0.5
        margin = _SEARCH_MARGIN * self.size
        first = np.floor(low - margin).clip(1, self.size - 2)
        last = np.ceil(high + margin).clip(1, self.size - 2)
        self.regions_ = np.hstack([first, last + 1]).astype(np.intp)
        return self

    def predict(self, images: Images, boxes: ArrayLike, *, channel_order: str = "rgb") -> Floats:
        """Return the (n, 2, 2) eyes for n images with one box each, the left eye first."""
        self._require_fitted()
        boxes = as_boxes(boxes)
        require_image_each(images, boxes)
        peaks = np.empty((len(boxes), 2, 2))

        def work(arrays: list[NDArray[Any]], rows: slice, _: int) -> None:
            for pixels, box, pair in zip(arrays, boxes[rows], peaks[rows], strict=True):
                require_box_in_image(box, pixels.shape)
                crop = self._spectrum(pixels, self._to_crop(box)[:2], channel_order)
                responses = fft.irfft2(crop * self.filters_, self._window.shape)
                pair[:] = [_peak(*each) for each in zip(responses, self.regions_, strict=True)]

        run_batch(images, work, 2, channel_order)
        return points_in_boxes((peaks + 0.5) / self.size, boxes)

    def save(self, path: PathLike) -> None:
        """Write the fitted filters to an `.npz` file."""
        self._require_fitted()
        with atomic_write(path) as file:
            np.savez(file, format=_FORMAT, filters=self.filters_, regions=self.regions_)

    @classmethod
    def load(cls, path: PathLike) -> ASEF:
        """Read filters written by `save`."""
        refusal = ModelError(f"{path} is not a file written by ASEF.save, or it is damaged")
        try:
            with open(path, "rb") as file, np.lib.npyio.NpzFile(file) as saved:
                name, filters, regions = saved["format"], saved["filters"], saved["regions"]
            model = cls(size=filters.shape[1])
        except (BadZipFile, IndexError, KeyError, ValueError) as error:
            raise refusal from error
        shapes = (2, model.size, model.size // 2 + 1), (2, 4)
        if str(name) != _FORMAT or (filters.shape, regions.shape) != shapes:
            raise refusal
        model.filters_, model.regions_ = filters, regions
        return model

    def _require_fitted(self) -> None:
        if not hasattr(self, "filters_"):
            raise InputError("this ASEF is not fitted; call fit(images, boxes, eyes) or ASEF.load")

    def _to_crop(self, box: Floats) -> Floats:
        """Return the 3 x 3 map that stretches the box over the crop."""
        x0, y0, x1, y1 = box.tolist()
        sx, sy = self.size / (x1 - x0), self.size / (y1 - y0)
        return np.array([[sx, 0, -x0 * sx - 0.5], [0, sy, -y0 * sy - 0.5], [0, 0, 1]])

    def _perturbation(self, angle: float, log_scale: float, dx: float, dy: float) -> Floats:
        """Return a 3 x 3 similarity about the crop's centre."""
        turn = np.exp(complex(log_scale, angle))
        centre = complex(1, 1) * (self.size - 1) / 2
        shift = centre - turn * centre + complex(dx, dy) * self.size
        return np.array(
            [[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag], [0, 0, 1]]
        )

    def _spectrum(
        self, pixels: NDArray[Any], transform: Floats, channel_order: str
    ) -> NDArray[np.complex64]:
        grey = warp(pixels, transform, (self.size, self.size), channel_order=channel_order)
        crop = np.log1p(grey, dtype=np.float32)
        crop -= crop[0, 0]  # so that a blank crop is exactly zero, not magnified rounding error
        crop -= crop.mean()
        crop *= self._window / max(float(np.linalg.norm(crop)), 1e-3)
        spectrum: NDArray[np.complex64] = fft.rfft2(crop)
        return spectrum

    def _peaks(self, eyes: Floats) -> NDArray[np.complex128]:
        """Return the half spectra of Gaussians at (2, 2) crop positions."""
        profile = np.exp(-0.5 * ((np.arange(self.size) - eyes[:, :, None]) / self.sigma) ** 2)
        across, down = fft.rfft(profile[:, 0]), fft.fft(profile[:, 1])
        spectra: NDArray[np.complex128] = down[:, :, None] * across[:, None, :]
        return spectra


def _peak(response: NDArray[np.float32], region: NDArray[np.intp]) -> tuple[float, float]:
    """Return the (x, y) of the highest response in the region, or its middle if all is flat."""
    x0, y0, x1, y1 = region.tolist()
    part = response[y0:y1, x0:x1]
    if part.max() - part.min() < 1e-9:
        return (x0 + x1 - 1) / 2, (y0 + y1 - 1) / 2
    row, column = divmod(int(part.argmax()), x1 - x0)
    x, y = x0 + column, y0 + row
    across, down = response[y, x - 1 : x + 2].tolist(), response[y - 1 : y + 2, x].tolist()
    return x + _vertex(*across), y + _vertex(*down)


def _vertex(before: float, middle: float, after: float) -> float:
    """Return the offset of the parabola's top from the middle sample, within half a pixel."""
    curvature = 2 * middle - before - after
    return min(max((after - before) / (2 * curvature), -0.5), 0.5) if curvature > 0 else 0.0
