"""The XML of dlib's imglab: images, their boxes, and each box's parts, 0-based."""

from __future__ import annotations

import math
import operator
import re
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.parsers import expat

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
from landsure.errors import InputError
from landsure.files import PathLike, atomic_write
from landsure.layouts import LAYOUTS, Layout

MAX_XML_DEPTH = 32
"""imglab's own files nest five deep."""

# The format cannot name a layout, so `write_imglab` puts it in the data set's name.
_NAMED_LAYOUT = re.compile(r"landsure layout: (\w+)")
_PART = operator.itemgetter("name", "x", "y")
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
    if parser.part_lines:
        layout, count, places = _place_parts(path, parser.part_lines, layout)
    parser.boxes.reverse()
    while parser.boxes:
        face, names = parser.boxes.pop()
        if names:
            given, face.points, face.layout = face.points, missing_points(count), layout
            face.points[[places[name] for name in names]] = given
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
    """Collects each box as a face with its parts in file order, and their names."""

    def __init__(self, path: Path, images: NamedImages) -> None:
        self.boxes: list[tuple[Face, tuple[str, ...]]] = []
        self.part_lines: dict[str, int] = {}
        self.layout: str | None = None
        self._path, self._images = path, images
        self._open: list[str] = []
        self._image = path
        self._face: Face | None = None
        self._parts: list[tuple[str, str, str]] = []
        self._lines: list[int] = []
        self._plain_names: dict[tuple[str, ...], tuple[str, ...]] = {}
        self._text: list[str] = []
        self._expat = expat.ParserCreate()
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.EntityDeclHandler = self._refuse_entity

    def parse(self) -> None:
        with open(self._path, "rb") as file:
            # Editors leave blank lines above the declaration, where XML allows none.
            head = file.read(2**16)
            blank = len(head) - len(head.lstrip())
            self._skipped_lines = head.count(b"\n", 0, blank)
            try:
                self._expat.Parse(head[blank:])
                for block in iter(lambda: file.read(2**20), b""):
                    self._expat.Parse(block)
                self._expat.Parse(b"", True)
            except InputError:
                raise
            except expat.ExpatError as error:
                raise self._fault(f"not valid XML: {expat.ErrorString(error.code)}") from None
            except (LookupError, ValueError) as error:
                raise self._fault(f"{error}; save the file as UTF-8 and declare that") from None

    @property
    def _line(self) -> int:
        return self._expat.CurrentLineNumber + self._skipped_lines

    def _fault(self, cause: str) -> InputError:
        return fault(self._path, self._line, cause)

    def _refuse_entity(self, *_: object) -> None:
        raise self._fault("entity declarations are not read; write their values in place")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._open.append(tag)
        if len(self._open) > MAX_XML_DEPTH:
            raise self._fault(f"elements nest deeper than the limit of {MAX_XML_DEPTH}")
        try:
            if tag == "part" and self._face is not None:  # nearly every element, so it comes first
                self._parts.append(_PART(attributes))
                self._lines.append(self._expat.CurrentLineNumber + self._skipped_lines)
            elif len(self._open) == 1 and tag != "dataset":
                raise self._fault(f"imglab's XML starts with <dataset>, not {quote(tag)}")
            elif self._open[-2:] == ["image", "box"]:
                self._start_box(attributes)
            elif tag == "image":
                self._image = self._images.find(attributes["file"].strip())
            elif self._open[-2:] in (["dataset", "name"], ["box", "label"]):
                self._text.clear()
                self._expat.CharacterDataHandler = self._text.append
        except KeyError as error:
            raise self._fault(f"<{tag}> has no attribute {error}") from None

    def _start_box(self, attributes: dict[str, str]) -> None:
        self._face, self._parts, self._lines = None, [], []
        if attributes.get("ignore", "0").strip() in ("0", "false"):
            cells = [attributes[key] for key in ("left", "top", "width", "height")]
            left, top, width, height = parse_numbers(cells, self._path, self._line)
            box = left, top, left + width - 1, top + height - 1
            self._face = Face(
                self._image, missing_points(0), box=box, source=self._path, line=self._line
            )

    def _end(self, tag: str) -> None:
        self._open.pop()
        if tag == "part":
            return
        self._expat.CharacterDataHandler = None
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
        names, xs, ys = zip(*self._parts, strict=True) if self._parts else ((), (), ())
        try:
            face.points = np.array(parse_numbers(xs + ys, self._path, self._line)).reshape(2, -1).T
        except InputError:
            for x, y, line in zip(xs, ys, self._lines, strict=True):  # to name the part's line
                parse_numbers((x, y), self._path, line)
            raise
        if names not in self._plain_names:
            self._plain_names[tuple(map(sys.intern, names))] = self._register(names)
        self.boxes.append((face, self._plain_names[names]))

    def _register(self, names: tuple[str, ...]) -> tuple[str, ...]:
        """The names without spaces and leading zeros. Most boxes of a file share theirs."""
        plain: dict[str, None] = {}
        for text, line in zip(map(str.strip, names), self._lines, strict=True):
            name = sys.intern(text.lstrip("0") or "0" if text.isdecimal() else text)
            if name in plain:
                raise fault(self._path, line, f"the box has two parts named {quote(name)}")
            plain[name] = None
            self.part_lines.setdefault(name, line)
        return tuple(plain)


def _place_parts(
    path: Path, lines: dict[str, int], layout: str | Layout | None
) -> tuple[str | Layout | None, int, dict[str, int]]:
    """The layout, its number of points, and the index of each part name in the file."""
    keys = [key_point_index(name) for name in lines]
    indices = [key for key in keys if key is not None]
    if len(indices) == len(keys):
        layout, places = layout_of_named(indices)
        return layout, LAYOUTS[layout].count, dict(zip(lines, places, strict=True))

    numbers = {}
    for (name, line), key in zip(lines.items(), keys, strict=True):
        number = parse_count(name)
        if number is not None and number < MAX_POINTS:
            numbers[name] = number
        elif key is None:
            cause = f"part {quote(name)} is neither a key point's name nor a number under 10,000"
            raise fault(path, line, cause)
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
