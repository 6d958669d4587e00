"""Decoding a photo for scoring, and the frame that its EXIF orientation hides."""

from __future__ import annotations

import contextlib
import io
import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from landsure.datasets.face import Points, swap_sides
from landsure.images import EXIF_ORIENTATION, MAX_FILE_PIXELS, read_image, to_grey

_LARGEST_READ = 2**26

# A JPEG segment's marker and length, and what follows them if it is a frame header.
_SEGMENT = struct.Struct(">HHBHHB")
_FRAMES = (0xFFC0, 0xFFC2)  # baseline, progressive
_START_OF_SCAN = 0xFFDA
_TABLES_AND_NOTES = frozenset({0xFFC4, 0xFFDB, 0xFFDD, 0xFFFE, 0xFFE0, *range(0xFFE2, 0xFFF0)})

# For each orientation, what shows a stored picture: swap x and y, then flip x, then flip y.
_STEPS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


class Photo(NamedTuple):
    """Pixels as a viewer shows them, and whether EXIF turned or flipped them to get there."""

    pixels: NDArray[Any]
    orientation: int | None

    def shown(self, key_points: Points) -> Points:
        """Where (7, 2) key points of the stored picture lie in `pixels`."""
        transpose, *flips = steps = _STEPS[self.orientation or 0]
        points = key_points[:, ::-1] if transpose else key_points
        height, width = self.pixels.shape[:2]
        points = np.where(flips, (width - 1, height - 1) - points, points)
        return swap_sides(points) if sum(steps) % 2 else points


def read_photo(path: str, size: int) -> Photo:
    """Decode a file of about `size` bytes.

    A JPEG holds its grey picture apart from its colours, so only that part is decoded.

    Raises:
        InputError: Its content is no usable image.
        OSError: It cannot be opened.
    """
    orientation = None
    with contextlib.suppress(Exception):  # `read_image` meets the same fault, and words it.
        data = b""
        if size < _LARGEST_READ:
            with io.FileIO(path) as file:
                data = file.read(size)
        sides = _bare_jpeg_sides(data)
        if sides is None:
            with Image.open(io.BytesIO(data) if data else path) as picture:
                orientation = _orientation(picture)
                if picture.format == "JPEG" and picture.mode in ("L", "RGB") and not orientation:
                    sides = picture.size
        if sides and data and 0 < sides[0] * sides[1] <= MAX_FILE_PIXELS:
            return Photo(_decode_grey(data, sides), None)
    pixels = read_image(path)
    # Only float pixels can be out of range, which must show here and not in a later step.
    return Photo(to_grey(pixels) if pixels.dtype.kind == "f" else pixels, orientation)


def _orientation(picture: Image.Image) -> int | None:
    # Asking a PNG that has shown no EXIF yet would decode it.
    if picture.format == "PNG" and "exif" not in picture.info:
        return None
    orientation = picture.getexif().get(EXIF_ORIENTATION)
    return orientation if orientation in _STEPS else None


def _bare_jpeg_sides(data: bytes) -> tuple[int, int] | None:
    """The width and height of a grey or colour JPEG with an ordinary header and no EXIF.

    `Image.open` reads every table of the header in Python: with it and `draft`, an audit of small
    photos takes a fifth longer. Anything unusual gives None, and is left to Pillow.
    """
    sides, at = None, 2
    while data.startswith(b"\xff\xd8") and at + _SEGMENT.size <= len(data):
        marker, length, bits, height, width, channels = _SEGMENT.unpack_from(data, at)
        if marker == _START_OF_SCAN:
            return sides
        if marker in _FRAMES and sides is None and bits == 8 and channels in (1, 3):
            sides = width, height
        elif marker not in _TABLES_AND_NOTES or length < 2:
            break
        at += 2 + length
    return None


def _decode_grey(data: bytes, sides: tuple[int, int]) -> NDArray[np.uint8]:
    """Decode straight into an array, which saves two copies made while holding the GIL."""
    pixels = np.empty(sides[::-1], np.uint8)
    canvas = Image.frombuffer("L", sides, pixels, "raw", "L", 0, 1)
    canvas.frombytes(data, "jpeg", "L", "")
    # Pillow clears this flag when it leaves shared memory for a copy of its own.
    return pixels if canvas.readonly else np.asarray(canvas)
