"""Recognise a data set's format, and read it."""

from __future__ import annotations

import functools
import hashlib
import math
import os
from collections.abc import Callable, Iterator
from pathlib import Path

from landsure.datasets import aflw, lists, point_files
from landsure.datasets.coco import read_coco
from landsure.datasets.csv_faces import is_face_table, read_csv
from landsure.datasets.face import Face
from landsure.datasets.imglab import read_imglab
from landsure.datasets.locate import (
    AUDIT_FIXED,
    AUDIT_JOURNAL,
    NamedImages,
    PairedImages,
    list_folder,
    parent_of,
    split_suffix,
    walk,
)
from landsure.datasets.text import fault, read_head
from landsure.errors import InputError
from landsure.files import PathLike
from landsure.images import read_image
from landsure.layouts import LAYOUTS, Layout, resolve

ErrorHandler = Callable[[Path, Path, Exception], None]

# Where a folder labels one image in several formats, the first in this order is read.
_FACE_FORMATS = ("pts", "asf", "mat", "helen", "eye")
_LIST_FORMATS = ("csv", "imglab", "coco", "aflw", "wflw", "mtfl", "celeba", "fddb")
_SUFFIXES = {
    ".pts": "pts",
    ".asf": "asf",
    ".mat": "mat",
    ".eye": "eye",
    ".csv": "csv",
    ".tsv": "csv",
    ".xml": "imglab",
    ".json": "coco",
    ".sqlite": "aflw",
    ".db": "aflw",
    ".txt": "text",
}
_READERS: dict[str, Callable[[Path, NamedImages], Iterator[Face]]] = {
    "csv": read_csv,
    "coco": read_coco,
    "aflw": aflw.read_aflw,
    "wflw": lists.read_wflw,
    "mtfl": lists.read_mtfl,
    "celeba": lists.read_celeba,
    "fddb": lists.read_fddb,
}
_KNOWN = (
    ".pts, .eye, .asf, .mat, CSV, imglab XML, COCO JSON, AFLW's database, "
    "or the text of HELEN, WFLW, MTFL, CelebA or FDDB"
)


def load(
    path: PathLike, *, layout: str | Layout | None = None, images: PathLike | None = None
) -> list[Face]:
    """Read every face of an annotation file, or of a folder and the folders in it.

    Args:
        path: The file or folder. Its format is recognised.
        layout: The layout of every face, for points whose format and number do not settle it.
        images: The folder of the images, if they are not where the format keeps them.

    Returns:
        The faces in the order of the files' names, and of each file. A face whose image is
        missing is kept.

    Raises:
        InputError: There are no faces, or a file is malformed or ambiguous.
    """
    return list(iter_faces(path, layout=layout, images=images))


def iter_faces(
    path: PathLike,
    *,
    layout: str | Layout | None = None,
    images: PathLike | None = None,
    on_error: ErrorHandler | None = None,
) -> Iterator[Face]:
    """Yield the faces of :func:`load` one at a time.

    If a folder's file for a single face cannot be read, or does not fit `layout`,
    ``on_error(file, image, error)`` is called instead of raising. A malformed list always raises.
    """
    path, folder = Path(path), None if images is None else Path(images)
    if folder is not None and not folder.is_dir():
        raise InputError(f"{folder}: there is no such folder of images")
    if isinstance(layout, str) and layout not in LAYOUTS:
        raise InputError(f"unknown layout {layout!r}; choose from {', '.join(LAYOUTS)}")
    empty = True

    def handle(source: Path, image: Path, error: Exception) -> None:
        nonlocal empty
        empty = False
        if on_error is None:
            raise error
        on_error(source, image, error)

    if path.is_dir():
        faces = _read_folder(path, layout, folder, handle)
    elif path.is_file():
        faces = _read_file(path, layout, folder)
    else:
        raise InputError(f"{path}: there is no such file or folder")
    for face in faces:
        empty = False
        yield face
    if empty:
        raise fault(path, None, f"found no faces; landsure reads {_KNOWN}")


def _with_layout(face: Face, layout: str | Layout | None) -> Face:
    if layout is None or not len(face.points):
        face.layout = face.layout or _layout_of_count(len(face.points))
        return face
    try:
        resolve(layout, len(face.points))
    except InputError as error:
        raise fault(face.source or face.image_path, face.line, str(error)) from None
    face.layout = layout
    return face


@functools.cache
def _layout_of_count(count: int) -> str | None:
    try:
        return resolve(None, count).name
    except InputError:
        return None


def _read_file(path: Path, layout: str | Layout | None, images: Path | None) -> Iterator[Face]:
    kind = _SUFFIXES.get(path.suffix.lower(), "text")
    if kind == "text":
        kind = _text_format(path) or "unknown"
    if kind in _LIST_FORMATS:
        yield from _read_list(kind, path, layout, images)
    elif kind in _FACE_FORMATS:
        paired = PairedImages({path.parent: list_folder(path.parent)[1]}, path.parent, images)
        face = _read_face(kind, path, path.parent, paired)
        if face is None:
            raise fault(path, None, "the file has no array named pt2d")
        yield _with_layout(face, layout)
    else:
        cause = "the format is not recognised" if path.stat().st_size else "the file is empty"
        raise fault(path, None, f"{cause}; landsure reads {_KNOWN}, with text in UTF-8")


