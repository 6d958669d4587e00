"""What the detection experiments share: turned photos, and a file that remembers Haar's boxes.

Haar takes nearly all of an experiment's time and does not depend on the bundled model, so with its
boxes on file the accuracy of a new model is measured quickly. Timed runs never use the file.
"""

import dataclasses
import hashlib
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import cv2
import numpy as np

from landsure.geometry import transform_points

FOLDER = Path(__file__).parents[1] / "out" / "detection"


@dataclasses.dataclass(frozen=True)
class Remembered:
    """A box detector that looks an image up by its pixels before it runs the real one."""

    detector: object
    store: sqlite3.Connection

    def __getattr__(self, name):
        return getattr(self.detector, name)

    def __call__(self, image):
        digest = hashlib.sha256(repr((self.detector, cv2.__version__, image.shape)).encode())
        digest.update(image)
        key = digest.digest()
        if row := self.store.execute("SELECT boxes FROM scans WHERE key = ?", [key]).fetchone():
            return np.frombuffer(row[0]).reshape(-1, 5)
        boxes = self.detector(image)
        self.store.execute("INSERT INTO scans VALUES (?, ?)", [key, boxes.tobytes()])
        return boxes


@contextmanager
def remembering(path: Path) -> Iterator:
    """Give a function that makes a ladder's box detectors use the file at `path`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as store:
        store.execute("CREATE TABLE IF NOT EXISTS scans (key BLOB PRIMARY KEY, boxes BLOB)")
        try:
            yield lambda ladder: [
                dataclasses.replace(stage, boxes=Remembered(stage.boxes, store)) for stage in ladder
            ]
        finally:
            store.commit()


def turn(image, points, degrees):
    """Turn an image and its points counter-clockwise, on a black canvas that holds all of it."""
    height, width = image.shape[:2]
    transform = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    size = np.round(np.abs(transform[:, :2]) @ (width, height)).astype(int)
    transform[:, 2] += (size - (width, height)) / 2
    turned = cv2.warpAffine(image, transform, size.tolist())
    return turned, transform_points(transform, points)
