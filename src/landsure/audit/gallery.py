"""Keeping pictures of the worst faces while an audit runs."""

from __future__ import annotations

import contextlib
import heapq
import math
import os

from landsure.audit.labels import Labels
from landsure.audit.photos import read_photo
from landsure.audit.pictures import Picture, picture_of
from landsure.audit.results import worst_first
from landsure.audit.scoring import Scores, Wanted
from landsure.errors import InputError


class Gallery:
    """Holds the pictures of the `size` worst faces so far, so that no image is decoded again."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, int, Picture]] = []

    @property
    def wanted(self) -> Wanted:
        """The faces that could still enter."""
        full = 0 < self._size == len(self._heap)
        return Wanted(self._heap[0][0] if full else -math.inf, self._size)

    def offer(self, row: int, error: float, picture: Picture) -> None:
        push = heapq.heappush if len(self._heap) < self._size else heapq.heappushpop
        push(self._heap, (error, -row, picture))

    def pictures(self, labels: Labels, scores: Scores) -> dict[int, Picture]:
        """The worst faces that have an image, in order. Those of an earlier run are made anew."""
        held = {-row: picture for _, row, picture in self._heap}
        order = worst_first(scores)
        pictures = {}
        for row in order[scores.table["decoded"][order]][: self._size].tolist():
            if row in held:
                pictures[row] = held[row]
                continue
            with contextlib.suppress(InputError, OSError):  # The image went during the run.
                path = labels.images[row]
                pixels = read_photo(path, os.path.getsize(path)).pixels
                pictures[row] = picture_of(pixels, labels.key_points[row])
        return pictures
