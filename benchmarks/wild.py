"""The annotated faces of the data folder's `wild`, and real detectors' output on them."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from benchmarks.data import DATA
from landsure import datasets
from landsure.geometry import face_error
from landsure.images import read_image
from landsure.layouts import key_points

DETECTORS = ("dlib", "dlib_foreign_box", "clandmark", "yunet", "mediapipe")


@dataclass(frozen=True)
class Detections:
    names: list[str]
    images: list[np.ndarray]
    points: np.ndarray  # (n, 7, 2)
    truth: np.ndarray

    @property
    def error(self) -> np.ndarray:
        return face_error(self.points, self.truth)


def five_points(points: np.ndarray) -> np.ndarray:
    """Key points without the mouth centre and the chin."""
    reduced = points.copy()
    reduced[..., [4, 6], :] = np.nan
    return reduced


@cache
def faces() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Each face's image and true key points, by its name such as `afw/111076519_1.jpg`."""
    return {
        "/".join(face.image_path.parts[-2:]): (read_image(face.image_path), face.key_points)
        for part in ("300w", "afw", "ibug", "lfw.csv")
        for face in datasets.load(DATA / "wild" / part)
    }


@cache
def detections(detector: str, all_points: bool = False) -> Detections:
    """One detector's results, reduced to five points unless `all_points`."""
    with np.load(DATA / "wild" / "detections" / f"{detector}.npz") as file:
        names, points = file["image"].tolist(), key_points(file["points"], str(file["layout"]))
    images, truth = zip(*(faces()[name] for name in names), strict=True)
    given = points if all_points else five_points(points)
    return Detections(names, list(images), given, np.array(truth))
