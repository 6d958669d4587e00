"""Find the image that an annotation names or belongs to."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path

from landsure.datasets.text import fault

IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".png", ".bmp", ".pgm", ".ppm", ".tif", ".tiff", ".webp", ".gif", ".avif"}
)
AUDIT_JOURNAL, AUDIT_FIXED = "landsure-audit.sqlite", "fixed.csv"
"""The labels that an audit writes beside its journal are no part of a folder that has others."""

_FACE_NUMBER = re.compile(r"[_-]\d+$")
_LABEL_FOLDER = re.compile("anno|label|landmark|points|pts", re.IGNORECASE)
_IMAGE_FOLDER = re.compile("images?|imgs?|photos", re.IGNORECASE)


def fold(name: str) -> str:
    """A name without the differences that Windows and macOS ignore: case and accents' form."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", name).casefold()


def split_suffix(name: str) -> tuple[str, str]:
    """A file name's stem, and its suffix in lower case."""
    stem, dot, suffix = name.rpartition(".")
    return (stem, f".{suffix.lower()}") if dot else (name, "")


def walk(root: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder under `root` with its files' names, in name order, without hidden ones.

    Links are followed, each folder once. A folder that cannot be listed is an error.
    """
    seen = set()
    pending = [root]
    while pending:
        folder = pending.pop()
        real = os.path.realpath(folder)
        if real not in seen:
            seen.add(real)
            folders, files = list_folder(folder)
            yield folder, files
            pending.extend(folder / name for name in reversed(folders))


def list_folder(folder: Path) -> tuple[list[str], list[str]]:
    """The sorted names of a folder's subfolders and files, without hidden ones."""
    folders, files = [], []
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name == "__MACOSX":
                continue
            if entry.is_dir():
                folders.append(entry.name)
            elif entry.is_file():
                files.append(entry.name)
    return sorted(folders), sorted(files)


class NamedImages:
    """Turns the image names in a list into paths.

    Args:
        roots: Folders that the names may be relative to, likeliest first. The first that holds
            a named image is used from then on.
        moved: The first root may be a folder that the names pass through, as "photos" is for
            "photos/1.jpg" and "C:/work/photos/1.jpg".
    """

    def __init__(self, roots: Sequence[Path], moved: bool = False) -> None:
        self._moved = fold(os.path.basename(os.path.abspath(roots[0]))) if moved else None
        self._roots = [root for root in roots if root.is_dir()] or [roots[0]]
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, name: str) -> Path:
        """The image's path, or where it should be if it is missing."""
        name = name.replace("\\", "/")
        for root in self._roots:
            if found := self._find_in(root, name):
                self._roots = [root]
                return found
        if self._moved:
            parts = name.split("/")
            for start, folder in enumerate(parts[:-1], 1):
                if fold(folder) == self._moved and (
                    found := self._find_in(self._roots[0], "/".join(parts[start:]))
                ):
                    return found
        return self._roots[0] / name

    def _find_in(self, root: Path, name: str) -> Path | None:
        path = root / name
        return path if os.path.exists(path) else self._find_folded(root, name)

    def _find_folded(self, path: Path, name: str) -> Path | None:
        """Follow `name` from `path` as Windows and macOS would."""
        if name.startswith("/"):
            path = Path("/")
        for part in name.split("/"):
            if part in ("", ".", ".."):
                path = path / part
                continue
            matches = self._listing(path).get(fold(part), [])
            if part not in matches and len(matches) != 1:
                return None
            path = path / (part if part in matches else matches[0])
        return path

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = defaultdict(list)
            for name in os.listdir(folder) if _can_list(folder) else ():
                listing[fold(name)].append(name)
        return self._listings[folder]


