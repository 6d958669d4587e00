"""Streaming an XML file through expat, with errors that name the line."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path
from xml.parsers import expat

from landsure.datasets.text import fault
from landsure.errors import InputError


class XmlFile:
    """One pass over a file. Entity declarations are refused."""

    def __init__(self, path: Path) -> None:
        self._path, self._skipped_lines = path, 0
        self._expat = expat.ParserCreate()
        self._expat.EntityDeclHandler = self._refuse_entity

    def parse(
        self, start: Callable[[str, dict[str, str]], None], end: Callable[[str], None] | None = None
    ) -> None:
        """Call `start(tag, attributes)` and `end(tag)` for each element."""
        self._expat.StartElementHandler, self._expat.EndElementHandler = start, end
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
                raise self.fault(f"not valid XML: {expat.ErrorString(error.code)}") from None
            except (LookupError, ValueError) as error:
                raise self.fault(f"{error}; save the file as UTF-8 and declare that") from None

    def lines_of(self, tag: str, first: int, count: int) -> list[int]:
        """The lines of `count` elements with this tag, from number `first` on."""
        lines: list[int] = []
        seen = 0

        def start(found: str, _: object) -> None:
            nonlocal seen
            seen += found == tag
            if found == tag and seen > first:
                lines.append(self.line)
            if len(lines) == count:
                raise StopIteration

        with contextlib.suppress(StopIteration):
            self.parse(start)
        return lines

    def send_text(self, receiver: Callable[[str], None] | None) -> None:
        """From now on, pass the text between tags to `receiver`."""
        self._expat.CharacterDataHandler = receiver

    @property
    def line(self) -> int:
        return self._expat.CurrentLineNumber + self._skipped_lines

    def fault(self, cause: str) -> InputError:
        return fault(self._path, self.line, cause)

    def _refuse_entity(self, *_: object) -> None:
        raise self.fault("entity declarations are not read; write their values in place")
