"""Turning arrays, Pillow images and paths into pixels, one at a time or as a batch."""

from __future__ import annotations

import operator
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from landsure import _core
from landsure.errors import InputError

if TYPE_CHECKING:
    import PIL.Image
    from numpy.typing import NDArray

ImageLike: TypeAlias = "NDArray[Any] | PIL.Image.Image | str | os.PathLike[str]"
Images: TypeAlias = "Sequence[ImageLike] | NDArray[Any]"

MAX_FILE_PIXELS = 170_000_000
"""Larger image files are refused before they are decoded."""

EXIF_ORIENTATION = 0x0112
_EXIF_TURNS = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_270",
    7: "TRANSVERSE",
    8: "ROTATE_90",
}
_NATIVE_BATCH = 4096


def is_bgr(channel_order: str) -> bool:
    """Whether `channel_order` is OpenCV's."""
    if channel_order not in ("rgb", "bgr"):
        raise InputError(f"channel_order must be 'rgb' or 'bgr', not {channel_order!r}")
    return channel_order == "bgr"


def whole_number(value: int, name: str, low: int, high: int) -> int:
    """Return `value` if it is an integer from `low` to `high`."""
    try:
        if low <= (number := operator.index(value)) <= high:
            return number
    except TypeError:
        pass
    raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def read_image(path: str | os.PathLike[str]) -> NDArray[Any]:
    """Decode a file to a grey, RGB or RGBA array, turned as a viewer would show it."""
    from PIL import Image, UnidentifiedImageError

    with open(path, "rb") as file:
        try:
            with Image.open(file) as picture:
                if picture.width * picture.height > MAX_FILE_PIXELS:
                    raise ValueError(f"it has more than {MAX_FILE_PIXELS:,} pixels")
                return _pixels_of(picture)
        except UnidentifiedImageError:
            raise InputError(f"{os.fspath(path)} is not an image in a known format") from None
        except MemoryError:
            raise
        except Exception as error:  # each of Pillow's decoders has errors of its own
            raise InputError(f"cannot read the image {os.fspath(path)}: {error}") from error


def _pixels_of(picture: PIL.Image.Image) -> NDArray[Any]:
    from PIL.Image import Transpose

    picture.load()  # a TIFF turns itself here, and drops its tag
    # ImageOps.exif_transpose also rewrites the EXIF block, which fails if another tag is damaged.
    if turn := _EXIF_TURNS.get(picture.getexif().get(EXIF_ORIENTATION, 1)):
        picture = picture.transpose(Transpose[turn])
    if picture.mode.startswith("I"):  # 16-bit files open as I or I;16, in either byte order
        pixels = np.asarray(picture)
        if pixels.min() < 0 or pixels.max() > 65535:
            raise InputError("an integer image must hold values from 0 to 65535")
        return pixels.astype(np.uint16, copy=False)
    if picture.mode not in ("L", "RGB", "RGBA", "F"):
        picture = picture.convert("RGBA")
    return np.asarray(picture)


def as_array(image: ImageLike, channel_order: str = "rgb") -> NDArray[Any]:
    """Return the image's pixels in `channel_order`, without a copy if it is an array already.

    An array is taken to be in that order. Files and Pillow images know their own.
    """
    if not isinstance(image, np.ndarray):
        if isinstance(image, str | os.PathLike):
            return _in_order(read_image(image), channel_order)
        if hasattr(image, "getexif"):
            return _in_order(_pillow_array(image), channel_order)
        image = _foreign_array(image)
    if image.dtype.char == "e":
        return image.astype(np.float32)
    if not image.dtype.isnative:
        return image.astype(image.dtype.newbyteorder("="))
    return image


def _pillow_array(picture: Any) -> NDArray[Any]:
    try:
        return _pixels_of(picture)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Pillow decodes only now, and each decoder has errors of its own
        raise InputError(
            f"cannot read the Pillow image ({error!r}): if its file was closed first, pass the "
            "path, or call its load() while the file is open"
        ) from error


def _in_order(pixels: NDArray[Any], channel_order: str) -> NDArray[Any]:
    return pixels[..., 2::-1] if is_bgr(channel_order) and pixels.ndim == 3 else pixels


def _foreign_array(image: Any) -> NDArray[Any]:
    try:
        if hasattr(image, "__dlpack__"):
            return np.from_dlpack(image)
        if hasattr(image, "__array__") or hasattr(image, "__array_interface__"):
            return np.asarray(image)
    except (BufferError, RuntimeError, TypeError) as error:
        raise InputError(f"cannot read the image's memory; is it on the CPU? {error}") from error
    hint = " (cv2.imread gives None for a file that it cannot read)" if image is None else ""
    raise InputError(
        f"an image must be an array, a Pillow image or a path, not {type(image).__name__}{hint}"
    )