def _read_folder(
    root: Path, layout: str | Layout | None, images: Path | None, on_error: ErrorHandler
) -> Iterator[Face]:
    listings = dict(walk(root))
    files: dict[str, list[tuple[Path, str]]] = {}
    for folder, names in listings.items():
        if AUDIT_FIXED in names and AUDIT_JOURNAL in names:
            names.remove(AUDIT_FIXED)
        for name in names:
            kind = _SUFFIXES.get(split_suffix(name)[1])
            if kind and kind not in _FACE_FORMATS:
                kind = _recognise(kind, folder / name)
            if kind:
                files.setdefault(kind, []).append((folder, name))
    if not files and (root / AUDIT_FIXED).is_file() and (root / AUDIT_JOURNAL).is_file():
        files["csv"] = [(root, AUDIT_FIXED)]

    paired = PairedImages(listings, root, images)
    labelled: set[str] = set()
    for kind in sorted(files, key=(_FACE_FORMATS + _LIST_FORMATS).index):
        if kind in _FACE_FORMATS:
            faces = _read_faces(kind, files[kind], layout, paired, on_error)
        else:
            faces = _read_lists(kind, [a / b for a, b in files[kind]], layout, images)
        if len(files) == 1:
            yield from faces
            return
        earlier = frozenset(labelled)
        for face in faces:
            if (image := os.path.abspath(face.image_path)) not in earlier:
                labelled.add(image)
                yield face


def _recognise(kind: str, path: Path) -> str | None:
    """The format of a file in a folder, where most files with its suffix hold other things."""
    if kind == "text":
        return _text_format(path)
    if kind == "aflw":
        return kind if aflw.is_aflw(path) else None
    head = read_head(path)
    if kind == "csv":
        return kind if is_face_table(head) else None
    if kind == "imglab":
        return kind if "<dataset" in head and "<images" in head else None
    is_coco = '"file_name"' in head or ('"annotations"' in head and '"image_id"' in head)
    return kind if is_coco and head.lstrip().startswith("{") else None


def _text_format(path: Path) -> str | None:
    head = read_head(path)
    if point_files.is_helen(head):
        return "helen"
    return lists.list_format(head) or ("csv" if is_face_table(head) else None)


def _read_faces(
    kind: str,
    files: list[tuple[Path, str]],
    layout: str | Layout | None,
    paired: PairedImages,
    on_error: ErrorHandler,
) -> Iterator[Face]:
    for folder, name in files:
        path = folder / name
        try:
            face = _read_face(kind, path, folder, paired)
            face = face and _with_layout(face, layout)
        except (InputError, OSError) as error:
            on_error(path, _image_if_clear(path, paired), error)
        else:
            if face is not None:
                yield face


def _image_if_clear(path: Path, paired: PairedImages) -> Path:
    try:
        return paired.find(path, path.parent, path.stem)
    except InputError:
        return path


def _read_face(kind: str, path: Path, folder: Path, paired: PairedImages) -> Face | None:
    """The face of a file that describes one; None for a MATLAB file of something else."""
    stem = split_suffix(path.name)[0]
    if kind == "pts":
        points = point_files.read_pts(path)
    elif kind == "eye":
        points = point_files.read_eye(path)
    elif kind == "helen":
        stem, points = point_files.read_helen(path)
    elif kind == "asf":
        stem, points = point_files.read_asf(path)
    elif (found := aflw.read_mat(path)) is not None:
        points = found
    else:
        return None
    face = Face(paired.find(path, folder, stem), points, source=path)
    if kind == "asf":
        face.points *= _size_of(face.image_path)
    elif kind == "mat" and len(points) == 21:
        face.layout = "aflw21"
    return face


def _size_of(image: Path) -> tuple[float, float]:
    """An image's width and height, or NaN: without them an .asf's points are unknown."""
    try:
        height, width = read_image(image).shape[:2]
    except (InputError, OSError):
        return math.nan, math.nan
    return width, height


def _read_lists(
    kind: str, paths: list[Path], layout: str | Layout | None, images: Path | None
) -> Iterator[Face]:
    """The faces of several lists, without those that repeat an earlier list, as subsets do."""
    seen: set[tuple[str, bytes]] = set()
    for path in paths:
        keys = set()
        for face in _read_list(kind, path, layout, images):
            if len(paths) > 1:
                labels = face.points.tobytes() or repr(face.box).encode()
                digest = hashlib.blake2b(labels, digest_size=16).digest()
                key = os.path.abspath(face.image_path), digest
                if key in seen:
                    continue
                keys.add(key)
            yield face
        seen |= keys


def _read_list(
    kind: str, path: Path, layout: str | Layout | None, images: Path | None
) -> Iterator[Face]:
    named = NamedImages([images], moved=True) if images else NamedImages(_image_roots(kind, path))
    faces = read_imglab(path, named, layout) if kind == "imglab" else _READERS[kind](path, named)
    return (_with_layout(face, layout) for face in faces)


def _image_roots(kind: str, path: Path) -> list[Path]:
    """Where each data set's archive keeps the images, after the list's own folder."""
    folder = path.parent
    above = parent_of(folder)
    celeba = "img_align_celeba" if "align" in path.name.lower() else "img_celeba"
    split = path.stem.removesuffix("_v1.0").rpartition("_")[2]
    names = {
        "aflw": ["flickr"],
        "celeba": [celeba, f"Img/{celeba}", f"{celeba}/{celeba}"],
        "coco": [split, f"{split}2017", f"images/{split}", "images", "."],
        "csv": [celeba, f"{celeba}/{celeba}"] if "celeba" in path.name.lower() else [],
        "fddb": ["originalPics", "."],
        "wflw": ["WFLW_images"],
    }.get(kind, [])
    bases = [folder, above, parent_of(above)] if kind == "wflw" else [folder, above]
    return [folder, *(base / name for base in bases for name in names)]
