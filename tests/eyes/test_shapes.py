import numpy as np
import pytest

from landsure.boxes import as_boxes
from landsure.errors import InputError
from landsure.eyes import circles_to_boxes, ellipses_to_boxes
from landsure.eyes.shapes import training_pairs


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ([5, 5, 5, 9], r"boxes\[1\] is empty"),
        ([5, 5, 9, 5], r"boxes\[1\] is empty"),
        ([50, 60, 20, 20], r"boxes\[1\] is inverted.*width, height"),
        ([0, np.nan, 9, 9], r"boxes\[1\] holds NaN"),
        ([0, 0, np.inf, 9], r"boxes\[1\] holds NaN or infinity"),
    ],
)
def test_a_bad_box_is_named_by_its_row(box, message):
    with pytest.raises(InputError, match=message):
        as_boxes([[0, 0, 9, 9], box])


@pytest.mark.parametrize("boxes", [[0, 0, 9, 9], [[0, 0, 9, 9, 0.5]], None, "box", [[1, 2], [3]]])
def test_other_shapes_are_refused(boxes):
    with pytest.raises(InputError, match="x0, y0, x1, y1"):
        as_boxes(boxes)


def test_no_boxes_are_not_an_error():
    assert as_boxes([]).shape == as_boxes(np.empty((0, 4))).shape == (0, 4)


def test_training_eyes_become_shares_with_the_left_one_first():
    _, shares = training_pairs([[10, 20, 110, 220]], [[[80, 100], [40, 80]]])
    np.testing.assert_allclose(shares, [[[0.3, 0.3], [0.7, 0.4]]])


@pytest.mark.parametrize(
    ("boxes", "eyes", "message"),
    [
        ([], [], "at least one box"),
        ([[0, 0, 9, 9]] * 2, [[[3, 3], [6, 3]]], "2 boxes and 1 pairs"),
        ([[0, 0, 9, 9]], [[[3, 3], [3, 3]]], "both eyes at"),
        ([[0, 0, 9, 9]], [[[3, np.nan], [6, 3]]], "NaN"),
        ([[50, 50, 90, 90]], [[[0.3, 0.4], [0.7, 0.4]]], "outside 1 of 1 boxes"),
    ],
)
def test_unusable_training_data_is_refused(boxes, eyes, message):
    with pytest.raises(InputError, match=message):
        training_pairs(boxes, eyes)


def test_circles_become_squares():
    assert circles_to_boxes([[10, 20, 5]]).tolist() == [[5, 15, 15, 25]]


@pytest.mark.parametrize("angle", [0, 0.4, np.pi / 2, -1.3])
def test_an_ellipse_box_is_the_extent_of_its_outline(angle):
    around = np.linspace(0, 2 * np.pi, 5000)
    outline = (30 * np.cos(around) + 20j * np.sin(around)) * np.exp(1j * angle) + 100 + 50j
    extent = [outline.real.min(), outline.imag.min(), outline.real.max(), outline.imag.max()]
    np.testing.assert_allclose(ellipses_to_boxes([[30, 20, angle, 100, 50]]), [extent], atol=1e-3)


def test_radii_must_be_positive():
    with pytest.raises(InputError, match=r"circles\[0\] has a radius"):
        circles_to_boxes([[1, 1, 0]])
    with pytest.raises(InputError, match=r"ellipses\[0\] has a radius"):
        ellipses_to_boxes([[3, -2, 0, 9, 9]])
