"""A detector's output over a corpus: from running it, or from a CSV file in one of four forms."""

from __future__ import annotations

import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from landsure.boxes import as_boxes
from landsure.datasets import Row, read_table
from landsure.datasets.csv_faces import IMAGE_COLUMNS
from landsure.datasets.locate import fold
from landsure.datasets.text import fault, quote
from landsure.detectors import BoxDetector, YuNet
from landsure.detectors.protocols import scored_boxes
from landsure.errors import InputError
from landsure.eyes.corpus import Corpus
from landsure.eyes.shapes import Floats, as_eyes, circles_to_boxes, ellipses_to_boxes
from landsure.files import PathLike
from landsure.images import read_image, to_grey, to_rgb
from landsure.progress import track


@dataclass(frozen=True, eq=False)
class Detections:
    """What one detector found at one setting.

    Attributes:
        name: The detector.
        shapes: For each image of the corpus, (n, 4) boxes or (n, 2, 2) eyes.
        scores: For each image, the (n,) scores; all equal if the detector gives none.
        setting: The value of its tuning parameter, if it ran at several.
        preset: The `EyeEstimator` preset that describes its boxes, if there is one.
    """

    name: str
    shapes: Sequence[Floats]
    scores: Sequence[Floats]
    setting: str = ""
    preset: str | None = None

    @property
    def gives_eyes(self) -> bool:
        """Whether the shapes are eyes, which need no conversion."""
        return self.shapes[0].ndim == 3


def run_detector(
    detector: BoxDetector, corpus: Corpus, name: str, setting: str = "", *, progress: bool = False
) -> list[Detections]:
    """Run a detector on every image. YuNet gives a second result, with its own eyes."""
    convert = to_grey if getattr(detector, "grey", False) else to_rgb
    found, eyes = [], []
    for path in track(corpus.paths, f"{name} {setting}".strip(), progress):
        image = convert(read_image(path))
        if isinstance(detector, YuNet):
            boxes, points = detector.boxes_and_points(image)
            eyes.append(points[:, :2])
        else:
            boxes = scored_boxes(detector(image))
        found.append(boxes)
    shapes, scores = [rows[:, :4] for rows in found], [rows[:, 4] for rows in found]
    runs = [Detections(name, shapes, scores, setting, getattr(detector, "box_style", None))]
    return [*runs, Detections(f"{name}_eyes", eyes, scores, setting)] if eyes else runs


class _Form(NamedTuple):
    columns: tuple[str, ...]
    convert: Callable[[Floats], Floats]


def _sized_boxes(rows: Floats) -> Floats:
    return as_boxes(np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:]]))


def _ellipses(rows: Floats) -> Floats:
    if (np.abs(rows[:, 2]) > 2 * math.pi + 0.01).any():
        raise InputError("angle is in radians; for degrees, name the column angle_degrees")
    return ellipses_to_boxes(rows)


def _ellipses_in_degrees(rows: Floats) -> Floats:
    return ellipses_to_boxes(rows * [1, 1, math.pi / 180, 1, 1])


# The first form whose columns are all present is read, so eyes come before a box.
_FORMS = [
    _Form(
        ("left_eye_x", "left_eye_y", "right_eye_x", "right_eye_y"),
        lambda rows: as_eyes(rows.reshape(-1, 2, 2)),
    ),
    *(
        _Form(tuple(names.split()), as_boxes)
        for names in (
            "x0 y0 x1 y1",
            "x1 y1 x2 y2",
            "xmin ymin xmax ymax",
            "x_min y_min x_max y_max",
            "left top right bottom",
        )
    ),
    *(
        _Form(tuple(names.split()), _sized_boxes)
        for names in ("x y width height", "x y w h", "left top width height")
    ),
    *(
        form
        for centre in (("center_x", "center_y"), ("centre_x", "centre_y"), ("cx", "cy"), ("x", "y"))
        for form in (
            _Form(("major_radius", "minor_radius", "angle", *centre), _ellipses),
            _Form(("major_radius", "minor_radius", "angle_degrees", *centre), _ellipses_in_degrees),
            _Form((*centre, "radius"), circles_to_boxes),
        )
    ),
]
_SCORE_COLUMNS = ("score", "confidence", "conf", "probability")
_EXPECTED = (
    "a column image, and a box (x0, y0, x1, y1 or x, y, width, height), a circle (center_x, "
    "center_y, radius), an ellipse (major_radius, minor_radius, angle, center_x, center_y) or eyes "
    "(left_eye_x, left_eye_y, right_eye_x, right_eye_y)"
)


