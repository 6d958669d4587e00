import numpy as np
import pytest

from landsure import InputError
from landsure.fallback.views import Photo
from landsure.geometry import transform_points


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("grey", [True, False])
def test_right_angles_copy_the_pixels(astronaut, quarters, grey):
    image = astronaut[:51, :80]
    photo = Photo(np.rot90(image, quarters))
    upright = photo.render(photo.whole(90 * quarters), grey)
    np.testing.assert_array_equal(upright, Photo(image).grey if grey else image)


@pytest.mark.parametrize(("angle", "step"), [(0, 4), (37, 1), (-110, 2), (200, 2.7), (15, 0.6)])
def test_a_spot_is_rendered_where_the_transform_says(angle, step):
    y, x = np.mgrid[:121, :163]
    spot = np.array([110.0, 40.0])
    image = 128 - 128 * np.exp(-((x - spot[0]) ** 2 + (y - spot[1]) ** 2) / 72)
    photo = Photo(image.round().astype(np.uint8))
    view = photo.whole(angle, step, margin=3)
    weights = photo.render(view, grey=True) - 128.0
    centre = (np.indices(view.shape)[::-1] * weights).sum(axis=(1, 2)) / weights.sum()
    np.testing.assert_allclose(view.to_photo(centre), spot, atol=0.15)
    corners = transform_points(view.transform, [[0, 0], [162, 0], [162, 120], [0, 120]])
    assert (corners > 0).all() and (corners < view.shape[::-1]).all()


def test_a_turned_box_has_a_larger_extent():
    view = Photo(np.zeros((100, 100), np.uint8)).whole(45)
    x0, y0, x1, y1 = view.extent(np.array([60.0, 60, 80, 80]))
    assert (x1 - x0, y1 - y0) == pytest.approx((20 * 2**0.5,) * 2)


def test_steps_are_powers_of_two():
    photo = Photo(np.zeros((400, 400), np.uint8))
    assert [photo.step_for(limit) for limit in (None, 160_000, 159_999, 9_999)] == [1, 1, 2, 8]
    with pytest.raises(InputError, match="at least 1"):
        photo.step_for(0)
