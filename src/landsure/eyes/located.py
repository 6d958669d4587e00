"""Find the eyes in a face box with the built-in locator."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.detectors import Locator
from landsure.eyes.estimator import EyeEstimator
from landsure.eyes.shapes import (
    Floats,
    as_boxes,
    eye_distance,
    require_box_in_image,
    require_image_each,
)
from landsure.geometry import MEAN_FACE
from landsure.images import Images, run_batch

_MIRRORED = [1, 0, 2, 5, 4, 3, 6]  # the key point that each one becomes in a mirror
_MEAN_FACE_IN_EYE_DISTANCES = MEAN_FACE / eye_distance(MEAN_FACE[None, :2])


@dataclass(frozen=True)
class LocatedEyes:
    """The estimator that fails least. It needs no fitting, and is safe to share between threads.

    The locator settles on the face, and from there on the face's mirror image. The two looks err
    differently, so their mean is better than either.

    Attributes:
        start: The detector's coefficients, which say where to begin. Without them the box should
            be about the face's size, as Haar's, dlib's and YuNet's are.
        locator: By default the one that uses the bundled model.
    """

    start: EyeEstimator | None = None
    locator: Locator = field(default_factory=Locator)

    def predict(self, images: Images, boxes: ArrayLike, *, channel_order: str = "rgb") -> Floats:
        """Return the (n, 2, 2) eyes for n images with one box each, the left eye first."""
        boxes = as_boxes(boxes)
        require_image_each(images, boxes)
        eyes = np.empty((len(boxes), 2, 2))

        def work(arrays: list[NDArray[Any]], rows: slice, _: int) -> None:
            for pixels, box, pair in zip(arrays, boxes[rows], eyes[rows], strict=True):
                require_box_in_image(box, pixels.shape)
                pair[:] = self._locate(pixels, box, channel_order)[:2]

        run_batch(images, work, 2, channel_order)
        return eyes

    def _locate(self, pixels: NDArray[Any], box: Floats, channel_order: str) -> Floats:
        def mirror(points: Floats) -> Floats:
            return np.column_stack([pixels.shape[1] - 1 - points[:, 0], points[:, 1]])[_MIRRORED]

        if self.start is None:
            first = self.locator(pixels, box, channel_order=channel_order)
        else:
            eyes = self.start.predict(box[None])
            face = _MEAN_FACE_IN_EYE_DISTANCES * eye_distance(eyes) + eyes.mean(axis=1)
            first = self.locator.settle(pixels, face, channel_order=channel_order)
        second = self.locator.settle(pixels[:, ::-1], mirror(first), channel_order=channel_order)
        return (first + mirror(second)) / 2
