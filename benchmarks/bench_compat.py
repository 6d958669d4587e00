"""`landsure.compat` against scikit-image, on one thread, on a HELEN photo scaled to each size."""

import functools

import cv2
import pytest
from skimage import feature

from benchmarks.data import DATA
from landsure import compat
from landsure.images import read_image

SIZES = {"64 px": (64, 64), "512 px": (512, 512), "12 megapixels": (4000, 3000)}


@functools.cache
def photo(size, form):
    original = read_image(min((DATA / "full_size").glob("*.jpg")))
    colour = cv2.resize(original, SIZES[size], interpolation=cv2.INTER_AREA)
    grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY)
    return colour if form == "colour" else grey / 255 if form == "float64" else grey


def run_race(race, name, detail, *arguments, **options):
    race(
        f"`compat.{name}`, {detail}",
        lambda: getattr(compat, name)(*arguments, **options, threads=1),
        {"scikit-image": (lambda: getattr(feature, name)(*arguments, **options), 20)},
    )


@pytest.mark.parametrize(
    ("size", "form"),
    [*((size, "grey") for size in SIZES), ("512 px", "colour"), ("512 px", "float64")],
)
def test_hog(race, size, form):
    axis = -1 if form == "colour" else None
    run_race(race, "hog", f"{size}, {form}", photo(size, form), channel_axis=axis)


@pytest.mark.parametrize(
    ("size", "neighbors", "radius", "method"),
    [*((size, 8, 1, "default") for size in SIZES), ("512 px", 24, 3, "uniform")],
)
def test_local_binary_pattern(race, size, neighbors, radius, method):
    detail = f"{size}, P={neighbors}, R={radius}, {method}"
    run_race(race, "local_binary_pattern", detail, photo(size, "grey"), neighbors, radius, method)
