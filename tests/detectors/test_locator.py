import dataclasses

import numpy as np
import pytest

from landsure import Checker, InputError, ModelError
from landsure.detectors import Locator
from landsure.geometry import face_error

SQUARE_BOX, TALL_BOX, LOW_BOX = (177, 66, 272, 161), (178, 58, 270, 180), (175, 85, 272, 182)


@pytest.mark.parametrize("box", [SQUARE_BOX, TALL_BOX, LOW_BOX])
def test_any_detectors_box_settles_on_the_face(astronaut, astronaut_points, box):
    assert face_error(Locator()(astronaut, box), astronaut_points) < 0.03


def test_it_settles_at_any_roll_and_fills_in_missing_points(astronaut, astronaut_points):
    upside_down = 511 - astronaut_points
    start = upside_down + 8
    start[2:] = np.nan
    points = Locator().settle(astronaut[::-1, ::-1], start)
    assert np.isfinite(points).all()
    assert face_error(points, upside_down) < 0.03


def test_channel_order_is_honoured(astronaut):
    in_bgr = Locator()(astronaut[..., ::-1], SQUARE_BOX, channel_order="bgr")
    np.testing.assert_array_equal(in_bgr, Locator()(astronaut, SQUARE_BOX))


def test_a_box_beyond_the_image_gives_points_that_fail_the_check(astronaut):
    points = Locator()(astronaut, (2000, 2000, 2100, 2100))
    assert np.isfinite(points).all()
    assert not Checker.default().check(astronaut, points).ok


def test_an_inverted_box_is_refused(astronaut):
    with pytest.raises(InputError, match="inverted"):
        Locator()(astronaut, (177, 66, 95, 95))


def test_a_model_that_does_not_refine_is_refused():
    model = Checker.default().model
    outputs = {name: value for name, value in model.outputs.items() if name != "refined"}
    with pytest.raises(ModelError, match="does not refine"):
        Locator(Checker(dataclasses.replace(model, outputs=outputs)))
