"""The state of one search for faces: what was scanned, what was found, and what passed."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from landsure.detectors import BoxDetector, Locator, PointDetector
from landsure.detectors.locator import EYES_ABOVE_CENTRE, place_mean_face
from landsure.detectors.protocols import scored_boxes
from landsure.errors import InputError
from landsure.fallback.judge import Judge
from landsure.fallback.results import Detection, roll_of
from landsure.fallback.views import Photo, View, clip_box
from landsure.geometry import face_size
from landsure.layouts import as_points, key_points

_CLOSE_UP_FACE = 256  # a landmark detector gets a face of at most this many pixels
_CLOSE_UP_SIDE = 2.5  # in a square of this many face sizes


@dataclass(frozen=True)
class Place:
    """Where a face is thought to be in the photo: its centre, size and roll."""

    centre: tuple[float, float]
    size: float
    angle: float

    @classmethod
    def of_box(cls, view: View, box: NDArray[np.float64]) -> Place:
        x, y = view.to_photo((box[:2] + box[2:4]) / 2).tolist()
        return cls((x, y), math.sqrt(np.prod(box[2:4] - box[:2])) * view.step, view.angle)

    @classmethod
    def of_points(cls, face: NDArray[np.float64]) -> Place:
        """The place of a box around these key points."""
        size, angle = float(face_size(face)), roll_of(face)
        x, y = face[:2].mean(axis=0).tolist()
        drop, radians = EYES_ABOVE_CENTRE * size, math.radians(angle)
        return cls((x + drop * math.sin(radians), y + drop * math.cos(radians)), size, angle)

    def overlaps(self, other: Place) -> bool:
        """Whether the two are too close to be different faces."""
        return math.dist(self.centre, other.centre) < 0.4 * max(self.size, other.size)

    def matches(self, other: Place) -> bool:
        """Whether they also agree in size and roll, so that looking at both repeats work."""
        turn = abs((self.angle - other.angle + 180) % 360 - 180)
        return self.overlaps(other) and turn <= 35 and 0.6 < self.size / other.size < 1 / 0.6


@dataclass(eq=False)
class Candidate:
    """A box's place, and the checked points that came of it."""

    place: Place
    detection: Detection

    @property
    def risk(self) -> tuple[float, float]:
        """Sorts the best first. Probabilities saturate, so the error breaks ties."""
        report = self.detection.report
        return report.failure_probability, report.estimated_error


