"""`arcface_crop` against the calls that InsightFace's `norm_crop` makes."""

import cv2
import pytest
from skimage.data import astronaut

from benchmarks.arcface_reference import norm_crop
from landsure import arcface_crop
from landsure.arcface import TEMPLATE


@pytest.mark.parametrize("zoom", [1, 2, 8])
def test_arcface_crop(race, zoom):
    image = cv2.resize(astronaut(), None, fx=zoom, fy=zoom)
    points = (TEMPLATE @ [[1.2, 0.07], [-0.07, 1.2]] + (161, 36)) * zoom
    race(
        f"`arcface_crop`, from {round(112 * 1.2 * zoom)} px",
        lambda: arcface_crop(image, points, "five_point"),
        {"`norm_crop`, which aliases": (lambda: norm_crop(image, points), None)},
    )
