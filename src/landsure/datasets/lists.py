"""Text files that list many faces: MTFL, CelebA, WFLW and FDDB."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from landsure.datasets.face import Ellipse, Face, missing_points
from landsure.datasets.locate import IMAGE_SUFFIXES, NamedImages, split_suffix
from landsure.datasets.text import fault, filled, parse_count, parse_numbers, quote, read_lines

_MTFL_ATTRIBUTES = {
    "gender": {"1": "male", "2": "female"},
    "smile": {"1": "yes", "2": "no"},
    "glasses": {"1": "yes", "2": "no"},
    "pose": {"1": "left profile", "2": "left", "3": "frontal", "4": "right", "5": "right profile"},
}
_WFLW_ATTRIBUTES = ("pose", "expression", "illumination", "makeup", "occlusion", "blur")
_WFLW_COORDINATES = 2 * 98
_CELEBA_HEADER = (
    "lefteye_x lefteye_y righteye_x righteye_y nose_x nose_y "
    "leftmouth_x leftmouth_y rightmouth_x rightmouth_y"
)
_NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")


def list_format(head: str) -> str | None:
    """The name of the list format that a file starts in, or None."""
    lines = [text for _, text in itertools.islice(filled(head.splitlines()), 5)]
    if any(map(_is_celeba_header, lines)):
        return "celeba"
    for index, line in enumerate(lines):
        cells = line.split()
        if (trailing := _count_numbers(cells[::-1])) < len(cells):
            if _count_numbers(cells) >= _WFLW_COORDINATES:
                return "wflw"
            if trailing == 14 and _is_image(cells[-15]):
                return "mtfl"
        elif trailing == 6 and index == 2 and parse_count(lines[1]):
            return "fddb"
    return None


def read_mtfl(path: Path, images: NamedImages) -> Iterator[Face]:
    """Lines of a name, five 1-based x, five y, and codes for gender, smile, glasses and pose."""
    for number, text in filled(read_lines(path)):
        name, *cells = text.rsplit(maxsplit=14)
        if len(cells) != 14 or not _is_image(name):
            raise fault(path, number, f"expected an image and 14 numbers, not {quote(text)}")
        points = np.array(parse_numbers(cells[:10], path, number)).reshape(2, 5).T - 1
        attributes = {
            key: words.get(code, code)
            for (key, words), code in zip(_MTFL_ATTRIBUTES.items(), cells[10:], strict=True)
        }
        yield Face(images.find(name), points, "five_point", attributes, source=path, line=number)


def read_celeba(path: Path, images: NamedImages) -> Iterator[Face]:
    """A count and a header, then lines of a name and five points.

    The count is not enforced, because people cut the list down and leave it.
    """
    lines = filled(read_lines(path))
    for _, text in lines:
        if _is_celeba_header(text):
            break
    for number, text in lines:
        name, *cells = text.rsplit(maxsplit=10)
        if len(cells) != 10 or not _is_image(name):
            raise fault(path, number, f"expected an image and 10 numbers, not {quote(text)}")
        points = np.array(parse_numbers(cells, path, number)).reshape(5, 2)
        yield Face(images.find(name), points, "five_point", source=path, line=number)


def read_wflw(path: Path, images: NamedImages) -> Iterator[Face]:
    """Lines of 98 points, a box, six attributes and a name; the test subsets have only the ends."""
    for number, text in filled(read_lines(path)):
        *cells, rest = text.split(maxsplit=_WFLW_COORDINATES)
        *extras, name = rest.split(maxsplit=10)
        if not extras or not _NUMBER.fullmatch(extras[0]):
            extras, name = [], rest
        if len(cells) != _WFLW_COORDINATES or len(extras) not in (0, 10) or not _is_image(name):
            cause = "expected 196 coordinates, then a box, six attributes and an image"
            raise fault(path, number, cause)
        values = parse_numbers(cells + extras[:4], path, number)
        points = np.array(values[:_WFLW_COORDINATES]).reshape(-1, 2)
        face = Face(images.find(name), points, "wflw98", source=path, line=number)
        if extras:
            face.box = values[-4], values[-3], values[-2], values[-1]
            face.attributes = dict(zip(_WFLW_ATTRIBUTES, extras[4:], strict=True))
        yield face


def read_fddb(path: Path, images: NamedImages) -> Iterator[Face]:
    """For each image, its name without ".jpg", a count, and a line for each ellipse."""
    lines = filled(read_lines(path))
    for start, name in lines:
        number, text = next(lines, (start, ""))
        count = parse_count(text)
        if count is None:
            cause = f"expected the number of faces in {quote(name)}, not {quote(text)}"
            raise fault(path, number, cause)
        image = images.find(name if _is_image(name) else f"{name}.jpg")
        for _ in range(count):
            number, text = next(lines, (number, ""))
            cells = text.split()
            values = parse_numbers(cells[:5], path, number) if len(cells) == 6 else [math.nan]
            if any(map(math.isnan, values)):
                cause = f"{quote(name)} needs {count} ellipses of six numbers; found {quote(text)}"
                raise fault(path, number, cause)
            ellipse = Ellipse(*values)
            yield Face(
                image, missing_points(0), box=ellipse.box, ellipse=ellipse, source=path, line=number
            )


def _is_celeba_header(line: str) -> bool:
    return " ".join(line.lower().split()).endswith(_CELEBA_HEADER)


def _is_image(name: str) -> bool:
    return split_suffix(name)[1] in IMAGE_SUFFIXES


def _count_numbers(cells: list[str]) -> int:
    """How many cells from the start are numbers."""
    return sum(1 for _ in itertools.takewhile(_NUMBER.fullmatch, cells))
