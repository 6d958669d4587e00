"""Results of MediaPipe Tasks, turned into pixels. MediaPipe itself is never imported."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from landsure.errors import InputError
from landsure.images import ImageLike, as_array


def mediapipe_points(result: Any, image: ImageLike) -> NDArray[np.float64]:
    """Return the (faces, 478, 2) pixel positions in a `FaceLandmarker` result for `image`.

    MediaPipe's coordinates run from 0 at the image's left or top edge to 1 at the opposite edge,
    so the centre of the first pixel, which is our 0, lies half a pixel in.
    """
    if not hasattr(result, "face_landmarks"):
        raise InputError(
            f"expected the result of a MediaPipe FaceLandmarker; got a {type(result).__name__}"
        )
    faces = [[(point.x, point.y) for point in face] for face in result.face_landmarks]
    if not faces:
        return np.empty((0, 478, 2))
    height, width = as_array(image).shape[:2]
    return np.array(faces, dtype=np.float64) * (width, height) - 0.5
