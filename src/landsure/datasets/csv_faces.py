"""A CSV with one face a row: an image column, and named or numbered coordinate columns."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from landsure.datasets.face import (
    Face,
    key_point_index,
    key_points_of,
    layout_of_named,
    missing_points,
)
from landsure.datasets.locate import NamedImages, relative_names
from landsure.datasets.table import Row, find_header, path_cell, read_table, text_cell, write_table
from landsure.datasets.text import fault, format_number, quote
from landsure.errors import InputError
from landsure.files import PathLike
from landsure.layouts import KEY_POINTS, LAYOUTS

IMAGE_COLUMNS = (
    *("image", "image_path", "image_name", "image_file"),
    *("file", "filename", "file_name", "path", "image_id"),
)
_NUMBERED = re.compile(
    r"(?P<axis>[xy])_?(?P<number>\d{1,4})|(?:(?:part|point|landmark|p)_?)?(\d{1,4})_?([xy])"
)
_SUMMARY_ROWS = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})
_EXPECTED = "a column image, and coordinates such as left_eye_x, left_eye_y or x0, y0"


def is_face_table(head: str) -> bool:
    """Whether a file's start has a header with an image column and landmarks."""
    return find_header(head.splitlines(), _is_header) is not None


def read_csv(path: Path, images: NamedImages) -> Iterator[Face]:
    """The faces of a table. Columns other than the image and the points become attributes."""
    columns = None
    for row in read_table(path, _is_header, _EXPECTED):
        columns = columns or _Columns.of(row)
        name = row[columns.image]
        if not name or name.casefold().rstrip(":") in _SUMMARY_ROWS:
            cause = f"{quote(name)} in column {columns.image} is no image; remove or fill the row"
            raise fault(path, row.line, cause)
        points = missing_points(columns.count)
        points.put(columns.positions, row.numbers(columns.coordinates))
        layout = columns.layout
        if layout is None and "layout" in row.columns and row["layout"]:
            layout = row["layout"]
            if layout not in LAYOUTS or LAYOUTS[layout].count != columns.count:
                cause = f"{quote(layout)} is not a layout of {columns.count} points"
                raise fault(path, row.line, cause)
        attributes = {key: row[key] for key in columns.others}
        yield Face(images.find(name), points, layout, attributes, source=path, line=row.line)


def write_csv(path: PathLike, faces: Iterable[Face]) -> None:
    """Write faces of one layout, with image paths relative to the file.

    `key7`, `five_point` and `eyes` get named columns; other layouts get x0, y0, ... and a column
    that names the layout. The first face's attributes give the other columns.

    Raises:
        InputError: There are no faces, or they differ in layout or attributes.
    """
    remaining = iter(faces)
    first = next(remaining, None)
    if first is None:
        raise InputError(f"{path}: there are no faces to write")
    coordinates, constant = _coordinate_columns(first)
    keys = [key for key in first.attributes if key not in ("image", *constant)]
    name_of = relative_names(Path(path).parent)
    with write_table(path, ["image", *constant, *keys, *coordinates]) as write_row:
        for face in itertools.chain([first], remaining):
            if (face.layout, len(face.points)) != (first.layout, len(first.points)):
                raise InputError(
                    f"{path}: {face.image_path} has another layout than {first.image_path}; "
                    "write a file for each layout"
                )
            if not face.attributes.keys() <= first.attributes.keys():
                raise InputError(f"{path}: {face.image_path} has attributes that the first lacks")
            write_row(
                [
                    path_cell(name_of(face.image_path)),
                    *constant.values(),
                    *(text_cell(face.attributes.get(key, "")) for key in keys),
                    *("" if math.isnan(v) else format_number(v) for v in face.points.flat),
                ]
            )


def _coordinate_columns(face: Face) -> tuple[list[str], dict[str, str]]:
    """The names of a face's coordinates, and the column that names their layout if they do not."""
    if face.layout in ("key7", "five_point", "eyes"):
        names = [KEY_POINTS[index] for index in key_points_of(str(face.layout))]
        return [f"{name}_{axis}" for name in names for axis in "xy"], {}
    numbered = [f"{axis}{number}" for number in range(len(face.points)) for axis in "xy"]
    return numbered, {"layout": face.layout} if isinstance(face.layout, str) else {}


@dataclass
class _Columns:
    """What each column of a table holds. `positions` index the flattened points."""

    image: str
    coordinates: list[str]
    positions: list[int]
    count: int
    layout: str | None
    others: list[str]

    @classmethod
    def of(cls, row: Row) -> _Columns:
        names = list(row.columns)
        named = _named(names)
        found = named or _numbered(names)
        _check_pairs(row.path, found)
        numbers = sorted({number for number, _ in found.values()})
        if named:
            layout, places = layout_of_named(numbers)
            count = LAYOUTS[layout].count
        elif numbers[0] > 1 or numbers[-1] - numbers[0] >= len(numbers):
            cause = "the numbered columns must count up from 0 or 1 without a gap"
            raise fault(row.path, None, cause)
        else:
            layout, places, count = None, list(range(len(numbers))), len(numbers)
        place = dict(zip(numbers, places, strict=True))
        image = next(name for name in IMAGE_COLUMNS if name in row.columns)
        used = {image, *found} if named else {image, *found, "layout"}
        positions = [2 * place[number] + "xy".index(axis) for number, axis in found.values()]
        others = [name for name in names if name not in used]
        return cls(image, list(found), positions, count, layout, others)


def _is_header(names: list[str]) -> bool:
    # Up to two numbered points are the corners of a box, not landmarks.
    return any(name in IMAGE_COLUMNS for name in names) and (
        bool(_named(names)) or len(_numbered(names)) > 4
    )


def _named(names: Sequence[str]) -> dict[str, tuple[int, str]]:
    """The key point and axis of each column such as left_eye_x or x_left_eye."""
    found = {}
    for name in filter(None, names):
        for point, axis in ((name[:-1], name[-1]), (name[1:], name[0])):
            if axis in "xy" and (index := key_point_index(point)) is not None:
                found[name] = index, axis
    return found


def _numbered(names: Sequence[str]) -> dict[str, tuple[int, str]]:
    """The number and axis of each column such as x0, y_12 or part_3_x."""
    matches = filter(None, map(_NUMBERED.fullmatch, names))
    return {match[0]: (int(match[2] or match[3]), match[1] or match[4]) for match in matches}


def _check_pairs(path: PathLike, found: dict[str, tuple[int, str]]) -> None:
    owners = {meaning: name for name, meaning in found.items()}
    for name, (number, axis) in found.items():
        other = "y" if axis == "x" else "x"
        if owners[number, axis] != name:
            raise fault(path, None, f"columns {name} and {owners[number, axis]} mean the same")
        if (number, other) not in owners:
            raise fault(path, None, f"the header has {name} but no {other} column to go with it")