class PairedImages:
    """Finds the image of an annotation file that describes one face.

    The image is the one beside the file with the same stem, with or without a face number such
    as "_2". Only a folder that holds no images looks elsewhere: in the rest of the data set, then
    around it. So a label that has lost its image does not take a namesake from another split.

    Args:
        listings: The data set's folders, each with its files' names.
        root: The data set's folder.
        images: A folder to search instead.
    """

    def __init__(self, listings: dict[Path, list[str]], root: Path, images: Path | None) -> None:
        self._listings = dict(walk(images)) if images else listings
        self._root = None if images else root
        self._stems: dict[Path, dict[str, list[str]]] = {}

    def find(self, source: Path, folder: Path, stem: str) -> Path:
        """The image for `stem`, labelled by `source` in `folder`, or where it should be."""
        base, suffix = split_suffix(stem)
        if suffix not in IMAGE_SUFFIXES:
            base, suffix = stem, ""
        beside = self._stems_in(folder)
        for key in (fold(base), fold(_FACE_NUMBER.sub("", base))):
            if beside:
                paths = [folder / name for name in beside.get(key, ())]
            else:
                holders = _nearest(folder, self._holders.get(key, ()))
                paths = [other / name for other in holders for name in self._stems[other][key]]
            if len(paths) > 1:
                paths = (
                    [path for path in paths if path.name == stem]
                    or [path for path in paths if path.stem == base]
                    or paths
                )
            if len(paths) > 1:
                raise fault(
                    source,
                    None,
                    f"its image could be {paths[0]} or {paths[1]}; remove one, or name a folder "
                    "with only the right images (images= or --images)",
                )
            if paths:
                return paths[0]
        return folder / (stem if suffix else f"{stem}.jpg")

    def _stems_in(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._stems:
            stems = self._stems[folder] = {}
            for name in self._listings.get(folder, ()):
                stem, suffix = split_suffix(name)
                if suffix in IMAGE_SUFFIXES:
                    stems.setdefault(fold(stem), []).append(name)
        return self._stems[folder]

    @cached_property
    def _holders(self) -> dict[str, list[Path]]:
        """The folders that hold an image of each stem."""
        if self._root is not None and not any(map(self._stems_in, self._listings)):
            around = filter(_can_list, _around(self._root))
            self._listings = {folder: list_folder(folder)[1] for folder in around}
            self._stems.clear()
        holders = defaultdict(list)
        for folder in self._listings:
            for stem in self._stems_in(folder):
                holders[stem].append(folder)
        return holders


def relative_names(folder: Path) -> Callable[[Path], str]:
    """A function that gives a path from `folder`, with forward slashes, right across links."""
    start = os.path.realpath(folder)

    @cache
    def prefix(parent: str) -> str:
        steps = os.path.relpath(os.path.realpath(parent), start).replace(os.sep, "/")
        return "" if steps == "." else f"{steps}/"

    def name_of(path: Path) -> str:
        parent, name = os.path.split(path)
        return prefix(parent) + name

    return name_of


def parent_of(folder: Path) -> Path:
    """The folder above, also for "." and ".."."""
    return folder / ".." if folder.name in ("", "..") else folder.parent


def _around(root: Path) -> list[Path]:
    """The folders outside `root` whose names, or its own, say that they belong together."""
    above = parent_of(root)
    own = Path(os.path.abspath(root))
    beside = list_folder(above)[0] if _can_list(above) else []
    if _LABEL_FOLDER.match(own.name):
        return [above, *(above / name for name in beside)]
    if _LABEL_FOLDER.match(own.parent.name):
        return [parent_of(above) / "images" / own.name]
    return [above / name for name in beside if _IMAGE_FOLDER.fullmatch(name)]


def _can_list(folder: Path) -> bool:
    return os.path.isdir(folder) and os.access(folder, os.R_OK | os.X_OK)


def _nearest(folder: Path, others: Iterable[Path]) -> list[Path]:
    """Those that share most names with `folder`, as "images/train" does with "labels/train"."""
    shared = {other: len(set(folder.parts) & set(other.parts)) for other in others}
    most = max(shared.values(), default=0)
    return [other for other, count in shared.items() if count == most]