def to_grey(image: ImageLike, channel_order: str = "rgb") -> NDArray[np.uint8]:
    """Return a new, contiguous 8-bit grey copy of the image, as the kernels see it."""
    return _core.to_grey(as_array(image, channel_order), is_bgr(channel_order))


def to_rgb(image: ImageLike, channel_order: str = "rgb") -> NDArray[np.uint8]:
    """Return the image as contiguous 8-bit RGB, which may be the array that was passed."""
    pixels = as_array(image, channel_order)
    _core.validate_image(pixels)
    pixels = np.atleast_3d(_in_order(pixels, channel_order))[..., :3]
    if pixels.dtype != np.uint8:
        pixels = np.dstack([to_grey(pixels[..., i]) for i in range(pixels.shape[2])])
    return np.ascontiguousarray(pixels if pixels.shape[2] == 3 else pixels.repeat(3, axis=2))


def as_batch(images: Images) -> Images:
    """The batch in a form whose `[row]` counts from 0, as its points' rows do."""
    # A sorted or filtered pandas column looks up labels, which would give faces others' images.
    if hasattr(images, "iloc") or (isinstance(images, np.ndarray) and images.dtype.kind == "U"):
        return np.asarray(images, object)
    foreign = not isinstance(images, np.ndarray) and hasattr(images, "__dlpack__")
    return _foreign_array(images) if foreign else images


def batch_length(images: Images) -> int:
    """The number of images in a batch. One image in place of a sequence is refused."""
    images = as_batch(images)
    single = isinstance(images, np.ndarray) and images.ndim < (1 if images.dtype == object else 3)
    # No real image is 4 pixels wide, so this shape is one picture with its channels.
    single |= isinstance(images, np.ndarray) and images.ndim == 3 and images.shape[2] <= 4
    indexed = hasattr(images, "__getitem__")
    if isinstance(images, Mapping) or (isinstance(images, Iterable) and not indexed):
        raise InputError(
            f"images must be a sequence, not a {type(images).__name__}: put them in a list"
        )
    if single or isinstance(images, str | bytes) or not indexed:
        raise InputError(
            "images must be a sequence with one image a face; for several faces in one picture, "
            "pass [image] * count"
        )
    return len(images)


def run_batch(
    images: Images,
    work: Callable[[list[NDArray[Any]], slice, int], None],
    threads: int,
    channel_order: str = "rgb",
    on_error: Callable[[int, Exception], None] | None = None,
) -> None:
    """Call `work(arrays, rows, threads)` until each image has been in `arrays` for its row.

    Arrays go to `work` many at a time. Anything else is decoded on `threads` threads and passed
    singly, so that few pictures are in memory at once; nearby equal paths are decoded once. An
    image that cannot be used goes to `on_error(row, error)` or, without that, raises.
    """
    images = as_batch(images)
    count = batch_length(images)
    threads = whole_number(threads, "threads", 1, 1024)
    in_memory = isinstance(images, list | tuple | np.ndarray)

    def run_singly(rows: Iterable[int]) -> None:
        pixels = None
        for row in rows:
            try:
                if pixels is None:
                    pixels = as_array(images[row], channel_order)
                work([pixels], slice(row, row + 1), 1)
            except (InputError, OSError) as error:
                if on_error is not None:
                    on_error(row, error)
                elif isinstance(error, InputError):
                    raise InputError(f"image {row}: {error}") from error
                else:
                    raise

    for start in range(0, count, _NATIVE_BATCH):
        stop = min(start + _NATIVE_BATCH, count)
        items: list[Any] = list(images[start:stop]) if in_memory else []
        if items and all(issubclass(kind, np.ndarray) for kind in set(map(type, items))):
            try:
                work(items, slice(start, stop), threads)
                continue
            except InputError:
                pass  # going one by one finds the image at fault, and converts rare dtypes

        runs: dict[object, list[int]] = {}
        for row in range(start, stop):
            item = items[row - start] if items else row
            key = item if isinstance(item, int | str | os.PathLike) else ("object", id(item))
            runs.setdefault(key, []).append(row)
        _run_on_threads(run_singly, list(runs.values()), threads)


def _run_on_threads(
    task: Callable[[Iterable[int]], None], runs: list[list[int]], threads: int
) -> None:
    from landsure.threads import thread_pool  # `import landsure` does without it

    wanted = True
    with thread_pool(threads) as pool:
        try:
            list(pool.map(task, (takewhile(lambda _: wanted, rows) for rows in runs)))
        finally:
            wanted = False  # after Ctrl-C or an error, a long run ends at its next row
