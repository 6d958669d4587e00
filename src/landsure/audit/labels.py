"""A data set's labels, reduced to what an audit keeps of each face."""

from __future__ import annotations

import itertools
import os
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from landsure import layouts
from landsure.datasets import Face, iter_faces
from landsure.datasets.face import Points, missing_points
from landsure.errors import InputError
from landsure.files import PathLike
from landsure.layouts import Layout
from landsure.progress import track

_BLOCK = 1024


@dataclass
class Labels:
    """One entry a face, in the data set's order.

    Attributes:
        folder: What names are shown relative to, ending in a separator.
        key_points: (n, 7, 2).
        problems: Why a face has no key points, by its index.
        attributes: Each face's names and values, if they were asked for.
    """

    folder: str
    images: list[str] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)
    lines: list[int | None] = field(default_factory=list)
    key_points: Points = field(default_factory=lambda: np.empty((0, 7, 2)))
    problems: dict[int, str] = field(default_factory=dict)
    attributes: list[tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.images)

    def name(self, path: str) -> str:
        """A path as results show it: from the data set's folder if it lies in it."""
        return path.removeprefix(self.folder).replace(os.sep, "/")


def read_labels(
    dataset: Path,
    layout: str | Layout | None,
    images: PathLike | None,
    keep_attributes: bool,
    progress: bool,
) -> Labels:
    """Stream the faces of an absolute path. A broken file of one face becomes a problem.

    Raises:
        InputError: A list is malformed, or no face has key points.
    """
    labels = Labels(os.path.join(dataset if dataset.is_dir() else dataset.parent, ""))
    names: dict[tuple[str, ...], tuple[str, ...]] = {}

    def add(face: Face, problem: str | None) -> None:
        if problem:
            labels.problems[len(labels)] = problem
        labels.images.append(str(face.image_path))
        labels.sources.append(str(face.source))
        labels.lines.append(face.line)
        if keep_attributes:
            keys = tuple(face.attributes)
            values = tuple(map(sys.intern, face.attributes.values()))
            labels.attributes.append((names.setdefault(keys, keys), values))

    def on_error(source: Path, image: Path, error: Exception) -> None:
        add(Face(image, missing_points(0), source=source), str(error))

    def usable_faces() -> Iterator[tuple[int, Face]]:
        folder = None if images is None else Path(images).absolute()
        faces = iter_faces(dataset, layout=layout, images=folder, on_error=on_error)
        for face in track(faces, "Reading labels", progress and sys.stderr.isatty()):
            problem = _problem(face)
            add(face, problem)
            if problem is None:
                yield len(labels) - 1, face

    # Reducing faces by the block is several times as fast as one by one.
    blocks = []
    for kind, alike in itertools.groupby(usable_faces(), lambda item: item[1].layout):
        while block := list(itertools.islice(alike, _BLOCK)):
            points = np.array([face.points for _, face in block])
            blocks.append((np.array([row for row, _ in block]), layouts.key_points(points, kind)))
    if not blocks:
        raise InputError(f"no face can be checked; the first: {labels.problems[0]}")
    labels.key_points = np.full((len(labels), 7, 2), np.nan)
    for rows, points in blocks:
        labels.key_points[rows] = points
    return labels


def _problem(face: Face) -> str | None:
    if not len(face.points):
        return f"{face.source}: the face has no landmarks"
    if face.layout is None:
        try:
            layouts.resolve(None, len(face.points))
        except InputError as error:
            return f"{face.source}: {error} (layout= or --layout)"
    return None
