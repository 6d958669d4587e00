"""The paper's training, validation and test faces (its section 2.2)."""

import contextlib
import math
import sqlite3
from pathlib import Path
from typing import NamedTuple

import numpy as np

from landsure import KEY_POINTS, InputError, datasets
from landsure.evaluation import Samples

MAX_POSE = math.radians(15)


class Splits(NamedTuple):
    train: Samples
    validation: Samples
    test: Samples


def helen(folder: Path, seed: int) -> Splits:
    """HELEN's own test set. Validation takes a tenth of all faces from its training set."""
    train, test = (Samples.of(datasets.load(folder / part)) for part in ("trainset", "testset"))
    validation, train = train.split(round((len(train) + len(test)) / 10), seed)
    return Splits(train, validation, test)


def aflw(database: Path, seed: int, images: Path | None = None) -> Splits:
    """The faces with pitch and yaw under 15 degrees, with their images split 80, 10 and 10%."""
    faces = datasets.load(database, images=images)
    frontal = _frontal_ids(database)
    chosen = Samples.of([f for f in faces if f.attributes["face_id"] in frontal]).having(KEY_POINTS)
    tenth = round(len(np.unique(chosen.groups)) / 10)
    test, rest = chosen.split(tenth, seed)
    validation, train = rest.split(tenth, seed)
    return Splits(train, validation, test)


def _frontal_ids(database: Path) -> set[str]:
    query = "SELECT face_id FROM FacePose WHERE abs(pitch) < ? AND abs(yaw) < ?"
    address = f"{database.absolute().as_uri()}?mode=ro"
    try:
        with contextlib.closing(sqlite3.connect(address, uri=True)) as connection:
            return {str(key) for (key,) in connection.execute(query, (MAX_POSE, MAX_POSE))}
    except sqlite3.Error as error:
        raise InputError(f"{database} must be aflw.sqlite, with its poses: {error}") from None
