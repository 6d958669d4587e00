"""Cutting a data set into chunks, each with a key that changes when its inputs do."""

from __future__ import annotations

import hashlib
import os
import pickle
import stat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from landsure import __version__
from landsure.audit.labels import Labels
from landsure.audit.scoring import Chunk, Settings

# A chunk is a fraction of a second's work, so Ctrl-C is prompt and loses little.
_MOST_IMAGES = 128
_MOST_FACES = 256
_MOST_BYTES = 2**22
_FEWEST_CHUNKS = 16


class Task(NamedTuple):
    """A chunk, the data set's index of each of its faces, and its key in the journal."""

    chunk: Chunk
    rows: NDArray[np.intp]
    key: bytes


def plan(labels: Labels, settings: Settings) -> tuple[list[Task], dict[int, str]]:
    """The tasks, with all faces of an image in one, and why the other faces are in none."""
    reasons = dict(labels.problems)
    faces: dict[str, list[int]] = {}
    for row, path in enumerate(labels.images):
        if row not in reasons:
            faces.setdefault(path, []).append(row)

    scoring = hashlib.sha256(pickle.dumps((__version__, *settings), protocol=4)).digest()
    most_images = min(_MOST_IMAGES, len(faces) // _FEWEST_CHUNKS + 1)
    tasks = []
    images: list[tuple[str, int, int]] = []
    rows: list[int] = []
    times: list[int] = []
    size = 0

    def close_chunk() -> None:
        chunk = Chunk(images, labels.key_points[rows])
        inputs = scoring + ascii((images, times)).encode() + chunk.key_points.tobytes()
        tasks.append(Task(chunk, np.array(rows), hashlib.sha256(inputs).digest()))

    for path, own in faces.items():
        status = _status(path)
        if isinstance(status, str):
            reasons.update(dict.fromkeys(own, status))
            continue
        images.append((path, status.st_size, len(own)))
        rows += own
        times.append(status.st_mtime_ns)
        size += status.st_size
        if len(images) == most_images or len(rows) >= _MOST_FACES or size > _MOST_BYTES:
            close_chunk()
            images, rows, times, size = [], [], [], 0
    if images:
        close_chunk()
    return tasks, reasons


def _status(path: str) -> os.stat_result | str:
    """A file's status, or why it cannot be an image."""
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return "the image was not found"
    except (OSError, ValueError) as error:
        return f"cannot open the image: {getattr(error, 'strerror', error)}"
    return status if stat.S_ISREG(status.st_mode) else "the image's name is not a file's"
