"""Training scenes: each face again with another pose, background, occluder, light and camera."""

from __future__ import annotations

import io
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageFilter
from scipy.ndimage import map_coordinates

from landsure.align import warp
from landsure.datasets.face import OTHER_SIDE
from landsure.geometry import face_size, transform_points
from landsure.progress import track
from landsure.training.network.textures import (
    Canvas,
    Grey,
    Textures,
    log_uniform,
    placing,
    to_bytes,
)

Points = NDArray[np.float64]
SCENE_SIDE = 1.6  # in face sizes
NON_FACE_SHARE = 0.1


@dataclass(frozen=True)
class Scenes:
    """Pictures and their true key points. A non-face has a plausible shape for its truth."""

    images: list[Grey]
    truth: Points  # (n, 7, 2)
    hidden: NDArray[np.bool_]  # (n, 7)
    is_face: NDArray[np.bool_]  # (n,)


def make_scenes(
    photos: Sequence[Grey], points: Points, count: int, rng: Generator, progress: bool = False
) -> Scenes:
    """Make `count` scenes from upright faces. Rare poses and expressions are used more often."""
    weights = _rarity(points).clip(0.8, 4)
    shares = np.cumsum(weights) / weights.sum()
    sources = rng.permutation(shares.searchsorted((np.arange(count) + 0.5) / count))
    is_face = rng.random(count) >= NON_FACE_SHARE
    textures = Textures(photos, max(20, count // 30), rng)
    made = [
        (_face_scene if real else _empty_scene)(photos[source], points[source], textures, rng)
        for source, real in track(zip(sources, is_face, strict=True), "scenes", progress, count)
    ]
    images, truth, hidden = zip(*made, strict=True)
    return Scenes(list(images), np.array(truth), np.array(hidden), is_face)


def _rarity(points: Points) -> NDArray[np.float64]:
    """How far each shape is from the usual one, in five main ways of varying. The mean is 1."""
    shapes = points[..., 0] + 1j * points[..., 1]
    eye_lines = np.exp(1j * np.angle(shapes[:, 1] - shapes[:, 0])) * face_size(points)
    upright = (shapes - shapes.mean(axis=1, keepdims=True)) / eye_lines[:, None]
    offsets = (upright - upright.mean(axis=0)).view(np.float64)
    scores = np.linalg.svd(offsets, full_matrices=False)[0][:, :5]
    return np.asarray(len(points) * np.mean(scores**2, axis=1))


def _framing(points: Points, rng: Generator) -> tuple[NDArray[np.float64], int, float]:
    """A map from photo to scene, the scene's side, and the face's size in it."""
    size = rng.uniform(85, 135) if rng.random() < 0.8 else log_uniform(rng, 30, 85)
    side = int(size * SCENE_SIDE)
    factor = size / float(face_size(points)) * np.exp(0.2j * rng.normal())
    matrix = placing(complex(*points.mean(axis=0)), 0j, factor)
    matrix = (np.eye(2) + rng.normal(0, 0.035, (2, 2))) @ matrix  # stretch and shear
    matrix[:, 2] += side / 2 + rng.uniform(-2, 2, 2)
    return matrix, side, size


def _face_scene(
    photo: Grey, points: Points, textures: Textures, rng: Generator
) -> tuple[Grey, Points, NDArray[np.bool_]]:
    if rng.random() < 0.5:
        photo, points = photo[:, ::-1], (points * [-1, 1] + [photo.shape[1] - 1, 0])[OTHER_SIDE]
    if rng.random() < 0.55:
        photo, points = _turn_head(photo, points, rng)
    matrix, side, size = _framing(points, rng)
    canvas = _surround(photo, points, matrix, side, textures, rng)
    truth = transform_points(matrix, points)
    hidden = np.zeros(7, bool)
    for _ in range(rng.choice(3, p=[0.62, 0.3, 0.08])):
        hidden |= _occlude(canvas, truth, size, textures, rng)
    return _photograph(canvas, size, rng), truth, hidden


def _empty_scene(
    photo: Grey, points: Points, textures: Textures, rng: Generator
) -> tuple[Grey, Points, NDArray[np.bool_]]:
    matrix, side, size = _framing(points, rng)
    kind, shape = rng.random(), transform_points(matrix, points)
    if kind < 0.04:
        canvas = np.full((side, side), rng.uniform(0, 255), np.float32)
    elif kind < 0.08:
        canvas = rng.normal(128, log_uniform(rng, 2, 90), (side, side)).astype(np.float32)
    elif kind < 0.26:
        face = _surround(photo, points, matrix, side, textures, rng)
        canvas = np.rot90(face, int(rng.integers(1, 4))).copy()
    elif kind < 0.46:  # swapped eyes: the face is upside down, with its eyes on the shape's
        matrix = -matrix
        matrix[:, 2] += shape[0] + shape[1]
        canvas = _surround(photo, points, matrix, side, textures, rng)
    else:
        canvas = textures.sample(side)
    return _photograph(canvas, size, rng), shape, np.ones(7, bool)


def _turn_head(photo: Grey, points: Points, rng: Generator) -> tuple[Grey, Points]:
    """Mimic more yaw and pitch, and other proportions, by sliding smooth bumps of the picture."""
    size = float(face_size(points))
    turned = np.sign(points[2, 0] - points[:2, 0].mean())
    motion = np.array([turned * rng.uniform(-0.04, 0.19), rng.normal(0, 0.07)]) * size
    bumps = [  # the centre, the reach each way, and the displacement
        (points.mean(axis=0), np.array([0.33, 0.45]) * size, motion),
        (points[2], np.array([0.1, 0.13]) * size, motion * 0.35),
        (points[4], np.array([0.25, 0.17]) * size, rng.normal(0, [0.012, 0.03]) * size),
        (points[rng.integers(7)], np.full(2, 0.16 * size), rng.normal(0, 0.018 * size, 2)),
    ]
    xs, ys = np.arange(photo.shape[1]), np.arange(photo.shape[0])
    source = np.array(np.meshgrid(ys, xs, indexing="ij"), np.float32)
    for centre, reach, shift in bumps:
        across, down = (
            np.exp(-0.5 * ((axis - centre[i] - shift[i]) / reach[i]) ** 2).astype(np.float32)
            for i, axis in enumerate((xs, ys))
        )
        source -= shift[::-1, None, None].astype(np.float32) * np.outer(down, across)
    moved = points
    for _ in range(12):  # solve moved - displacement(moved) = points
        moved = points + sum(
            shift * np.exp(-0.5 * (((moved - centre - shift) / reach) ** 2).sum(1, keepdims=True))
            for centre, reach, shift in bumps
        )
    return map_coordinates(photo, source, order=1, mode="nearest"), moved


def _surround(
    photo: Grey,
    points: Points,
    matrix: NDArray[np.float64],
    side: int,
    textures: Textures,
    rng: Generator,
) -> Canvas:
    """Place the photo in the scene. Its edge varies, so that it tells nothing about the face."""
    kind, shape = rng.random(), (side, side)
    if kind < 0.1:  # a tight crop, with edge pixels repeated
        return warp(photo, matrix, shape).astype(np.float32)
    pad = 48
    padded_matrix = matrix.copy()
    padded_matrix[:, 2] -= matrix[:, :2] @ [pad, pad]
    canvas = warp(np.pad(photo, pad, "symmetric"), padded_matrix, shape).astype(np.float32)
    if kind < 0.2:
        return canvas

    ramps, softness = [], rng.uniform(2, 14)
    for axis in (1, 0):
        length, along = photo.shape[1 - axis], points[:, axis]
        low = min(rng.uniform(-26, 8), along.min() - 8 - softness)
        high = max(length - rng.uniform(-26, 8), along.max() + 3 + softness)
        at = np.arange(-pad, length + pad, dtype=np.float32)
        ramps.append((np.minimum(at - low, high - at) / softness).clip(0, 1))
    alpha = warp((np.outer(*ramps) * 255).astype(np.uint8), padded_matrix, shape)
    background = textures.sample(side)
    return background + (canvas - background) * (alpha * np.float32(1 / 255))


def _occlude(
    canvas: Canvas, truth: Points, size: float, textures: Textures, rng: Generator
) -> NDArray[np.bool_]:
    """Paint a blob, a mask, dark glasses, a bar or fingers. Returns the points that it hides."""
    side, kind = len(canvas), rng.random()
    centre, angle = truth[rng.integers(7)] + rng.normal(0, 0.07 * size, 2), rng.uniform(0, np.pi)
    radii = np.array([log_uniform(rng, 0.06, 0.26), log_uniform(rng, 0.06, 0.22)])
    level = np.arctan2(*(truth[1] - truth[0])[::-1])
    if kind < 0.12:
        centre, angle = truth[[2, 4, 6]].mean(axis=0) + rng.normal(0, 0.04 * size, 2), level
        radii = rng.uniform([0.3, 0.2], [0.45, 0.34])
    elif kind < 0.22:
        centre, angle, radii = (
            truth[:2].mean(axis=0),
            level,
            rng.uniform([0.13, 0.08], [0.19, 0.14]),
        )
    elif kind < 0.37:
        radii = np.array([rng.uniform(0.3, 0.8), log_uniform(rng, 0.015, 0.1)])
    elif kind < 0.5:
        angle = 0

    x = (np.arange(side, dtype=np.float32) - np.float32(centre[0])) / np.float32(size)
    y = (np.arange(side, dtype=np.float32)[:, None] - np.float32(centre[1])) / np.float32(size)
    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
    along, across = x * cos + y * sin, y * cos - x * sin
    glasses = 0.12 <= kind < 0.22
    if glasses:
        along = np.abs(along) - np.float32(0.21)
    u, v = np.abs(along) / np.float32(radii[0]), np.abs(across) / np.float32(radii[1])
    distance = np.maximum(u, v) if not glasses and rng.random() < 0.4 else np.sqrt(u * u + v * v)
    alpha = ((1 - distance) * np.float32(radii.min() * size / rng.uniform(1, 4))).clip(0, 1)

    fill, skin = rng.random(), canvas[side // 2 - 8 : side // 2 + 8].mean()
    if glasses:
        paint = textures.sample(side) * np.float32(rng.uniform(0, 0.35))
        alpha *= np.float32(min(1, rng.uniform(0.7, 1.3)))
    elif fill < 0.25:
        paint = np.full_like(canvas, rng.choice([rng.uniform(0, 255), skin]))
    elif fill < 0.3:
        paint = rng.random(canvas.shape, np.float32) * 255
    elif fill < 0.5:  # fingers
        creases = np.abs(np.sin(across * np.float32(np.pi / rng.uniform(0.08, 0.15)))) ** 0.4
        paint = skin * np.float32(rng.uniform(0.8, 1.3)) * (0.55 + 0.45 * creases)
    else:
        paint = textures.sample(side)
    canvas += (paint - canvas) * alpha
    columns, rows = truth.round().astype(int).clip(0, side - 1).T
    return np.asarray(alpha[rows, columns] > 0.85)


def _photograph(canvas: Canvas, size: float, rng: Generator) -> Grey:
    """Light, focus, exposure, noise and compression."""
    side = len(canvas)
    if rng.random() < 0.35:  # uneven light, with a soft or a hard shadow
        ramp = np.linspace(-1, 1, side, dtype=np.float32)
        a, b, offset = rng.normal(0, [1, 0.7, 0.3]).astype(np.float32)
        edge = ((a * ramp + b * ramp[:, None] + offset) * log_uniform(rng, 1, 20)).clip(-1, 1)
        canvas = canvas * (1 + np.float32(rng.uniform(0.1, 0.5)) * edge)
    picture, focus = Image.fromarray(to_bytes(canvas)), rng.random()
    if focus < 0.12:
        picture = picture.filter(ImageFilter.GaussianBlur(size * rng.uniform(0.006, 0.028)))
    elif focus < 0.35:
        sharpen = ImageFilter.UnsharpMask(rng.uniform(1, 3), int(rng.uniform(50, 220)), 0)
        picture = picture.filter(sharpen)
    gain = log_uniform(rng, 0.1, 0.6) if rng.random() < 0.1 else rng.uniform(0.8, 1.3)
    curve = 255 * gain * np.linspace(0, 1, 256) ** log_uniform(rng, 0.55, 1.7)
    pixels = to_bytes(curve).take(np.asarray(picture))
    if rng.random() < 0.2:
        noise = rng.standard_normal(pixels.shape, np.float32) * log_uniform(rng, 1, 9)
        pixels = to_bytes(pixels + noise)
    if rng.random() < 0.15:
        file = io.BytesIO()
        Image.fromarray(pixels).save(file, "JPEG", quality=int(rng.integers(12, 60)))
        pixels = np.asarray(Image.open(file))
    return pixels
