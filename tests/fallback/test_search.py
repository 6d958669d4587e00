import numpy as np
import pytest

from landsure import InputError
from landsure.detectors import Haar, Locator
from landsure.detectors.locator import place_mean_face
from landsure.eyes import convert_boxes
from landsure.fallback import Sweep, default_ladder, detect
from landsure.geometry import face_error

BOX = [57, 46, 152, 141]


def test_users_callables_get_upright_rgb_and_their_points_are_mapped_back(portrait, spy):
    image, truth = portrait(90)
    boxes, points = spy(lambda image: [BOX]), spy(Locator())
    ladder = [Sweep("mine", boxes, points, angles=[90])]
    (face,) = detect(image[..., ::-1], ladder=ladder, channel_order="bgr")
    np.testing.assert_array_equal(boxes.calls[0][0], portrait()[0])
    close_up, box = points.calls[0]
    x0, y0, x1, y1 = box.round().astype(int)
    np.testing.assert_array_equal(close_up[y0:y1, x0:x1], portrait()[0][46:141, 57:152])
    assert face_error(face.key_points, truth) < 0.03
    assert face.box.tolist() == [46, 219 - 152, 141, 219 - 57]


def test_no_view_is_scanned_twice_and_no_box_examined_twice(portrait, spy):
    boxes, points = spy(lambda image: [BOX]), spy(lambda image, box: place_mean_face(box) + 40)
    ladder = [
        Sweep("first", boxes, points, angles=[0, 180]),
        Sweep("again", boxes, points, angles=[360, -180]),
        Sweep("better", boxes, Locator()),
    ]
    (face,) = detect(portrait()[0], ladder=ladder)
    assert (len(boxes.calls), len(points.calls)) == (2, 2)
    assert face.report.ok and face.attempts == ("first", "better")


def test_duplicates_are_merged(portrait):
    twice = Sweep("twice", lambda image: [BOX, np.add(BOX, 4)], angles=[0, 5])
    assert len(detect(portrait()[0], ladder=[twice])) == 1


def test_boxes_are_converted_when_detectors_are_mixed(portrait, spy):
    boxes, points = spy(lambda image: [[68, 38, 160, 160]]), spy(lambda image, box: None)
    boxes.box_style, points.box_style = "yunet", "dlib_hog"
    assert detect(portrait()[0], ladder=[Sweep("mixed", boxes, points)]) == []
    given, expected = points.calls[0][1], convert_boxes(boxes(0), "yunet", "dlib_hog")[0]
    np.testing.assert_allclose(given[2:] - given[:2], expected[2:] - expected[:2])
    # The box was 10 px to one side, and the new one is centred on the eyes.
    close_up = points.calls[0][0]
    eyes = Locator()(close_up, given)[:2]
    assert (given[0] + given[2]) / 2 == pytest.approx(eyes[:, 0].mean(), abs=2)


@pytest.mark.parametrize("role", ["boxes", "points"])
def test_an_error_in_a_users_detector_is_not_swallowed(portrait, role):
    def broken(*arguments):
        raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError, match="mine"):
        detect(portrait()[0], ladder=default_ladder(**{role: broken}))


def test_five_points_need_a_layout(portrait):
    def five(image, box):
        return Locator()(image, box)[[0, 1, 2, 3, 5]]

    ladder = [Sweep("five", Haar(), five)]
    with pytest.raises(InputError, match="five_point"):
        detect(portrait()[0], ladder=ladder)
    five.layout = "five_point"
    (face,) = detect(portrait()[0], ladder=ladder)
    assert face.report.ok and np.isnan(face.key_points[[4, 6]]).all()


@pytest.mark.parametrize("value", [np.nan, np.inf, 0.0])
def test_meaningless_points_are_a_failed_attempt(portrait, value):
    ladder = default_ladder(points=lambda image, box: np.full((7, 2), value))
    (face,) = detect(portrait()[0], ladder=ladder[:3])
    assert not face.report.ok and face.report.reason
