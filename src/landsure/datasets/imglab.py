"""The XML of dlib's imglab: images, their boxes, and each box's parts, 0-based."""

from __future__ import annotations

import math
import operator
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from landsure.datasets.face import Face, key_point_index, layout_of_named, missing_points
from landsure.datasets.locate import NamedImages, relative_names
from landsure.datasets.text import (
    MAX_LIST_FILE_BYTES,
    MAX_POINTS,
    check_size,
    fault,
    parse_count,
    parse_numbers,
    quote,
)
from landsure.datasets.xml_file import XmlFile
from landsure.errors import InputError
from landsure.files import PathLike, atomic_write
from landsure.layouts import LAYOUTS, Layout

MAX_XML_DEPTH = 32
"""imglab's own files nest five deep."""

# The format cannot name a layout, so `write_imglab` puts it in the data set's name.
_NAMED_LAYOUT = re.compile(r"landsure layout: (\w+)")
_NAME, _X, _Y = map(operator.itemgetter, ("name", "x", "y"))
_BOX = operator.itemgetter("left", "top", "width", "height")
_NOT_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})


def read_imglab(
    path: Path, images: NamedImages, layout: str | Layout | None = None
) -> Iterator[Face]:
    """A face for each box that is not marked ignore.

    A part's name is its index, so "10" follows "9", or the name of a key point. Parts that a box
    lacks are NaN. Without `layout`, numbers with gaps are taken as some of dlib's 68.
    """
    check_size(path, path.stat().st_size, MAX_LIST_FILE_BYTES)
    parser = _Parser(path, images)
    parser.parse()
    layout = layout or parser.layout
    count, places = 0, dict[str, int]()
    if parser.first_parts:
        layout, count, places = _place_parts(path, parser.first_parts, layout)
    rows = {names: np.array([places[name] for name in names]) for names in parser.orders.values()}
    parser.boxes.reverse()
    while parser.boxes:
        face, names = parser.boxes.pop()
        if names:
            given, face.points, face.layout = face.points, missing_points(count), layout
            face.points[rows[names]] = given
        yield face


def write_imglab(path: PathLike, faces: Iterable[Face]) -> None:
    """Write faces of one layout for dlib's tools, with image paths relative to the file.

    dlib reads whole pixels, so coordinates are rounded. A face without a box gets the extent of
    its points. Part names are padded with zeros, because dlib sorts them as text.
    """
    name_of = relative_names(Path(path).parent)
    boxes: dict[str, list[str]] = {}
    layouts = set()
    for face in faces:
        boxes.setdefault(name_of(face.image_path), []).append(_box_element(face))
        if len(face.points):
            layouts.add((face.layout if isinstance(face.layout, str) else None, len(face.points)))
    if len(layouts) > 1:
        raise InputError(f"{path}: the faces differ in layout; write a file for each layout")
    layout = layouts.pop()[0] if layouts else None
    name = f"landsure layout: {layout}" if layout else "landsure"
    with atomic_write(path) as file:
        file.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<dataset>\n')
        file.write(f"<name>{_escape(name)}</name>\n<images>\n".encode())
        for image, elements in boxes.items():
            body = "".join(elements)
            file.write(f'  <image file="{_escape(image)}">\n{body}  </image>\n'.encode())
        file.write(b"</images>\n</dataset>\n")


