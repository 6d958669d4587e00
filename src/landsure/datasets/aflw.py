"""AFLW's SQLite database, and the MATLAB files of AFLW2000 and 300W-LP."""

from __future__ import annotations

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from landsure.datasets.face import Face, Points, missing_points
from landsure.datasets.locate import NamedImages
from landsure.datasets.text import MAX_FACE_FILE_BYTES, MAX_LIST_FILE_BYTES, check_size, fault

_FACES = """
    SELECT face_id, filepath FROM Faces JOIN FaceImages USING (file_id) ORDER BY face_id
"""
_TABLES = "SELECT lower(name) FROM sqlite_master WHERE type = 'table'"
_NEEDED = {"faces", "faceimages", "featurecoords"}
_GENDERS = {"m": "male", "f": "female"}


def is_aflw(path: Path) -> bool:
    """Whether a file is an SQLite database with AFLW's tables."""
    try:
        with _connect(path) as database:
            return _tables(database) >= _NEEDED
    except sqlite3.Error:
        return False


def read_aflw(path: Path, images: NamedImages) -> Iterator[Face]:
    """The faces in the order of their ids, with 21 points each, NaN where one is hidden."""
    check_size(path, path.stat().st_size, MAX_LIST_FILE_BYTES)
    try:
        with _connect(path) as database:
            faces = _read_faces(database, path, images)
    except (sqlite3.Error, LookupError, TypeError, ValueError) as error:
        raise fault(path, None, f"cannot be read as AFLW's database: {error}") from None
    return iter(faces)


def read_mat(path: Path) -> Points | None:
    """(n, 2) points from the 2 x n array `pt2d`, NaN where x is -1; None if there is none."""
    from scipy.io import loadmat

    check_size(path, path.stat().st_size, MAX_FACE_FILE_BYTES)
    with open(path, "rb") as file:
        try:
            array = loadmat(file, variable_names=["pt2d"]).get("pt2d")
        except Exception as error:  # SciPy raises a dozen types for a damaged file.
            raise fault(path, None, f"not a MATLAB file of version 7.2 or older: {error}") from None
    if array is None:
        return None
    if not isinstance(array, np.ndarray) or array.dtype.kind not in "fiu" or array.ndim != 2:
        raise fault(path, None, "pt2d must be a 2 x n array of numbers")
    if len(array) != 2 or not array.size or np.isinf(array).any():
        raise fault(path, None, f"pt2d must be 2 x n and finite; its shape is {array.shape}")
    points = np.array(array.T, dtype=np.float64, order="C")
    points[points[:, 0] == -1] = np.nan
    return points


def _connect(path: Path) -> contextlib.closing[sqlite3.Connection]:
    database = sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)
    database.row_factory = sqlite3.Row
    return contextlib.closing(database)


def _tables(database: sqlite3.Connection) -> set[str]:
    return {name for (name,) in database.execute(_TABLES)}


def _read_faces(database: sqlite3.Connection, path: Path, images: NamedImages) -> list[Face]:
    tables = _tables(database)
    if not tables >= _NEEDED:
        raise ValueError("it needs the tables Faces, FaceImages and FeatureCoords")
    faces = {
        key: Face(
            images.find(str(name)), missing_points(21), "aflw21", {"face_id": str(key)}, source=path
        )
        for key, name in database.execute(_FACES)
    }
    for face, row in _rows(database, "FeatureCoords", faces):
        point = float(row["x"]), float(row["y"])
        if row["feature_id"] not in range(1, 22) or np.isinf(point).any():
            raise ValueError(f"face {row['face_id']} has point {row['feature_id']!r} at {point}")
        if point != (-1, -1):
            face.points[int(row["feature_id"]) - 1] = point
    if "facerect" in tables:
        for face, row in _rows(database, "FaceRect", faces):
            x, y, width, height = (float(row[key]) for key in "xywh")
            face.box = x, y, x + width, y + height
    if "facemetadata" in tables:
        for face, row in _rows(database, "FaceMetaData", faces):
            if row["sex"] in _GENDERS:
                face.attributes = {**face.attributes, "gender": _GENDERS[row["sex"]]}
    return list(faces.values())


def _rows(
    database: sqlite3.Connection, table: str, faces: dict[int, Face]
) -> Iterator[tuple[Face, sqlite3.Row]]:
    """A table's rows with their faces. Of several annotation types, a face keeps its lowest."""
    columns = {row["name"].lower() for row in database.execute(f"PRAGMA table_info({table})")}
    kind = "annot_type_id" if "annot_type_id" in columns else "NULL"
    kinds: dict[int, object] = {}
    for row in database.execute(f"SELECT *, {kind} AS kind FROM {table} ORDER BY kind"):
        key = row["face_id"]
        if key in faces and kinds.setdefault(key, row["kind"]) == row["kind"]:
            yield faces[key], row
