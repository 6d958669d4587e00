"""Find the eyes in a face box with the built-in locator."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.align import warp
from landsure.boxes import as_boxes
from landsure.datasets.face import swap_sides
from landsure.detectors import Locator
from landsure.detectors.locator import place_mean_face
from landsure.eyes.estimator import EyeEstimator, as_estimator
from landsure.eyes.shapes import Floats, eye_distance, require_box_in_image, require_image_each
from landsure.geometry import MEAN_FACE, face_size
from landsure.images import Images, run_batch

_CHIP_FACE = 160  # px; larger faces are shrunk to this
_CHIP_REACH = 1.1  # face sizes from the chip's centre to its edge
_MEAN_FACE_IN_EYE_DISTANCES = MEAN_FACE / eye_distance(MEAN_FACE[None, :2])


@dataclass(frozen=True)
class LocatedEyes:
    """The estimator that fails least. It needs no fitting, and is safe to share between threads.

    The locator settles on the face, and from there on the face's mirror image. The two looks err
    differently, so their mean is better than either.

    Attributes:
        start: The detector's coefficients or its preset's name, which say where to begin. Without
            them the box should be about the face's size, as Haar's, dlib's and YuNet's are.
        locator: By default the one that uses the bundled model.
    """

    start: EyeEstimator | str | None = None
    locator: Locator = field(default_factory=Locator)

    def predict(self, images: Images, boxes: ArrayLike, *, channel_order: str = "rgb") -> Floats:
        """Return the (n, 2, 2) eyes for n images with one box each, the left eye first."""
        boxes = as_boxes(boxes)
        require_image_each(images, boxes)
        eyes = np.empty((len(boxes), 2, 2))

        def work(arrays: list[NDArray[Any]], rows: slice, _: int) -> None:
            for pixels, box, pair in zip(arrays, boxes[rows], eyes[rows], strict=True):
                require_box_in_image(box, pixels.shape)
                pair[:] = self._locate(pixels, self._first_guess(box), channel_order)[:2]

        run_batch(images, work, 2, channel_order)
        return eyes

    def _first_guess(self, box: Floats) -> Floats:
        if self.start is None:
            return place_mean_face(box)
        eyes = as_estimator(self.start).predict(box[None])
        face: Floats = _MEAN_FACE_IN_EYE_DISTANCES * eye_distance(eyes) + eyes.mean(axis=1)
        return face

    def _locate(self, pixels: NDArray[Any], guess: Floats, channel_order: str) -> Floats:
        """Return the key points. The image is read once, into a chip that both looks use."""
        size = float(face_size(guess))
        scale = _CHIP_FACE / max(size, _CHIP_FACE)
        half = round(_CHIP_REACH * size * scale) + 1
        shift = half - np.round(guess.mean(axis=0)) * scale  # whole pixels, so no blur at scale 1
        transform = np.column_stack([scale * np.eye(2), shift])
        chip = warp(pixels, transform, (2 * half, 2 * half), channel_order=channel_order)

        def mirror(points: Floats) -> Floats:
            return swap_sides(np.column_stack([2 * half - 1 - points[:, 0], points[:, 1]]))

        first = self.locator.settle(chip, guess * scale + shift)
        second = mirror(self.locator.settle(chip[:, ::-1].copy(), mirror(first)))
        points: Floats = ((first + second) / 2 - shift) / scale
        return points
