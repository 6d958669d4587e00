"""Lines and numbers of annotation files, their limits, and errors that name the place."""

from __future__ import annotations

import io
import math
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from landsure.errors import InputError
from landsure.files import PathLike

MAX_FACE_FILE_BYTES = 2**22
"""For a file that describes one face; 478 points take 12 kB."""
MAX_LIST_FILE_BYTES = 2**32
"""For a file that lists many faces; COCO-WholeBody's largest is under 1 GB."""
MAX_LINE_CHARS = 2**20
MAX_POINTS = 10_000

_LARGEST_COORDINATE = 65_535  # The longest side that a JPEG can have.
_MISSING = frozenset({"", "na", "n/a", "#n/a", "null", "none"})
_DECIMAL_COMMA = re.compile(r"[+-]?\d*,\d+([eE][+-]?\d+)?")
_GROUPED = re.compile(r"[+-]?[1-9]\d?,\d{3}")
_GROUPED_WITH_POINT = re.compile(r"[+-]?[1-9]\d?,\d{3}\.\d+")
_GROUPED_WITH_COMMA = re.compile(r"[+-]?[1-9]\d?\.\d{3},\d+")


def fault(path: PathLike, line: int | None, cause: str) -> InputError:
    """An error that names the file, the line where there is one, and the cause."""
    return InputError(f"{path}: {cause}" if line is None else f"{path}, line {line}: {cause}")


def quote(text: str) -> str:
    """A short, printable form of a file's text, for a message."""
    return repr(text if len(text) <= 40 else text[:40] + "...")


def check_size(path: PathLike, size: int, limit: int) -> None:
    """Refuse a file of more than `limit` bytes."""
    if size > limit:
        raise fault(
            path,
            None,
            f"the file has {size:,} bytes, and the limit for its format is {limit:,}; "
            "check that it is an annotation file, or split it",
        )


def read_head(path: Path) -> str:
    """The start of a file, for recognising its format. Never fails on the content."""
    with open(path, encoding="utf-8-sig", errors="replace") as file:
        return file.read(2**16)


def read_text(path: PathLike, limit: int) -> str:
    """A whole UTF-8 file of at most `limit` bytes."""
    with io.FileIO(path) as file:
        check_size(path, os.fstat(file.fileno()).st_size, limit)
        data = file.readall()
    try:
        return data.decode().removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        raise _not_utf8(path, data.count(b"\n", 0, error.start) + 1) from None


def read_lines(path: PathLike) -> Iterator[str]:
    """Stream the lines of a UTF-8 file, each ending in "\\n" whatever the file uses."""
    check_size(path, os.stat(path).st_size, MAX_LIST_FILE_BYTES)
    # Bad bytes pass as surrogates, so that the message can name their line.
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARS + 1), ""), 1):
            if len(line) > MAX_LINE_CHARS:
                raise fault(path, number, f"the line has over {MAX_LINE_CHARS:,} characters")
            if not line.isascii():
                try:
                    line.encode()
                except UnicodeEncodeError:
                    raise _not_utf8(path, number) from None
            yield line


def filled(lines: Iterator[str] | Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each line's number and stripped text, without blank lines and # comments."""
    for number, line in enumerate(lines, 1):
        text = line.strip()
        if text and not text.startswith("#"):
            yield number, text


def parse_numbers(
    cells: Sequence[str], path: PathLike, line: int, names: Sequence[str] | None = None
) -> list[float]:
    """One line's coordinates, with decimal points or commas; NaN for an empty or "n/a" cell.

    Raises:
        InputError: A cell is no finite number, or could be read in two ways, as "1,234" can
            when no other cell shows what the comma means. `names` labels the cells.
    """
    try:
        values = list(map(float, cells if all(cells) else [cell or "nan" for cell in cells]))
        if math.isfinite(sum(values)) or not any(map(math.isinf, values)):
            return values
    except ValueError:
        pass
    cells = [cell.strip() for cell in cells]
    comma = any(map(_shows_decimal_comma, cells))
    point = any("." in cell and not _GROUPED_WITH_COMMA.fullmatch(cell) for cell in cells)
    values = []
    for index, cell in enumerate(cells):
        try:
            values.append(_parse_number(cell, comma, point))
        except ValueError as error:
            column = f" in column {names[index]}" if names else ""
            raise fault(path, line, f"{quote(cell)}{column} {error}") from None
    return values


def parse_count(text: str) -> int | None:
    """The value of a whole number of at most nine digits, or None."""
    return int(text) if text.isdecimal() and len(text) < 10 else None


def format_number(value: float) -> str:
    """A coordinate to six decimals, without trailing zeros."""
    return f"{value:.6f}".rstrip("0").rstrip(".")


def _not_utf8(path: PathLike, line: int) -> InputError:
    return fault(path, line, "this is not UTF-8 text; save the file as UTF-8")


def _shows_decimal_comma(cell: str) -> bool:
    if _GROUPED.fullmatch(cell):
        return abs(int(cell.replace(",", ""))) > _LARGEST_COORDINATE
    return bool(_DECIMAL_COMMA.fullmatch(cell) or _GROUPED_WITH_COMMA.fullmatch(cell))


def _parse_number(cell: str, comma: bool, point: bool) -> float:
    """`comma` and `point` say which decimal marks the line shows."""
    if cell.casefold() in _MISSING:
        return math.nan
    if _GROUPED_WITH_POINT.fullmatch(cell):
        cell = cell.replace(",", "")
    elif _GROUPED_WITH_COMMA.fullmatch(cell):
        cell = cell.replace(".", "").replace(",", ".")
    elif _GROUPED.fullmatch(cell.replace(".", ",")) and comma == point and (comma or "," in cell):
        raise ValueError(
            "may have a decimal mark or a thousands separator; "
            "save the numbers with decimal points and no thousands separators"
        )
    elif _GROUPED.fullmatch(cell) and point:
        cell = cell.replace(",", "")
    elif _DECIMAL_COMMA.fullmatch(cell):
        cell = cell.replace(",", ".")
    try:
        value = float(cell)
    except ValueError:
        raise ValueError("is not a number; correct it") from None
    if math.isinf(value):
        raise ValueError("is not a finite number; write nan for a missing point")
    return value
