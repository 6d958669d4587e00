import numpy as np
import pytest

from landsure import InputError
from landsure.detectors.protocols import as_box, scored_boxes


@pytest.mark.parametrize("nothing", [None, (), [], np.empty((0, 4))])
def test_every_way_to_say_no_faces(nothing):
    assert scored_boxes(nothing).shape == (0, 5)


def test_boxes_are_sorted_by_score_and_need_none():
    assert scored_boxes([[0, 0, 1, 1, 0.2], [5, 5, 9, 9, 0.7]])[:, 4].tolist() == [0.7, 0.2]
    assert scored_boxes((1, 2, 3, 4)).tolist() == [[1, 2, 3, 4, 0]]


@pytest.mark.parametrize(
    ("boxes", "cause"),
    [
        ([[1, 2, 3]], "shape"),
        ([object()], "list of something else"),
        ([[0, 0, np.nan, 1]], "NaN"),
        ([[0, 0, 1, 1, np.nan]], r"scores\[0\] holds NaN"),
        ([[100, 100, 40, 40]], "width, height"),
    ],
)
def test_bad_boxes_name_the_cause(boxes, cause):
    with pytest.raises(InputError, match=cause):
        scored_boxes(boxes)


def test_one_box_is_not_two():
    assert as_box([1, 2, 3, 4, 0.5]).tolist() == [1, 2, 3, 4]
    with pytest.raises(InputError, match="one box"):
        as_box([[1, 2, 3, 4]] * 2)
