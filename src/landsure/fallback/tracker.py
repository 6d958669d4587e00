"""Following one face through a video."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from landsure.checker import Checker
from landsure.detectors import Locator
from landsure.fallback.judge import Judge
from landsure.fallback.ladders import as_stages, climb
from landsure.fallback.results import Detection
from landsure.fallback.search import Place, Search
from landsure.fallback.stages import Stage
from landsure.fallback.views import Photo, View, clip_box
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.images import ImageLike, as_array, whole_number


class Tracker:
    """Refines the last good points in each frame, and detects again when confidence stays low.

    `patience` is the number of frames in a row without an ok face after which it detects again, so
    an empty scene costs one detection in that many frames. The other arguments are `detect`'s.
    A tracker belongs to one video and one thread.
    """

    def __init__(
        self,
        *,
        patience: int = 3,
        ladder: Iterable[Stage] | None = None,
        checker: Checker | None = None,
        tolerance: float = DEFAULT_TOLERANCE,
        threshold: float | None = None,
        channel_order: str = "rgb",
    ) -> None:
        self._patience = whole_number(patience, "patience", 1, 1_000_000)
        self._stages = as_stages(ladder)
        self._judge = Judge(checker or Checker.default(), tolerance, threshold)
        self._channel_order = channel_order
        self._locator = Locator()
        self.reset()

    def reset(self) -> None:
        """Forget the face, as after a cut: the next frame is searched afresh."""
        self._last: NDArray[np.float64] | None = None
        self._misses = self._patience

    def update(self, frame: ImageLike) -> Detection | None:
        """Return the face in the next frame, or None while there is none.

        A face that has just been lost comes back not ok until the tracker detects again. A face
        that was followed without detection has the stage "tracked".
        """
        pixels = as_array(frame, self._channel_order)
        face = None if self._last is None else self._follow(pixels, self._last)
        if not (face and face.report.ok):
            self._misses += 1
            if self._misses >= self._patience:
                self._last, self._misses = None, 0
                face = self._detect(pixels)
        if face and face.report.ok:
            self._last, self._misses = face.key_points, 0
        return face

    def _follow(self, pixels: NDArray[np.generic], start: NDArray[np.float64]) -> Detection:
        points = self._locator.settle(pixels, start, channel_order=self._channel_order)
        report = self._judge(pixels, points, confirm=True, channel_order=self._channel_order)
        place = Place.of_points(points)
        square = View(place.angle, place.size / 100, place.centre, (100, 100))
        box = clip_box(square.extent(np.array([0.0, 0, 99, 99])), pixels.shape)
        return Detection(points, box, report, points, "tracked", ("tracked",))

    def _detect(self, pixels: NDArray[np.generic]) -> Detection | None:
        faces = climb(self._stages, Search(Photo(pixels, self._channel_order), self._judge, 1))
        return faces[0] if faces and faces[0].report.ok else None
