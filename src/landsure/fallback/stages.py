"""The kinds of stage from which ladders are built."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from landsure.align import MAX_CHIP_SIDE
from landsure.detectors import BoxDetector, Locator, PointDetector
from landsure.errors import InputError
from landsure.fallback.search import Candidate, Place, Search
from landsure.fallback.views import View

ALL_AROUND = (0, 30, -30, 60, -60, 90, -90, 120, -120, 150, -150, 180)
"""Every roll lies within 15 degrees of one of these. The likeliest come first."""

_THINNEST = 8  # no face fits a photo of fewer pixels across, and its turned views would be huge


class Stage(Protocol):
    """One rung of a ladder."""

    @property
    def name(self) -> str:
        """What `Detection.attempts` calls it."""

    def run(self, search: Search) -> None:
        """Scan views and examine boxes, and return once `search.finished`."""


@dataclass(frozen=True)
class _Detecting:
    """A stage with a box detector, a landmark detector and angles in degrees."""

    name: str
    boxes: BoxDetector
    points: PointDetector = field(default_factory=Locator)
    angles: Sequence[float] = (0,)

    def __post_init__(self) -> None:
        if any(isinstance(d, type) or not callable(d) for d in (self.boxes, self.points)):
            raise InputError(f"stage {self.name!r} needs detectors to call, such as Haar()")
        object.__setattr__(self, "angles", tuple(np.ravel(self.angles).astype(float).tolist()))
        if not self.angles or not all(map(math.isfinite, self.angles)):
            raise InputError(f"stage {self.name!r} needs at least one angle, and finite ones")

    def _examine_all(self, search: Search, view: View) -> None:
        thinnest = min(search.photo.height, search.photo.width) / view.step
        if not search.finished and thinnest >= _THINNEST:
            for box in search.scan(self.boxes, view):
                search.examine(view, box, self.boxes, self.points)


@dataclass(frozen=True)
class Sweep(_Detecting):
    """Scans the whole photo at each of `angles`, and checks every box.

    Attributes:
        max_pixels: the photo is halved until it has no more pixels than this.
        margin: pixels of border around the view, in which a face that fills the photo can be found.
        last_resort: run only until some face has passed.
    """

    max_pixels: int | None = None
    margin: int = 0
    last_resort: bool = False

    def run(self, search: Search) -> None:
        step = search.photo.step_for(self.max_pixels)
        for angle in self.angles:
            if not (self.last_resort and search.passed):
                self._examine_all(search, search.photo.whole(angle, step, self.margin))


@dataclass(frozen=True)
class Zoom(_Detecting):
    """Looks for ever smaller faces, doubling the resolution until it is the photo's own.

    Each level is scanned upright and at the angles of the faces found so far. The rest of
    `angles` follow if that is cheap, if the level has shown a new face, or if none has passed yet.

    Attributes:
        after_pixels: it starts one level finer than a `Sweep` with this `max_pixels`.
        cheap_pixels: a level is cheap if all its views together have no more pixels than this.
        max_pixels: the most pixels to scan at the likely angles of one level, and at the other
            angles of all levels together. Right angles, which need the fewest, go first.
    """

    angles: Sequence[float] = ALL_AROUND
    after_pixels: int = 40_000
    cheap_pixels: int = 3_000_000
    max_pixels: int = 26_000_000

    def run(self, search: Search) -> None:
        step, spare = search.photo.step_for(self.after_pixels), self.max_pixels
        while step > 1:
            step //= 2
            likely = [search.photo.whole(angle, step) for angle in self._likely_angles(search)]
            views = [search.photo.whole(angle, step) for angle in self.angles]
            rest = sorted((view for view in views if view not in likely), key=lambda v: v.pixels)
            known = len(search.passed)
            self._spend(search, likely, self.max_pixels)
            cheap = sum(view.pixels for view in views) <= self.cheap_pixels
            if cheap or len(search.passed) > known or not search.passed:
                spare = self._spend(search, rest, spare)

    def _spend(self, search: Search, views: list[View], budget: int) -> int:
        """Scan the views that fit a budget of pixels, and return what is left of it."""
        for view in views:
            if view.pixels <= budget and max(view.shape) <= MAX_CHIP_SIDE:
                budget -= view.pixels
                self._examine_all(search, view)
        return budget

    def _likely_angles(self, search: Search) -> list[float]:
        """Those of `angles` nearest to the faces so far, the commonest first, and the first one."""
        turns = np.subtract.outer([face.place.angle for face in search.passed], self.angles)
        nearest = np.abs((turns + 180) % 360 - 180).argmin(axis=1)
        votes = np.bincount(nearest, minlength=len(self.angles)).astype(float)
        votes[0] += 0.5
        return [self.angles[i] for i in np.argsort(-votes, kind="stable") if votes[i]]


@dataclass(frozen=True)
class Nearby(_Detecting):
    """Scans a small window around each failed candidate, turned further by each of `angles`.

    A candidate around which the detector then sees nothing was no face, and is dropped.

    Attributes:
        limit: the most candidates to look at again, the most promising first.
    """

    angles: Sequence[float] = (10, -10, 20, -20)
    limit: int = 32

    def run(self, search: Search) -> None:
        visited: list[Place] = []
        for candidate in sorted(search.failed, key=lambda failure: failure.risk):
            if search.finished or len(visited) >= self.limit:
                return
            place = candidate.place
            covered = any(place.overlaps(face.place) for face in search.passed)
            if search.first_time(self, candidate) and not covered:
                if any(map(place.matches, visited)):
                    continue
                visited.append(place)
                if not self._look_again(search, candidate):
                    search.failed = [c for c in search.failed if not c.place.matches(place)]

    def _look_again(self, search: Search, candidate: Candidate) -> bool:
        """Try each angle until a face passes. Returns whether there was any box."""
        place, seen = candidate.place, False
        face_pixels = 2 * getattr(self.boxes, "min_size", 48)
        side = round(1.8 * face_pixels)
        for turn in self.angles:
            view = View(place.angle + turn, place.size / face_pixels, place.centre, (side, side))
            for box in search.scan(self.boxes, view):
                seen = True
                retry = search.examine(view, box, self.boxes, self.points)
                if retry and retry.detection.report.ok:
                    return True
                search.first_time(self, retry)  # a retry is not retried
        return seen


@dataclass(frozen=True)
class BestBox(_Detecting):
    """The paper's stage: of all boxes at all `angles`, only the best scored is checked.

    It runs only if no face has passed, and its result replaces earlier failures. As in the paper,
    the checker alone decides, so it is meant for photos that are known to hold a face.

    Attributes:
        angle_penalty: taken off the score for each degree away from upright.
        min_face: boxes smaller than this share of the photo's shorter side are left out.
        max_pixels: the photo is halved until it has no more pixels than this.
    """

    angle_penalty: float = 0.01
    min_face: float = 0.2
    max_pixels: int | None = None

    def run(self, search: Search) -> None:
        photo = search.photo
        step, shorter = photo.step_for(self.max_pixels), min(photo.height, photo.width)
        if search.passed or shorter / step < _THINNEST:
            return
        scored = [
            (box[4] - self.angle_penalty * abs(angle), view, box)
            for angle in sorted(self.angles, key=abs)
            for view in [photo.whole(angle, step)]
            for box in search.scan(self.boxes, view)
            if Place.of_box(view, box).size >= self.min_face * shorter
        ]
        if scored:
            _, view, box = max(scored, key=lambda entry: entry[0])
            if chosen := search.examine(view, box, self.boxes, self.points, confirm=False):
                search.failed = [failure for failure in search.failed if failure is chosen]
