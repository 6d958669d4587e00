"""Made-up pictures without a face, for backgrounds, occluders and non-faces."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from landsure.align import warp

Grey = NDArray[np.uint8]
Canvas = NDArray[np.float32]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def to_bytes(canvas: NDArray[np.floating]) -> Grey:
    return np.asarray(canvas.clip(0, 255) + 0.5, np.uint8)


def placing(source: complex, target: complex, factor: complex) -> NDArray[np.float64]:
    """The 2 x 3 map that turns and scales by `factor`, and takes `source` to `target`."""
    shift = target - factor * source
    return np.array(
        [[factor.real, -factor.imag, shift.real], [factor.imag, factor.real, shift.imag]]
    )


class Textures:
    """Square pictures of `SIDE` pixels: parts of photos turned over, shapes, stripes and noise."""

    SIDE = 256

    def __init__(self, photos: Sequence[Grey], count: int, rng: Generator) -> None:
        self._photos, self._rng = photos, rng
        makers = [self._photo, self._collage, self._leaves, self._stripes, self._clouds]
        kinds = rng.choice(len(makers), count, p=[0.3, 0.25, 0.27, 0.08, 0.1])
        self._pictures = [makers[kind]() for kind in kinds]

    def sample(self, side: int) -> Canvas:
        """A random part of one of them, at a random scale, brightness and contrast."""
        rng = self._rng
        picture = self._pictures[rng.integers(len(self._pictures))]
        zoom = side / self.SIDE * log_uniform(rng, 1.2, 2.5) if side > 100 else rng.uniform(0.6, 2)
        centre = complex(*rng.uniform(0.4, 0.6, 2)) * self.SIDE
        matrix = placing(centre, complex(side, side) / 2, zoom * np.exp(0.25j * rng.normal()))
        part = warp(picture, matrix, (side, side)).astype(np.float32)
        gain = rng.uniform(0.3, 1.2)
        return part * np.float32(gain) + np.float32(rng.uniform(0, 1) * 200 * (1 - gain))

    def _photo(self, zoom: float | None = None) -> Grey:
        rng = self._rng
        photo = np.pad(self._photos[int(rng.integers(len(self._photos)))], 96, "symmetric")
        # Turned by 70 degrees or more, the middle of a face is no longer an upright face.
        factor = (zoom or log_uniform(rng, 1.2, 5)) * np.exp(1j * np.radians(rng.uniform(70, 290)))
        centre = complex(*(rng.uniform(0.3, 0.7, 2) * photo.shape[::-1]))
        return warp(photo, placing(centre, complex(128, 128), factor), (self.SIDE, self.SIDE))

    def _collage(self) -> Grey:
        rng = self._rng
        picture = self._photo(log_uniform(rng, 0.7, 3))
        for _ in range(3):
            layer = self._photo(log_uniform(rng, 0.5, 3))
            for _ in range(rng.integers(1, 10)):
                height, width = rng.integers(8, 130, 2)
                y, x, from_y, from_x = rng.integers(0, self.SIDE - np.array([height, width] * 2))
                part = layer[from_y : from_y + height, from_x : from_x + width]
                picture[y : y + height, x : x + width] = part
        return picture

    def _leaves(self) -> Grey:
        """Overlapping shapes of all sizes, which have the statistics of natural scenes."""
        rng = self._rng
        picture = Image.new("L", (self.SIDE, self.SIDE), int(rng.integers(256)))
        pen, count = ImageDraw.Draw(picture), int(log_uniform(rng, 10, 700))
        centres = rng.uniform(0, self.SIDE, (count, 2))
        radii = np.minimum(rng.uniform(2, 12) / rng.random((count, 1)) ** 0.7, 90)
        radii = radii * np.exp(rng.normal(0, 0.5, (count, 2)))
        boxes = np.hstack([centres - radii, centres + radii]).tolist()
        kinds = rng.choice(3, count, p=rng.dirichlet([0.7] * 3))
        for box, kind, shade in zip(
            boxes, kinds, rng.integers(256, size=count).tolist(), strict=True
        ):
            if kind == 2:
                ends = box if shade % 2 else [box[0], box[3], box[2], box[1]]
                pen.line(ends, shade, width=1 + shade % 5)
            else:
                (pen.ellipse if kind else pen.rectangle)(box, shade)
        share = rng.uniform(0, 0.6)
        return to_bytes(np.asarray(picture) * (1 - share) + self._clouds() * share)

    def _stripes(self) -> Grey:
        rng = self._rng
        lines = [rng.uniform(0, 255, 256).repeat(rng.integers(2, 20))[:256] for _ in range(2)]
        share = rng.choice([0, 1, rng.random()])
        return to_bytes(lines[0][:, None] * share + lines[1] * (1 - share))

    def _clouds(self) -> Grey:
        rng = self._rng
        total, slope = np.zeros((self.SIDE, self.SIDE), np.float32), rng.uniform(-0.3, 1)
        for side in (4, 12, 36, 108):
            noise = Image.fromarray(rng.standard_normal((side, side), np.float32))
            total += np.asarray(noise.resize(total.shape, Image.Resampling.BICUBIC)) / side**slope
        return to_bytes(128 + total * (rng.uniform(15, 70) / total.std()))
