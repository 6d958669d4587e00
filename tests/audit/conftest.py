import csv

import numpy as np
import pytest
from PIL import Image

from landsure.datasets import Face, write_csv


@pytest.fixture
def photo(astronaut):
    """The astronaut's face, small enough to decode quickly, at the same coordinates."""
    return Image.fromarray(astronaut[:260, :340])


@pytest.fixture
def make_dataset(tmp_path, photo):
    """Write labels.csv for pairs of an image's name and key points, and the images it lacks."""

    def make(faces):
        folder = tmp_path / "set"
        folder.mkdir(exist_ok=True)
        for name, _ in faces:
            if not (folder / name).exists() and not name.startswith("lost"):
                photo.save(folder / name, quality=90)
        labels = [Face(folder / name, np.array(points), "key7") for name, points in faces]
        write_csv(folder / "labels.csv", labels)
        return folder / "labels.csv"

    return make


@pytest.fixture
def drifting(make_dataset, astronaut_points):
    """48 images whose labels drift off the face, and a missing one."""
    faces = [(f"{n}.jpg", astronaut_points + n / 2) for n in range(48)]
    return make_dataset([*faces, ("lost.jpg", astronaut_points)])


@pytest.fixture
def rows():
    def read(path):
        with open(path, encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read