class _Parser:
    """Collects each box as a face with its parts in file order, and their names.

    Nearly every element is a part, so as little as possible is done for each. Parts are counted,
    and one's line is looked up only for an error.
    """

    def __init__(self, path: Path, images: NamedImages) -> None:
        self.boxes: list[tuple[Face, tuple[str, ...]]] = []
        self.first_parts: dict[str, int] = {}  # where each name first stands
        self.orders: dict[tuple[str, ...], tuple[str, ...]] = {}  # names as written, and plain
        self.layout: str | None = None
        self._path, self._images = path, images
        self._open: list[str] = []
        self._image = path
        self._face: Face | None = None
        self._parts: list[dict[str, str]] = []
        self._earlier_parts = 0
        self._text: list[str] = []
        self._xml = XmlFile(path)

    def parse(self) -> None:
        opened, parts = self._open, self._parts

        def start(tag: str, attributes: dict[str, str]) -> None:
            opened.append(tag)
            if tag == "part" and 1 < len(opened) <= MAX_XML_DEPTH:
                parts.append(attributes)
            else:
                self._start(tag, attributes)

        def end(tag: str) -> None:
            if opened.pop() != "part":
                self._end(tag)

        self._xml.parse(start, end)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) > MAX_XML_DEPTH:
            raise self._xml.fault(f"elements nest deeper than the limit of {MAX_XML_DEPTH}")
        try:
            if len(self._open) == 1 and tag != "dataset":
                raise self._xml.fault(f"imglab's XML starts with <dataset>, not {quote(tag)}")
            elif self._open[-2:] == ["image", "box"]:
                self._start_box(attributes)
            elif tag == "image":
                self._image = self._images.find(attributes["file"].strip())
            elif self._open[-2:] in (["dataset", "name"], ["box", "label"]):
                self._text.clear()
                self._xml.send_text(self._text.append)
        except KeyError as error:
            raise self._xml.fault(f"<{tag}> has no attribute {error}") from None

    def _start_box(self, attributes: dict[str, str]) -> None:
        self._face, line = None, self._xml.line
        self._earlier_parts += len(self._parts)
        self._parts.clear()
        if attributes.get("ignore", "0").strip() in ("0", "false"):
            left, top, width, height = parse_numbers(_BOX(attributes), self._path, line)
            box = left, top, left + width - 1, top + height - 1
            self._face = Face(self._image, missing_points(0), box=box, source=self._path, line=line)

    def _end(self, tag: str) -> None:
        self._xml.send_text(None)
        if tag == "box" and self._face is not None:
            self._end_box(self._face)
            self._face = None
        elif tag == "label" and self._face is not None:
            self._face.attributes = {"label": "".join(self._text).strip()}
        elif tag == "name":
            named = _NAMED_LAYOUT.fullmatch("".join(self._text).strip())
            if named and named[1] in LAYOUTS:
                self.layout = named[1]

    def _end_box(self, face: Face) -> None:
        parts = self._parts
        try:
            names = tuple(map(_NAME, parts))
            numbers = parse_numbers([*map(_X, parts), *map(_Y, parts)], self._path, self._xml.line)
        except (KeyError, InputError):
            self._blame_part()
            raise
        face.points = np.array(numbers).reshape(2, -1).T
        plain = self.orders.get(names)
        if plain is None:
            plain = self.orders[tuple(map(sys.intern, names))] = self._register(names)
        self.boxes.append((face, plain))

    def _blame_part(self) -> None:
        lines = XmlFile(self._path).lines_of("part", self._earlier_parts, len(self._parts))
        for part, line in zip(self._parts, lines, strict=False):
            if missing := [key for key in ("name", "x", "y") if key not in part]:
                raise fault(self._path, line, f"<part> has no attribute {missing[0]!r}") from None
            parse_numbers((part["x"], part["y"]), self._path, line)

    def _register(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """The names without spaces and leading zeros. Most boxes of a file share theirs."""
        plain: dict[str, None] = {}
        for part, text in enumerate(map(str.strip, names), self._earlier_parts):
            name = sys.intern(text.lstrip("0") or "0" if text.isdecimal() else text)
            if name in plain:
                raise _part_fault(self._path, part, f"the box has two parts named {quote(name)}")
            plain[name] = None
            self.first_parts.setdefault(name, part)
        return tuple(plain)


def _part_fault(path: Path, part: int, cause: str) -> InputError:
    return fault(path, next(iter(XmlFile(path).lines_of("part", part, 1)), None), cause)


def _place_parts(
    path: Path, first_parts: dict[str, int], layout: str | Layout | None
) -> tuple[str | Layout | None, int, dict[str, int]]:
    """The layout, its number of points, and the index of each part name in the file."""
    keys = [key_point_index(name) for name in first_parts]
    indices = [key for key in keys if key is not None]
    if len(indices) == len(keys):
        layout, places = layout_of_named(indices)
        return layout, LAYOUTS[layout].count, dict(zip(first_parts, places, strict=True))

    numbers = {}
    for (name, part), key in zip(first_parts.items(), keys, strict=True):
        number = parse_count(name)
        if number is not None and number < MAX_POINTS:
            numbers[name] = number
        elif key is None:
            cause = f"part {quote(name)} is neither a key point's name nor a number under 10,000"
            raise _part_fault(path, part, cause)
    if indices:
        raise fault(path, None, "some parts are numbered and some are named; use one kind")
    first, last = min(numbers.values()), max(numbers.values())
    known = LAYOUTS[layout] if isinstance(layout, str) else layout
    counts = {known.count} if known else {other.count for other in LAYOUTS.values()}
    if first == 1 and last == len(numbers) and last in counts:
        return layout, last, {name: number - 1 for name, number in numbers.items()}
    if known:
        return layout, max(known.count, last + 1), numbers
    some_of_68 = len(numbers) <= last < 68 and (last + 1 not in counts or last == 67)
    return ("ibug68", 68, numbers) if some_of_68 else (None, last + 1, numbers)


def _box_element(face: Face) -> str:
    given = np.flatnonzero(np.isfinite(face.points).all(axis=1))
    points = face.points[given]
    if face.box is not None and all(map(math.isfinite, face.box)):
        box = face.box
    elif len(points):
        box = (*points.min(axis=0), *points.max(axis=0))
    else:
        raise InputError(f"a face in {face.image_path} has neither points nor a box to write")
    left, top, right, bottom = (math.floor(value + 0.5) for value in box)
    size = f'width="{right - left + 1}" height="{bottom - top + 1}"'
    lines = [f'    <box top="{top}" left="{left}" {size}>\n']
    if "label" in face.attributes:
        lines.append(f"      <label>{_escape(face.attributes['label'])}</label>\n")
    digits = len(str(len(face.points) - 1))
    for index, (x, y) in zip(given.tolist(), np.floor(points + 0.5).tolist(), strict=True):
        lines.append(f'      <part name="{index:0{digits}}" x="{int(x)}" y="{int(y)}"/>\n')
    return "".join(lines) + "    </box>\n"


def _escape(text: str) -> str:
    if _NOT_XML.search(text):
        raise InputError(f"XML cannot hold the characters in {text!r}; rename it or write a CSV")
    return text.translate(_ESCAPES)
