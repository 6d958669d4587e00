"""CSV tables as programs and spreadsheets save them. All CSV input and output passes here."""

from __future__ import annotations

import codecs
import contextlib
import csv
import itertools
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

from landsure.datasets.text import fault, parse_numbers, quote, read_lines
from landsure.files import PathLike, atomic_write

HEADER_LINES = 50
"""How far down the header may stand, below titles and export details."""

_DELIMITERS = ",;\t|"
_FORMULA_START = ("=", "+", "-", "@", "\t", "\r", "\n")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")
_NOT_A_WORD = re.compile(r"[\W_]+")


@dataclass(slots=True)
class Row:
    """One data row. ``row["name"]`` is a cell's text, without surrounding spaces.

    Attributes:
        columns: The position of each named column, in the form that `column_name` gives.
    """

    path: PathLike
    line: int
    columns: dict[str, int]
    cells: list[str]

    def __getitem__(self, name: str) -> str:
        return self.cells[self.columns[name]].strip()

    def numbers(self, names: Sequence[str]) -> list[float]:
        """These cells as coordinates, NaN where empty. Ask for a row's numbers together."""
        cells = [self.cells[self.columns[name]] for name in names]
        return parse_numbers(cells, self.path, self.line, names)


def column_name(text: str) -> str:
    """A header cell in lower case with underscores: "Left eye X " gives "left_eye_x"."""
    return _NOT_A_WORD.sub("_", text.casefold()).strip("_")


def read_table(
    path: PathLike,
    required: Collection[str] | Callable[[list[str]], bool],
    expected: str | None = None,
) -> Iterator[Row]:
    """Stream the rows of a table separated by commas, semicolons, tabs or bars.

    Lines above the header, and empty rows, are passed over.

    Args:
        path: A UTF-8 file.
        required: The columns that mark the header, or a test of a line's column names.
        expected: What the header must have, in words, for the message if none is found.

    Raises:
        InputError: There is no such header, a name is repeated, or a row does not fit.
    """
    lines = read_lines(path)
    if callable(required):
        header = find_header(lines, required)
    else:
        header = find_header(lines, set(required).issubset)
        expected = expected or f"the columns {', '.join(required)}"
    if header is None:
        raise fault(
            path,
            None,
            f"found no header in the first {HEADER_LINES} lines; it needs {expected or 'names'}",
        )
    header_line, delimiter, names = header
    columns: dict[str, int] = {}
    for position, name in enumerate(names):
        if name and columns.setdefault(name, position) != position:
            raise fault(path, header_line, f"two columns are named {quote(name)}; rename one")
    least = max(columns.values()) + 1

    reader = csv.reader(_closed(lines), delimiter=delimiter, skipinitialspace=True)
    line = header_line + 1
    try:
        for cells in reader:
            if cells and cells[-1].endswith(_END) and len(cells[-1]) > len(_END):
                raise fault(path, line, "a quotation mark is never closed")
            if cells != [_END] and any(map(str.strip, cells)):
                if len(cells) < least or any(map(str.strip, cells[len(names) :])):
                    raise fault(path, line, _misfit(len(cells), len(names)))
                yield Row(path, line, columns, cells)
            line = header_line + reader.line_num + 1
    except csv.Error as error:
        raise fault(path, line, f"{error}; look for a quotation mark left open") from None


def find_header(
    lines: Iterable[str], is_header: Callable[[list[str]], bool]
) -> tuple[int, str, list[str]] | None:
    """The header's line number, its delimiter and its column names, or None."""
    for number, line in enumerate(itertools.islice(lines, HEADER_LINES), 1):
        for delimiter in sorted(_DELIMITERS, key=line.count, reverse=True):
            try:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            except csv.Error:
                continue
            names = [column_name(cell) for cell in cells]
            if any(names) and is_header(names):
                return number, delimiter, names
    return None


@contextlib.contextmanager
def write_table(
    path: PathLike, header: Sequence[str]
) -> Iterator[Callable[[Iterable[object]], object]]:
    """Give a function that writes a row. The file appears whole, or not at all.

    Pass users' text through `text_cell` or `path_cell`.
    """
    with atomic_write(path) as file:
        writer = csv.writer(codecs.getwriter("utf-8")(file, "backslashreplace"))
        writer.writerow(map(text_cell, header))
        yield writer.writerow


def text_cell(text: str) -> str:
    """Text that a spreadsheet will not run as a formula: an apostrophe goes before it."""
    return f"'{text}" if _is_formula(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def path_cell(path: str) -> str:
    """A relative path that a spreadsheet will not run as a formula, and that still opens."""
    return f"./{path}" if _is_formula(path) or path.startswith(" ") else path


# The csv module ends an open quotation at the end of the file without a word, swallowing the
# rows below it. A last line that no UTF-8 file can hold shows when that has happened.
_END = "\ud800"


def _closed(lines: Iterator[str]) -> Iterator[str]:
    return itertools.chain(lines, [_END])


def _is_formula(text: str) -> bool:
    return text.startswith(_FORMULA_START) or text.lstrip().startswith(_FORMULA_START)


def _misfit(found: int, wanted: int) -> str:
    remedy = (
        "put quotation marks around cells that hold the separator, such as decimal commas"
        if found > wanted
        else "complete or remove the row"
    )
    return f"the row has {found} cells and the header has {wanted}; {remedy}"
