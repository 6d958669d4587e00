"""The images of a comparison: those that are scored, and those kept apart for fitting."""

from __future__ import annotations

import hashlib
import os
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landsure import datasets
from landsure.datasets.locate import IMAGE_SUFFIXES, split_suffix, walk
from landsure.errors import InputError
from landsure.eyes.shapes import Floats
from landsure.files import PathLike
from landsure.layouts import Layout

FIT_SHARE = 0.2
"""The share of annotated images that `Corpus.set_aside` takes."""


@dataclass(frozen=True, eq=False)
class Corpus:
    """Images with their true eyes. Each is either fitted on or scored, never both.

    Attributes:
        paths: Each image's path, with links resolved.
        eyes: Each image's (faces, 2, 2) true eyes; empty for a face-free image.
        fitting: True for each image that is kept for fitting.
        left_out: Images that take no part, because one of their faces lacks an annotated eye: a
            detection of it would be neither right nor wrong.
        found_lists: The lists of true faces that were found in a folder, and not named.
    """

    paths: list[Path]
    eyes: list[Floats]
    fitting: NDArray[np.bool_]
    left_out: tuple[Path, ...] = ()
    found_lists: frozenset[Path] = frozenset()

    @classmethod
    def load(
        cls,
        faces: PathLike,
        no_faces: PathLike | None = None,
        fit: PathLike | None = None,
        *,
        layout: str | Layout | None = None,
        images: PathLike | None = None,
    ) -> Corpus:
        """Read the images to score, and optionally others to fit on.

        Args:
            faces: A data set that `landsure.datasets.load` reads, with every face annotated.
            no_faces: A folder of images that show no face.
            fit: Another data set, which shares no image with the first.
            layout: The layout of those faces, in either data set, that do not settle their own.
            images: The folder of the first data set's images, if they are not found.
        """
        scored, left_out, lists = _annotated(faces, layout, images)
        fitted, more_left_out, more_lists = (
            ({}, [], set[Path]()) if fit is None else _annotated(fit, layout, None)
        )
        left_out += more_left_out
        if twin := _shared_image(list(scored), list(fitted)):
            raise InputError(
                f"{twin} is both scored and fitted on, by name or as a copy; "
                "fit on a data set of other images"
            )
        annotated = {*scored, *fitted, *left_out}
        for path in () if no_faces is None else _images_in(Path(no_faces)):
            if path in annotated:
                raise InputError(
                    f"{path} has an annotated face, so it cannot count as face-free; "
                    "if the data set's folder holds detections too, move them out"
                )
            scored[path] = np.empty((0, 2, 2))
        eyes = scored | fitted
        fitting = np.arange(len(eyes)) >= len(scored)
        found_lists = frozenset(Path(os.path.realpath(path)) for path in lists | more_lists)
        return cls(list(eyes), list(eyes.values()), fitting, tuple(left_out), found_lists)

    def set_aside(self) -> Corpus:
        """Return the corpus with a fifth of its annotated images, always the same, for fitting."""
        annotated = np.flatnonzero([len(eyes) > 0 for eyes in self.eyes])
        shuffled = np.random.default_rng(0).permutation(annotated)
        fitting = np.zeros(len(self.paths), dtype=bool)
        fitting[shuffled[: round(FIT_SHARE * len(annotated))]] = True
        return replace(self, fitting=fitting)


def _annotated(
    path: PathLike, layout: str | Layout | None, images: PathLike | None
) -> tuple[dict[Path, Floats], list[Path], set[Path]]:
    """Return the true eyes in each usable image, the other images, and a folder's lists."""
    pairs, lists = defaultdict(list), set()
    for face in datasets.iter_faces(path, images=images):
        face.layout = face.layout or layout
        if face.line and face.source:
            lists.add(face.source)
        pairs[Path(os.path.realpath(face.image_path))].append(face.key_points[:2])
    usable = {}
    for image, rows in pairs.items():
        eyes = np.array(rows)
        if np.isfinite(eyes).all() and (eyes[:, 0] != eyes[:, 1]).any(axis=1).all():
            usable[image] = eyes
    if not usable:
        raise InputError(f"{path}: no image has both eyes of all its faces; use eye annotations")
    return usable, [image for image in pairs if image not in usable], lists - {Path(path)}


def _images_in(root: Path) -> list[Path]:
    paths = [
        Path(os.path.realpath(folder / name))
        for folder, names in walk(root)
        for name in names
        if split_suffix(name)[1] in IMAGE_SUFFIXES
    ]
    if not paths:
        raise InputError(f"{root}: found no images; name a folder of pictures without faces")
    return paths


def _shared_image(first: list[Path], second: list[Path]) -> Path | None:
    """Return a file of `second` that is in `first`, under its own name or another."""
    if same := set(first) & set(second):
        return min(same)
    sizes = {path: path.stat().st_size for path in first + second if second and path.is_file()}
    common = {sizes.get(path) for path in first} & {sizes.get(path) for path in second}
    digests = {
        path: hashlib.sha256(path.read_bytes()).digest() for path in sizes if sizes[path] in common
    }
    known = {digests[path] for path in first if path in digests}
    return next((path for path in second if digests.get(path) in known), None)
