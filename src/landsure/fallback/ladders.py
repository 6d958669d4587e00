"""Ready-made ladders, and `detect`, which climbs one."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

from landsure.checker import Checker
from landsure.detectors import BoxDetector, Haar, Locator, PointDetector
from landsure.errors import InputError
from landsure.fallback.judge import Judge
from landsure.fallback.results import Detection
from landsure.fallback.search import Search
from landsure.fallback.stages import ALL_AROUND, BestBox, Nearby, Stage, Sweep, Zoom
from landsure.fallback.views import Photo
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.images import ImageLike, whole_number

_THUMBNAIL_PIXELS = 40_000
_MARGIN = 12
_SECOND_CASCADE = "haarcascade_frontalface_alt2.xml"


def default_ladder(
    boxes: BoxDetector | None = None, points: PointDetector | None = None
) -> list[Stage]:
    """Stages from cheap to dear that find faces of any size and roll.

    They use Haar and the built-in locator, unless given other detectors.
    """

    def haar(**settings: Any) -> BoxDetector:
        return Haar(**settings) if boxes is None else boxes

    points = Locator() if points is None else points
    thumbnail = partial(Sweep, points=points, max_pixels=_THUMBNAIL_PIXELS, margin=_MARGIN)
    # Haar sees faces from 24 px, so each level of the zoom has one octave of sizes to itself.
    one_octave = haar(scale_factor=1.2, min_neighbors=1, max_size=50)
    # Another cascade, and a strict one, gives a second opinion on a failed candidate.
    nearby = Nearby("nearby", haar(min_neighbors=6, cascade=_SECOND_CASCADE), points)
    between = [angle + 15 for angle in ALL_AROUND]
    return [
        thumbnail("upright", haar(min_neighbors=1)),
        thumbnail("turned", haar(min_neighbors=1), angles=ALL_AROUND[1:]),
        nearby,
        Zoom("smaller", one_octave, points, after_pixels=_THUMBNAIL_PIXELS),
        thumbnail("between", haar(min_neighbors=0), angles=between, last_resort=True),
        nearby,
    ]


def paper_ladder(
    boxes: BoxDetector | None = None, points: PointDetector | None = None
) -> list[Stage]:
    """The two stages of Steger et al. for one face: -90 to 90 degrees by 45, then by 5.

    The paper checks with its joint SVR: train one, and pass it to `detect` as `checker`.
    """
    boxes = Haar() if boxes is None else boxes
    points = Locator() if points is None else points
    return [
        BestBox(name, boxes, points, range(-90, 91, step), max_pixels=640 * 480)
        for name, step in (("fast", 45), ("robust", 5))
    ]


def detect(
    image: ImageLike,
    *,
    max_faces: int | None = None,
    ladder: Iterable[Stage] | None = None,
    checker: Checker | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    threshold: float | None = None,
    channel_order: str = "rgb",
) -> list[Detection]:
    """Find the faces in an image, at any rotation, with checked landmarks; the best comes first.

    The stages of `ladder` run in order until `max_faces` faces have passed the check, for which
    `checker`, `tolerance` and `threshold` are as in `Checker.check`. If none passes, the list holds
    the best attempt, whose report is not ok; if nothing looked like a face, it is empty.
    """
    if max_faces is not None:
        max_faces = whole_number(max_faces, "max_faces", 1, 1_000_000)
    stages = as_stages(ladder)
    judge = Judge(checker or Checker.default(), tolerance, threshold)
    return climb(stages, Search(Photo(image, channel_order), judge, max_faces))


def as_stages(ladder: Iterable[Stage] | None) -> list[Stage]:
    """Validate a user's ladder; None stands for the default one."""
    if ladder is None:
        return default_ladder()
    stages = list(ladder) if isinstance(ladder, Iterable) else []
    if not stages or not all(hasattr(stage, "run") for stage in stages):
        raise InputError(
            "a ladder is a list of stages, such as default_ladder(boxes, points) gives"
        )
    return stages


def climb(stages: list[Stage], search: Search) -> list[Detection]:
    """Run the stages in order until the search is finished, and return its results."""
    for stage in stages:
        if not search.finished:
            search.begin(stage.name)
            stage.run(search)
    return search.results()
