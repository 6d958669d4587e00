"""dlib's HOG face detector and its shape predictor (Kazemi and Sullivan)."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from landsure.detectors.loading import model_file, per_thread
from landsure.detectors.protocols import as_box, scored_boxes
from landsure.errors import InputError, ModelError
from landsure.extras import require
from landsure.images import ImageLike, to_grey

DEBIAN_MODEL = "/usr/share/dlib/shape_predictor_68_face_landmarks.dat"
_REMEDY = "name an unpacked shape predictor .dat file, or install Debian's libdlib-data"
_WINDOW = 80  # the side of the HOG detector's window, in pixels


@dataclass(frozen=True)
class DlibHog:
    """dlib's frontal face detector.

    Attributes:
        upsample: how often the image is doubled first; without that, faces need about 80 px.
        threshold: the lowest score that gives a box; below 0 it finds more, and more false ones.
    """

    upsample: int = 0
    threshold: float = 0.0

    grey: ClassVar[bool] = True
    box_style: ClassVar[str] = "dlib_hog"

    def __post_init__(self) -> None:
        if self.upsample < 0:
            raise InputError(f"upsample must be 0 or more; got {self.upsample}")
        require("dlib")

    @property
    def min_size(self) -> int:
        """The smallest face that it sees, in pixels."""
        return _WINDOW >> self.upsample

    def __call__(self, image: ImageLike) -> NDArray[np.float64]:
        """Return (n, 5) rows of left, top, right, bottom and score, highest first."""
        detector = per_thread(require("dlib").get_frontal_face_detector)
        # to_grey's copy is contiguous: in any other array dlib silently finds nothing.
        found, scores, _ = detector.run(to_grey(image), self.upsample, self.threshold)
        return scored_boxes(
            [
                (box.left(), box.top(), box.right(), box.bottom(), score)
                for box, score in zip(found, scores, strict=True)
            ]
        )


@dataclass(frozen=True)
class DlibPredictor:
    """dlib's shape predictor. It expects boxes shaped like `DlibHog`'s.

    Attributes:
        model: its .dat file; by default the 68-point model of Debian's libdlib-data, whose makers
            rule out commercial use.
    """

    model: str | os.PathLike[str] = DEBIAN_MODEL

    grey: ClassVar[bool] = True
    box_style: ClassVar[str] = "dlib_hog"

    def __post_init__(self) -> None:
        object.__setattr__(self, "model", model_file(self.model, _REMEDY))
        _load_predictor(os.fspath(self.model))

    @cached_property
    def layout(self) -> str | None:
        """The layout of dlib's 5-point and 68-point models; None for any other."""
        count = len(self(np.zeros((1, 1), np.uint8), (0, 0, 1, 1)))
        return {5: "dlib5", 68: "ibug68"}.get(count)

    def __call__(self, image: ImageLike, box: ArrayLike) -> NDArray[np.float64]:
        """Return the (count, 2) points of the face in the box x0, y0, x1, y1."""
        rectangle = require("dlib").rectangle(*(round(edge) for edge in as_box(box).tolist()))
        shape = _load_predictor(os.fspath(self.model))(to_grey(image), rectangle)
        return np.array([(point.x, point.y) for point in shape.parts()], dtype=np.float64)


@lru_cache(maxsize=2)
def _load_predictor(path: str) -> Any:
    """A predictor keeps no state and takes 100 MB, so threads share it."""
    try:
        return require("dlib").shape_predictor(path)
    except RuntimeError as error:
        raise ModelError(f"dlib cannot load {path}; {_REMEDY}") from error
