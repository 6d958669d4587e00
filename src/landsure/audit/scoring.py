"""Scoring a chunk of a data set: the work that a thread or a Dask worker does."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from landsure.audit.photos import Photo, read_photo
from landsure.audit.pictures import Picture, picture_of
from landsure.checker import Checker
from landsure.datasets.face import Points, swap_sides
from landsure.errors import InputError
from landsure.report import BatchReport

# The journal stores this type's bytes, and the notes' numbers: a change needs a new format there.
SCORE = np.dtype(
    [
        ("decoded", "?"),
        ("ok", "?"),
        ("confidence", "<f8"),
        ("estimated_error", "<f8"),
        ("failure_probability", "<f8"),
        ("key_point_confidence", "<f4", 7),
        ("refined", "<f4", (7, 2)),
        ("note", "u1"),
        ("fixed", "<f4", (7, 2)),
    ]
)
NOTES = (
    "",
    "the labels fit with left and right swapped",
    "the labels fit the image as it is stored, without its EXIF rotation",
)
SWAPPED, STORED_FRAME = 1, 2

_REPORTED = ("ok", "confidence", "estimated_error", "failure_probability", "key_point_confidence")
_PIXELS_AT_ONCE = 2**21
_REFINEMENTS = 3


class Settings(NamedTuple):
    """Everything but the images and labels that scores depend on."""

    checker: Checker
    tolerance: float
    threshold: float
    fix: bool


class Chunk(NamedTuple):
    """Some images with all their faces.

    Attributes:
        images: Each image's path, its size in bytes, and its number of faces.
        key_points: (n, 7, 2), image by image.
    """

    images: list[tuple[str, int, int]]
    key_points: Points


class Wanted(NamedTuple):
    """Which faces need a picture: the `most` worst of those with an error over `cutoff`."""

    cutoff: float
    most: int


@dataclass
class Scores:
    """What was found about some faces.

    Attributes:
        table: A `SCORE` for each. `fixed` is NaN where there is no fix.
        reasons: Why a face was not scored, by its row.
        pictures: Pictures of some, by their rows.
        lasting: False if the system failed to read a file, which another run may manage.
    """

    table: NDArray[Any]
    reasons: dict[int, str] = field(default_factory=dict)
    pictures: dict[int, Picture] = field(default_factory=dict)
    lasting: bool = True

    @classmethod
    def unscored(cls, count: int) -> Scores:
        table = np.zeros(count, SCORE)
        table["estimated_error"], table["failure_probability"] = np.inf, 1
        for name in ("key_point_confidence", "refined", "fixed"):
            table[name] = np.nan
        return cls(table)


def score_chunk(settings: Settings, chunk: Chunk, wanted: Wanted) -> Scores:
    """Decode each image once and score its faces."""
    scores = Scores.unscored(len(chunk.key_points))
    photos: dict[int, Photo] = {}
    start = pixels = 0
    for path, size, count in chunk.images:
        rows = range(start, start + count)
        start += count
        try:
            photo = read_photo(path, size)
        except (InputError, OSError) as error:
            scores.reasons.update(dict.fromkeys(rows, str(error)))
            scores.lasting &= isinstance(error, InputError)
            continue
        photos.update(dict.fromkeys(rows, photo))
        pixels += photo.pixels.size
        del photo
        if pixels > _PIXELS_AT_ONCE:
            _score(settings, photos, chunk.key_points, wanted, scores)
            photos, pixels = {}, 0
    if photos:
        _score(settings, photos, chunk.key_points, wanted, scores)
    return scores


def _score(
    settings: Settings, photos: dict[int, Photo], key_points: Points, wanted: Wanted, scores: Scores
) -> None:
    rows = np.array(list(photos))
    report = _check(settings, photos, rows, key_points[rows], settings.threshold)
    scores.table["decoded"][rows] = True
    for name in (*_REPORTED, "refined"):
        scores.table[name][rows] = getattr(report, name)
    scores.reasons.update((row, why) for row, why in zip(photos, report.reason, strict=True) if why)
    worst = np.argsort(-report.estimated_error, kind="stable")[: wanted.most]
    for row in rows[worst[report.estimated_error[worst] > wanted.cutoff]].tolist():
        scores.pictures[row] = picture_of(photos[row].pixels, key_points[row])

    flagged = rows[~report.ok]
    if len(flagged):
        _explain(settings, photos, flagged, key_points, scores.table)
        if settings.fix:
            unexplained = flagged[scores.table["note"][flagged] == 0]
            _refine(settings, photos, unexplained, key_points, scores.table)


def _check(
    settings: Settings,
    photos: dict[int, Photo],
    rows: NDArray[np.intp],
    points: Points,
    threshold: float | None = None,
) -> BatchReport:
    images = [photos[row].pixels for row in rows.tolist()]
    return settings.checker.check_batch(
        images, points, "key7", tolerance=settings.tolerance, threshold=threshold, threads=1
    )


def _explain(
    settings: Settings,
    photos: dict[int, Photo],
    rows: NDArray[np.intp],
    key_points: Points,
    table: NDArray[Any],
) -> None:
    """Note the flagged faces that pass once a mistake of convention is undone."""
    guesses = [(SWAPPED, rows, swap_sides(key_points[rows]))]
    if turned := [row for row in rows.tolist() if photos[row].orientation]:
        shown = np.array([photos[row].shown(key_points[row]) for row in turned])
        guesses.append((STORED_FRAME, np.array(turned), shown))
    least = table["estimated_error"].copy()
    for note, tried, points in guesses:
        report = _check(settings, photos, tried, points)
        better = report.ok & (report.estimated_error < least[tried])
        explained = tried[better]
        least[explained] = report.estimated_error[better]
        table["note"][explained], table["fixed"][explained] = note, points[better]


def _refine(
    settings: Settings,
    photos: dict[int, Photo],
    rows: NDArray[np.intp],
    key_points: Points,
    table: NDArray[Any],
) -> None:
    """Move the given points to their refined places a few times, and keep the best that passes."""
    from landsure.fallback.judge import is_steady  # an audit without a fix never loads detection

    rows = rows[np.isfinite(table["refined"][rows]).all(axis=(1, 2))]
    missing = np.isnan(key_points[rows])
    refined, least = table["refined"][rows], table["estimated_error"][rows]
    for _ in range(_REFINEMENTS if len(rows) else 0):
        points = np.where(missing, np.nan, refined).astype(np.float64)
        report = _check(settings, photos, rows, points)
        better = report.ok & (report.estimated_error < least)
        least[better] = report.estimated_error[better]
        table["fixed"][rows[better]] = points[better]
        refined = report.refined

    # Refinement stops where the model is content, which it can be on a picture without a face.
    for row in rows[np.isfinite(table["fixed"][rows, 0, 0])].tolist():
        if not is_steady(photos[row].pixels, table["fixed"][row].astype(np.float64)):
            table["fixed"][row] = np.nan
