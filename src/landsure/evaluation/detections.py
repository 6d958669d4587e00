"""A real detector's output, paired with the true points of a data set."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from landsure import datasets
from landsure.datasets import Face
from landsure.errors import InputError
from landsure.evaluation.samples import Samples
from landsure.files import PathLike
from landsure.geometry import face_error
from landsure.layouts import Layout, as_points, resolve


def load_detections(path: PathLike, layout: str | Layout | None = None) -> list[Face]:
    """Read a detector's output: anything that `datasets.load` reads, or an .npz.

    The .npz has the arrays `image` (n names) and `points` (n, count, 2), and may have `layout`.
    Image paths inside the folder of `path` are made relative to it, for `match_detections`.
    """
    path = Path(path)
    if path.suffix.lower() == ".npz":
        return _read_npz(path, layout)
    root = Path(os.path.abspath(path if path.is_dir() else path.parent))
    faces = datasets.load(path, layout=layout)
    for face in faces:
        image = Path(os.path.abspath(face.image_path))
        face.image_path = image.relative_to(root) if image.is_relative_to(root) else image
    return faces


def _read_npz(path: Path, layout: str | Layout | None) -> list[Face]:
    with open(path, "rb") as file:
        try:
            with np.load(file, allow_pickle=False) as arrays:
                names, points = arrays["image"].astype(str), as_points(arrays["points"])
                layout = layout or (str(arrays["layout"]) if "layout" in arrays else None)
            if points.ndim != 3 or names.shape != points.shape[:1]:
                raise ValueError(f"their shapes are {names.shape} and {points.shape}")
        except Exception as error:  # zipfile, zlib and NumPy each have errors of their own
            raise InputError(
                f"{path} must hold the arrays image (n names) and points (n, count, 2): {error}"
            ) from error
    found = resolve(layout, points.shape[1])
    return [Face(Path(n), p, found, source=path) for n, p in zip(names, points, strict=True)]


def _parts(path: PathLike) -> tuple[str, ...]:
    """The folders and the name, without the suffix that a file of points cannot tell."""
    return Path(os.path.splitext(os.path.normpath(path))[0]).parts


def match_detections(faces: Sequence[Face], detections: Sequence[Face]) -> Samples:
    """Pair detections with the annotated `faces` of the same image.

    A detection's relative `image_path` names the image whose path ends with it. Within an image,
    the pairs with the least total error are chosen. Whatever is left without a partner is dropped.
    """
    from scipy.optimize import linear_sum_assignment

    annotated: dict[tuple[str, ...], list[Face]] = {}
    for face in faces:
        annotated.setdefault(_parts(face.image_path.absolute()), []).append(face)
    by_ending: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
    for image in annotated:
        for start in range(len(image)):
            by_ending.setdefault(image[start:], []).append(image)

    detected: dict[tuple[str, ...], list[Face]] = {}
    for detection in detections:
        images = by_ending.get(_parts(detection.image_path), [])
        if len(images) > 1:
            first, second = (annotated[image][0].image_path for image in images[:2])
            raise InputError(
                f"the detection on {detection.image_path} could belong to {first} or {second}: "
                "name its folder too"
            )
        if images:
            detected.setdefault(images[0], []).append(detection)
    if not detected:
        example = f", such as {detections[0].image_path}," if detections else ""
        raise InputError(f"no detection's image{example} is in the data set")

    pairs, truth = [], []
    for image, found in detected.items():
        given = np.array([face.key_points for face in found])
        true = np.array([face.key_points for face in annotated[image]])
        with np.errstate(all="ignore"):
            errors = np.fmin(face_error(given[:, None], true[None]), 1e6)
        for row, column in zip(*linear_sum_assignment(errors), strict=True):
            pairs.append((annotated[image][column].image_path, given[row]))
            truth.append(true[column])
    return Samples.of(pairs, truth)
