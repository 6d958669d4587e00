import contextlib
import sqlite3

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from landsure.datasets import load
from landsure.errors import InputError

SCHEMA = """
CREATE TABLE Faces (face_id INTEGER PRIMARY KEY, file_id TEXT, db_id TEXT);
CREATE TABLE FaceImages (image_id, db_id, file_id, filepath, bw, width, height);
CREATE TABLE FeatureCoords (face_id, feature_id, x, y, annot_type_id);
CREATE TABLE FaceRect (face_id, x, y, w, h, annot_type_id);
CREATE TABLE FaceMetaData (face_id, sex, occluded, glasses, bw, annot_type_id);
INSERT INTO Faces VALUES (7, 'a.jpg', 'flickr'), (8, 'a.jpg', 'flickr');
INSERT INTO FaceImages VALUES (1, 'flickr', 'a.jpg', '3/a.jpg', 0, 640, 480);
INSERT INTO FeatureCoords VALUES
    (7, 8, 99, 99, 2), (7, 11, 30.5, 21, 1), (7, 8, 10, 20, 1), (7, 1, -1, -1, 1), (8, 21, 5, 6, 1);
INSERT INTO FaceRect VALUES (7, 1, 2, 30, 40, 1);
INSERT INTO FaceMetaData VALUES (7, 'f', 0, 0, 0, 1);
"""


def database(path, script):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def test_database(put):
    image = put("é #?/flickr/3/a.jpg")
    path = database(put("é #?/aflw.sqlite"), SCHEMA)
    before = path.read_bytes()
    first, second = load(path.parent)
    assert first.image_path == second.image_path == image
    assert (first.layout, first.box) == ("aflw21", (1, 2, 31, 42))
    assert first.attributes == {"face_id": "7", "gender": "female"}
    assert_array_equal(first.key_points[:2], [[10, 20], [30.5, 21]])
    assert np.isfinite(first.points).sum() == 4
    assert_array_equal(second.key_points[6], [5, 6])
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("CREATE TABLE other (a);", "needs the tables"),
        (SCHEMA + "INSERT INTO FeatureCoords VALUES (8, 0, 1, 1, 1);", "face 8 has point 0"),
    ],
    ids=["tables", "index"],
)
def test_bad_database(put, script, message):
    with pytest.raises(InputError, match=message):
        load(database(put("aflw.sqlite"), script))


def test_mat_marks_missing_points(put, tmp_path):
    image = put("image00002.jpg")
    pt2d = np.arange(42.0).reshape(2, 21)
    pt2d[0, 3] = -1
    savemat(tmp_path / "image00002.mat", {"pt2d": pt2d, "roi": [1, 2, 3, 4]})
    savemat(tmp_path / "model.mat", {"other": 1})
    (face,) = load(tmp_path)
    assert (face.image_path, face.layout) == (image, "aflw21")
    assert_array_equal(face.points[2:4], [[2, 23], [np.nan, np.nan]])


def test_bad_mat(put, tmp_path):
    savemat(tmp_path / "a.mat", {"pt2d": np.ones((3, 21))})
    with pytest.raises(InputError, match="2 x n"):
        load(tmp_path / "a.mat")
    with pytest.raises(InputError, match="not a MATLAB file"):
        load(put("b.mat", "text"))
