"""Text files that describe one face: .pts, HELEN's text, BioID's .eye and IMM's .asf."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from landsure.datasets.face import Points
from landsure.datasets.text import (
    MAX_FACE_FILE_BYTES,
    fault,
    filled,
    format_number,
    parse_count,
    parse_numbers,
    quote,
    read_text,
)
from landsure.errors import InputError
from landsure.files import PathLike, atomic_write

_Line = tuple[int, str]

# A comma beside a space separates; one between digits may be a decimal comma.
_SEPARATOR = re.compile(r"\s*;\s*|\s*,\s+|\s+,?\s*")
_PTS_FIELD = re.compile(r"([A-Za-z_ ]+):\s*(.*)")
_PLAIN_PTS = re.compile(r"version: *1\s+n_points: *(\d{1,5})\s+\{\r?\n([^}]*)\}\s*")


def read_pts(path: PathLike) -> Points:
    """(n, 2) 0-based points from a 1-based .pts file, with or without its header.

    Raises:
        InputError: The file is malformed; the message names the line.
    """
    text = read_text(path, MAX_FACE_FILE_BYTES)
    points = _plain_pts(text)
    if points is None:
        points = _any_pts(path, list(filled(text.splitlines())))
    points -= 1
    return points


def write_pts(path: PathLike, points: ArrayLike) -> None:
    """Write (n, 2) 0-based points as a 1-based .pts file. A missing point is "nan nan"."""
    array = np.asarray(points, dtype=np.float64)
    if array.ndim != 2 or array.shape[1] != 2 or not len(array) or np.isinf(array).any():
        raise InputError(f"points must be finite or NaN, of shape (n, 2); got shape {array.shape}")
    rows = "".join(f"{format_number(x)} {format_number(y)}\n" for x, y in (array + 1).tolist())
    with atomic_write(path) as file:
        file.write(f"version: 1\nn_points: {len(array)}\n{{\n{rows}}}\n".encode())


def read_helen(path: PathLike) -> tuple[str, Points]:
    """The image's stem and the (194, 2) points of one of HELEN's annotation files."""
    lines = list(filled(read_text(path, MAX_FACE_FILE_BYTES).splitlines()))
    points = _points(path, lines[1:])
    if len(points) != 194:
        raise fault(path, lines[-1][0], f"HELEN's files have 194 points, not {len(points)}")
    return lines[0][1], points


def is_helen(head: str) -> bool:
    """Whether a file starts with a name, followed by lines of "x , y"."""
    lines = [text for _, text in filled(head[:400].splitlines())][:3]
    return (
        len(lines) == 3
        and "," not in lines[0]
        and all(re.fullmatch(r"-?[\d.]+\s*,\s*-?[\d.]+", line) for line in lines[1:])
    )


def read_eye(path: PathLike) -> Points:
    """(2, 2) left and right eye, as seen. The file gives the subject's left eye first."""
    lines = list(filled(read_text(path, MAX_FACE_FILE_BYTES).splitlines()))
    if len(lines) != 1:
        raise fault(path, lines[1][0] if lines else None, "expected one line of LX LY RX RY")
    return np.array(_numbers(path, lines[0], 4, "LX LY RX RY")).reshape(2, 2)[::-1].copy()


def read_asf(path: PathLike) -> tuple[str, Points]:
    """The image's name and the (n, 2) points, as fractions of its width and height."""
    lines = list(filled(read_text(path, MAX_FACE_FILE_BYTES).splitlines()))
    count = parse_count(lines[0][1]) if lines else None
    if not count:
        raise fault(path, lines[0][0] if lines else None, "expected the number of points")
    if not count < len(lines) <= count + 2:
        cause = f"expected {count} points and the image's name, not {len(lines) - 1} lines"
        raise fault(path, lines[-1][0], cause)
    points = []
    for number, text in lines[1 : count + 1]:
        cells = text.split()
        if len(cells) < 7:
            raise fault(path, number, f"expected seven fields or more, not {quote(text)}")
        points.append(parse_numbers(cells[2:4], path, number))
    name = lines[-1][1] if len(lines) == count + 2 else Path(path).stem
    return name.replace("\\", "/").rpartition("/")[2], np.array(points)


def _plain_pts(text: str) -> Points | None:
    """The points of a file just as 300-W writes it, which an audit reads by the thousand."""
    match = _PLAIN_PTS.fullmatch(text)
    if match is None:
        return None
    count, cells = int(match[1]), match[2].split()
    if not count or len(cells) != 2 * count or match[2].count("\n") != count:
        return None
    try:
        values = np.fromiter(map(float, cells), np.float64, 2 * count)
    except ValueError:
        return None
    return None if np.count_nonzero(np.isinf(values)) else values.reshape(-1, 2)


def _any_pts(path: PathLike, lines: list[_Line]) -> Points:
    declared = None
    start = 0
    while start < len(lines) and (field := _PTS_FIELD.fullmatch(lines[start][1])):
        if field[1].strip().lower() == "n_points":
            declared = parse_count(field[2])
            if declared is None:
                raise fault(path, lines[start][0], f"{quote(field[2])} is not a number of points")
        start += 1
    body = lines[start:]
    if body and body[0][1] == "{":
        if body[-1][1] != "}":
            raise fault(path, body[-1][0], "the file must end with }; it may be cut short")
        body = body[1:-1]
    points = _points(path, body)
    if declared not in (None, len(points)):
        cause = f"the header says {declared} points, and the file has {len(points)}"
        raise fault(path, lines[-1][0], cause)
    return points


def _points(path: PathLike, lines: Sequence[_Line]) -> Points:
    if not lines:
        raise fault(path, None, "the file has no points")
    return np.array([_numbers(path, line, 2, "x and y") for line in lines])


def _numbers(path: PathLike, line: _Line, count: int, meaning: str) -> list[float]:
    number, text = line
    cells = _SEPARATOR.split(text)
    if len(cells) == 1:
        cells = text.split(",")
    if len(cells) != count:
        raise fault(path, number, f"expected {meaning}, not {quote(text)}")
    return parse_numbers(cells, path, number)
