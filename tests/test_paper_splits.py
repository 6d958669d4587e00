"""The splits of `python -m benchmarks.paper`."""

import contextlib
import sqlite3

import numpy as np

from benchmarks.paper import splits


def test_helen_keeps_its_test_set(data):
    assert list(map(len, splits.helen(data / "helen", 0))) == [750, 120, 330]


def test_aflw_takes_frontal_faces_and_splits_them_by_image(tmp_path):
    poses = [(0.2, -0.25)] * 100 + [(0.27, 0), (0, -0.27)] * 10  # pitch and yaw; 15° is 0.262
    tables = {
        "Faces (face_id, file_id)": [(i, i // 2) for i in range(120)],
        "FaceImages (file_id, filepath)": [(i, f"0/{i}.jpg") for i in range(60)],
        "FacePose (face_id, roll, pitch, yaw)": [(i, 1, *pose) for i, pose in enumerate(poses)],
        "FeatureCoords (face_id, feature_id, x, y)": [
            (i, k, k, i) for i in range(120) for k in range(1, 22)
        ],
    }
    with contextlib.closing(sqlite3.connect(tmp_path / "aflw.sqlite")) as database, database:
        for table, rows in tables.items():
            database.execute(f"CREATE TABLE {table}")
            marks = ", ".join("?" * len(rows[0]))
            database.executemany(f"INSERT INTO {table} VALUES ({marks})", rows)

    parts = splits.aflw(tmp_path / "aflw.sqlite", 0)
    assert list(map(len, parts)) == [80, 10, 10]
    assert sorted(np.concatenate([part.truth[:, 0, 1] for part in parts])) == list(range(100))
    assert sum(len(set(part.images)) for part in parts) == 50