def read_detections(path: PathLike, corpus: Corpus, name: str | None = None) -> list[Detections]:
    """Read a CSV with a row for each detection. Circles and ellipses become their boxes.

    An image without a row, or with a row whose coordinates are all empty, has no detection. The
    columns `score` and `setting` are optional; there is one result for each setting.

    Args:
        path: The file. Images are named from its folder, or by any unambiguous end of their path.
        corpus: The images that the detector was run on.
        name: The detector's name; by default the file's.
    """
    if Path(os.path.realpath(path)) in corpus.found_lists:
        cause = "it lies in the data set's folder, so its eyes would count as true ones"
        raise fault(path, None, f"{cause}; move it out, or name the annotation file itself")
    images = _ImageIndex(corpus, Path(path).parent)
    settings: dict[str, list[tuple[int, int, list[float]]]] = {}
    form, image_column = _FORMS[0], ""
    numeric: list[str] = []
    for row in read_table(path, _is_header, _EXPECTED):
        if not numeric:
            form = _forms_of(list(row.columns))[0]
            numeric = [*form.columns, *[key for key in _SCORE_COLUMNS if key in row.columns][:1]]
            image_column = next(key for key in IMAGE_COLUMNS if key in row.columns)
        kept = settings.setdefault(row["setting"] if "setting" in row.columns else "", [])
        image, values = images.find(row, image_column), row.numbers(numeric)
        missing = [key for key, value in zip(numeric, values, strict=True) if math.isnan(value)]
        if missing and not set(form.columns) <= set(missing):
            raise fault(path, row.line, f"{missing[0]} is empty or NaN; fill or remove the row")
        if not missing and image is not None:
            kept.append((image, row.line, values))

    runs = []
    for setting, kept in (settings or {"": []}).items():
        kept.sort()
        width = len(form.columns)
        table = np.array([values for _, _, values in kept]).reshape(-1, len(numeric) or width)
        shapes = _convert(form, table[:, :width], path, [line for _, line, _ in kept])
        scores = table[:, width] if len(numeric) > width else np.zeros(len(table))
        starts = np.searchsorted([image for image, _, _ in kept], range(1, len(corpus.paths)))
        by_image = np.split(shapes, starts), np.split(scores, starts)
        runs.append(Detections(name or Path(path).stem, *by_image, setting))
    return runs


def _forms_of(names: list[str]) -> list[_Form]:
    return [form for form in _FORMS if set(form.columns) <= set(names)]


def _is_header(names: list[str]) -> bool:
    # With a third numbered point, x0, y0, x1, y1 are landmarks and not a box.
    landmarks = {"x0", "x1", "x2"} <= set(names) or {"x1", "x2", "x3"} <= set(names)
    forms = [form for form in _forms_of(names)[:1] if not (landmarks and "x1" in form.columns)]
    return bool(forms) and any(name in IMAGE_COLUMNS for name in names)


def _convert(form: _Form, rows: Floats, path: PathLike, lines: list[int]) -> Floats:
    """Convert all rows at once; if that fails, find the line to blame."""
    try:
        return form.convert(rows)
    except InputError:
        for row, line in zip(rows, lines, strict=True):
            try:
                form.convert(row[None])
            except InputError as error:
                cause = re.sub(r"^(box|circle|ellipse)e?s\[0\]", r"the \1", str(error))
                raise fault(path, line, cause) from None
        raise


class _ImageIndex:
    """Finds the corpus's image that a row names, perhaps by a path from another machine."""

    def __init__(self, corpus: Corpus, folder: Path) -> None:
        self._folder = folder
        self._paths = [*corpus.paths, *corpus.left_out]
        self._usable = len(corpus.paths)
        self._numbers = {str(path): number for number, path in enumerate(self._paths)}
        self._found: dict[str, int] = {}
        self._spellings: dict[int, tuple[str, ...]] = {}
        self._endings: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, path in enumerate(self._paths):
            for whole in (path, path.with_suffix("")):  # FDDB leaves the suffix out
                parts = tuple(fold(whole.as_posix()).split("/"))
                for start in range(len(parts)):
                    self._endings[parts[start:]].append(number)

    def find(self, row: Row, column: str) -> int | None:
        """Return the image's number, or None if the corpus leaves it out."""
        name = row[column]
        if name not in self._found:
            self._found[name] = self._search(row, name.replace("\\", "/"))
        return self._found[name] if self._found[name] < self._usable else None

    def _search(self, row: Row, name: str) -> int:
        exact = os.path.realpath(self._folder / name) if "\0" not in name else ""
        parts = tuple(part for part in fold(name).split("/") if part not in (".", ".."))
        endings = (self._endings.get(parts[start:]) for start in range(len(parts)))
        numbers = (
            [self._numbers[exact]] if exact in self._numbers else next(filter(None, endings), [])
        )
        if len(numbers) > 1:
            cause = f"could be {self._paths[numbers[0]]} or {self._paths[numbers[1]]}"
            raise fault(row.path, row.line, f"{quote(name)} {cause}; give more of its path")
        if not numbers:
            cause = "is not among the annotated or the face-free images; add it or remove its rows"
            raise fault(row.path, row.line, f"{quote(name)} {cause}")
        # "faces/1.jpg" and "scenes/1.jpg" end alike, but they cannot both be the one "1.jpg".
        folders = self._spellings.setdefault(numbers[0], parts[:-1])
        if any(a != b for a, b in zip(folders[::-1], parts[-2::-1], strict=False)):
            cause = f"and its namesake in {quote('/'.join(folders))} both lead to"
            remedy = "add the missing image or remove its rows"
            raise fault(
                row.path, row.line, f"{quote(name)} {cause} {self._paths[numbers[0]]}; {remedy}"
            )
        return numbers[0]
