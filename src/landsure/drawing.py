"""Pictures of checked faces."""

from __future__ import annotations

import os
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from landsure.errors import InputError
from landsure.files import PathLike, atomic_write
from landsure.geometry import face_size
from landsure.images import ImageLike, to_rgb
from landsure.report import Report

PALETTE = ((213, 94, 0), (240, 228, 66), (86, 180, 233))
"""Vermilion, yellow and sky blue, from Okabe and Ito's palette for colour-blind readers."""
PALETTE_CONFIDENCES = (0.45, 0.75, 0.95)


def colour_of(confidence: float) -> tuple[int, int, int]:
    """The RGB colour of a confidence: vermilion for low or NaN, through yellow, to blue."""
    value = np.nan_to_num(confidence)
    red, green, blue = (
        round(float(np.interp(value, PALETTE_CONFIDENCES, channel)))
        for channel in zip(*PALETTE, strict=True)
    )
    return red, green, blue


def draw(
    image: ImageLike, faces: Iterable[tuple[ArrayLike, Report]], channel_order: str = "rgb"
) -> Image.Image:
    """Return a copy of the image that shows each face's (7, 2) key points and its report.

    Points are discs coloured by confidence, with a white line to where they probably belong. The
    frame around them is blue if the face is ok, and vermilion if not.
    """
    picture = Image.fromarray(to_rgb(image, channel_order))
    pen, reach = ImageDraw.Draw(picture), max(picture.size)
    for key_points, report in faces:
        points = np.clip(np.asarray(key_points, np.float64), -reach, 2 * reach)
        given = ~np.isnan(points).any(axis=1)
        if not given.any():
            continue
        size = float(np.nan_to_num(face_size(points)))
        radius, line = max(2.0, size / 40), max(1, round(size / 100))
        low, high = points[given].min(axis=0) - size / 4, points[given].max(axis=0) + size / 4
        pen.rectangle([*low, *high], outline=PALETTE[-1 if report.ok else 0], width=2 * line)
        for k in np.flatnonzero(given):
            if np.isfinite(report.refined[k]).all():
                pen.line([*points[k], *report.refined[k]], fill="white", width=line)
            confidence = report.key_point_confidence[k]
            colour = colour_of(report.confidence if np.isnan(confidence) else confidence)
            pen.ellipse([*(points[k] - radius), *(points[k] + radius)], colour, outline="black")
    return picture


def save_picture(picture: Image.Image, path: PathLike) -> None:
    """Write the picture, whole or not at all, in the format that its name ends with."""
    kind = Image.registered_extensions().get(os.path.splitext(path)[1].lower())
    if kind not in Image.SAVE:
        raise InputError(f"cannot tell an image format from {os.fspath(path)}: end it with .png")
    with atomic_write(path) as file:
        picture.save(file, kind)