class Search:
    """What the stages of a ladder share while they work on one photo.

    Attributes:
        photo: the image and its views.
        passed: the candidates that are ok, one for each face, with the place of their points.
        failed: those that are not.
        attempts: the names of the stages that have done any work.
    """

    def __init__(self, photo: Photo, judge: Judge, max_faces: int | None) -> None:
        self.photo = photo
        self.passed: list[Candidate] = []
        self.failed: list[Candidate] = []
        self.attempts: list[str] = []
        self._judge = judge
        self._max_faces = max_faces
        self._scans: dict[Hashable, NDArray[np.float64]] = {}
        self._done: set[Hashable] = set()
        self._stage = ""
        self._noted = False

    @property
    def finished(self) -> bool:
        """Whether as many faces have passed as were asked for."""
        return self._max_faces is not None and len(self.passed) >= self._max_faces

    def begin(self, stage: str) -> None:
        """Name the stage to which the following work belongs."""
        self._stage, self._noted = stage, False

    def first_time(self, *work: object) -> bool:
        """Whether this work, described by detectors and values, is new. It is remembered."""
        key = tuple(map(_identity, work))
        new = key not in self._done
        self._done.add(key)
        return new

    def scan(self, boxes: BoxDetector, view: View) -> NDArray[np.float64]:
        """The (n, 5) boxes in a view, best first. A detector sees each view at most once."""
        key = (_identity(boxes), view)
        if key not in self._scans:
            self._note_attempt()
            self._scans[key] = scored_boxes(boxes(self.photo.render(view, _wants_grey(boxes))))
        return self._scans[key]

    def examine(
        self,
        view: View,
        box: NDArray[np.float64],
        boxes: BoxDetector,
        points: PointDetector,
        confirm: bool = True,
    ) -> Candidate | None:
        """Find, check and file the landmarks in a box that `boxes` found in a view.

        `confirm` adds the judge's test that this is a face at all.
        Returns None if that face has passed already, if the work was done before, or if the
        landmark detector gave up.
        """
        box, place = box[:4], Place.of_box(view, box)
        if any(place.matches(face.place) for face in self.passed):
            return None
        if not self.first_time(points, place):
            return None
        self._note_attempt()
        found = self._landmarks(view, place, box, boxes, points)
        if found is None:
            return None
        face = key_points(found, getattr(points, "layout", None))
        extent = clip_box(view.extent(box), self.photo.grey.shape)
        report = self._judge(self.photo.grey, face, confirm)
        candidate = Candidate(place, Detection(face, extent, report, found, self._stage))
        self._file(candidate)
        return candidate

    def results(self) -> list[Detection]:
        """The faces that passed, best first; without any, the best attempt, if there was one."""
        ranked = sorted(self.passed or self.failed, key=lambda candidate: candidate.risk)
        kept = ranked[: self._max_faces if self.passed else 1]
        return [dataclasses.replace(c.detection, attempts=tuple(self.attempts)) for c in kept]

    def _note_attempt(self) -> None:
        if not self._noted:
            self.attempts.append(self._stage)
            self._noted = True

    def _landmarks(
        self,
        view: View,
        place: Place,
        box: NDArray[np.float64],
        boxes: BoxDetector,
        points: PointDetector,
    ) -> NDArray[np.float64] | None:
        """A landmark detector's points, in the photo's coordinates."""
        if isinstance(points, Locator):  # it turns and scales the face itself
            return points.settle(self.photo.grey, view.to_photo(place_mean_face(box)))
        step = max(1.0, place.size / _CLOSE_UP_FACE)
        side = math.ceil(_CLOSE_UP_SIDE * place.size / step)
        close_up = View(view.angle, step, place.centre, (side, side))
        image = self.photo.render(close_up, _wants_grey(points))
        found = points(image, _fit_box(image, close_up.box_from(view, box), boxes, points))
        if found is None or np.size(found) == 0:
            return None
        found = as_points(found, "a landmark detector's points")
        if found.ndim != 2:
            raise InputError(f"a landmark detector must return (count, 2), not {found.shape}")
        return close_up.to_photo(np.where(np.isinf(found), np.nan, found))

    def _file(self, candidate: Candidate) -> None:
        """Keep a failure for later stages; let a success compete with its duplicates."""
        if not candidate.detection.report.ok:
            self.failed.append(candidate)
            return
        candidate.place = Place.of_points(candidate.detection.key_points)
        rivals = [face for face in self.passed if face.place.overlaps(candidate.place)]
        if all(candidate.risk < rival.risk for rival in rivals):
            self.passed = [face for face in self.passed if face not in rivals] + [candidate]


def _identity(value: object) -> Hashable:
    """Equal detectors count as one, where they can be hashed."""
    try:
        hash(value)
    except TypeError:
        return "object", id(value)
    return value


def _wants_grey(detector: object) -> bool:
    return getattr(detector, "grey", False) is True


def _fit_box(
    image: NDArray[np.uint8], box: NDArray[np.float64], boxes: BoxDetector, points: PointDetector
) -> NDArray[np.float64]:
    """Reshape a box into the kind that the landmark detector was trained on.

    A box does not show which way the head is turned, so the new one is placed on located eyes.
    """
    source, target = getattr(boxes, "box_style", None), getattr(points, "box_style", None)
    if source is None or target is None or source == target:
        return box
    from landsure.eyes import LocatedEyes, convert_boxes  # the default ladder never needs them

    eyes = LocatedEyes(source).predict([image], box[None])
    return convert_boxes(box[None], source, target, eyes=eyes).reshape(4)
