"""Decoding a photo for scoring, and the frame that its EXIF orientation hides."""

from __future__ import annotations

import contextlib
import io
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, JpegImagePlugin

from landsure.datasets.face import Points, swap_sides
from landsure.images import MAX_FILE_PIXELS, read_image

_EXIF_ORIENTATION = 0x0112
_LARGEST_READ = 2**26
_DAMAGE = (OSError, ValueError, SyntaxError, Image.DecompressionBombError)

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
    """Decode a file of about `size` bytes, raising as `read_image` does.

    A JPEG holds its grey picture apart from its colours, so only that part is decoded.
    """
    orientation = None
    with contextlib.suppress(*_DAMAGE):  # `read_image` meets the same fault, and words it.
        if size < _LARGEST_READ:
            with io.FileIO(path) as file:
                data = file.read(size + 1)
            if data.startswith(b"\xff\xd8") and len(data) == size:
                picture = JpegImagePlugin.JpegImageFile(io.BytesIO(data))
                if _is_plain(picture):
                    return Photo(_decode_grey(picture, data), None)
        with Image.open(path) as other:
            orientation = _orientation(other)
    return Photo(read_image(path), orientation)


def _orientation(picture: Image.Image) -> int | None:
    # Asking a PNG that has shown no EXIF yet would decode it.
    if picture.format == "PNG" and "exif" not in picture.info:
        return None
    orientation = picture.getexif().get(_EXIF_ORIENTATION)
    return orientation if orientation in _STEPS else None


def _is_plain(picture: JpegImagePlugin.JpegImageFile) -> bool:
    return (
        picture.mode in ("L", "RGB")
        and picture.width * picture.height <= MAX_FILE_PIXELS
        and ("APP1" not in picture.app or _orientation(picture) is None)
    )


def _decode_grey(picture: JpegImagePlugin.JpegImageFile, data: bytes) -> NDArray[np.uint8]:
    picture.draft("L", None)
    return np.asarray(picture)
