import numpy as np
import pytest

from landsure.audit.pictures import SIDE, picture_of
from landsure.geometry import transform_points


def test_the_transform_finds_a_point_in_the_picture(astronaut_points):
    image = np.zeros((300, 400), np.uint8)
    image[99:104, 201:206] = 255
    picture = picture_of(image, astronaut_points)
    bright = np.argwhere(picture.pixels > 128).mean(axis=0)[::-1]
    np.testing.assert_allclose(bright, transform_points(picture.transform, [203, 101]), atol=0.5)


@pytest.mark.parametrize("value", [np.nan, 0.5, -50, 1e300])
def test_points_that_mark_nothing_give_the_whole_image(value):
    picture = picture_of(np.full((100, 200), 255, np.uint8), np.full((7, 2), value))
    assert np.mean(picture.pixels == 255) == pytest.approx(0.5, abs=2 / SIDE)
