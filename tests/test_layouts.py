from types import SimpleNamespace

import numpy as np
import pytest

from landsure import LAYOUTS, InputError, Layout
from landsure.geometry import MEAN_FACE, confidence_of, face_error, face_size
from landsure.layouts import key_points


def numbered(count):
    return np.column_stack([np.arange(count), -np.arange(count)])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ibug68", [38.5, 44.5, 30, 48, 64, 54, 8]),
        ("five_point", [0, 1, 2, 3, np.nan, 4, np.nan]),
        ("dlib5", [2.5, 0.5, *[np.nan] * 5]),
        ("wflw98", [63.5, 71.5, 54, 76, 92, 82, 16]),
        ("clandmark8", [3, 4, 7, 3, np.nan, 4, np.nan]),
        ("helen194", [143.5, 123.5, np.nan, 58, 100, 71, np.nan]),
    ],
)
def test_groups_are_averaged(name, expected):
    reduced = key_points(numbered(LAYOUTS[name].count), name)
    np.testing.assert_array_equal(reduced, np.column_stack([expected, np.negative(expected)]))


@pytest.mark.parametrize("detector", ["dlib", "clandmark", "yunet", "mediapipe"])
def test_real_detectors_reduce_to_the_annotated_points(data, detector):
    from benchmarks.wild import detections
    from landsure.geometry import point_errors

    found = detections(detector, all_points=True)
    errors = point_errors(found.points, found.truth)
    given = ~np.isnan(errors).all(axis=0)
    assert np.nanmedian(errors[:, given], axis=0).max() < 0.07


def test_the_count_names_a_layout_unless_it_is_ambiguous():
    assert key_points(numbered(68))[2, 0] == 30
    with pytest.raises(InputError, match="five_point or dlib5"):
        key_points(numbered(5))
    with pytest.raises(InputError, match="aflw21 or clandmark21"):
        key_points(numbered(21))
    with pytest.raises(InputError, match="no known layout has 11"):
        key_points(numbered(11))
    with pytest.raises(InputError, match="68 points, but 5"):
        key_points(numbered(5), "ibug68")
    with pytest.raises(InputError, match="unknown layout"):
        key_points(numbered(5), "five")


def test_an_unused_point_may_be_missing_but_not_infinite():
    points = np.stack([numbered(68).astype(float)] * 2)
    points[0, 0], points[1, 0] = np.nan, np.inf
    reduced = key_points(points)
    assert np.isfinite(reduced[0]).all()
    assert np.isinf(reduced[1]).all()


def test_a_users_own_layout():
    layout = Layout("mine", 4, {"left_eye": (0, 1), "right_eye": 3, "chin": 2})
    np.testing.assert_array_equal(layout.key_points(numbered(4))[[0, 1, 6], 0], [0.5, 3, 2])
    for groups, cause in [
        ({"left_eye": 0}, "right_eye"),
        ({"left_eye": 0, "right_eye": 4}, "from 0 to 3"),
        ({"left_eye": 0, "right_eye": 1, "ear": 2}, "no key point"),
        ({"left_eye": 0.0, "right_eye": 1}, "whole-number"),
    ]:
        with pytest.raises(InputError, match=cause):
            Layout("mine", 4, groups)


def test_the_definitions_of_size_error_and_confidence():
    face = MEAN_FACE * 100
    assert face_size(face) == pytest.approx(100)
    turned = face * [0.5, 1]
    assert face_size(turned) == pytest.approx(2.5 * 0.9 * 41.9)
    turned[3] = np.nan
    assert face_size(turned) == pytest.approx(50)
    moved = face + np.array([3, 4])
    moved[2:] = np.nan
    assert face_error(moved, face) == pytest.approx(0.05)
    assert confidence_of(0.0928) == pytest.approx(0.65, abs=1e-3)


def test_points_with_depth_or_from_an_iterator():
    points = numbered(478)
    for form in (np.column_stack([points, np.ones(478)]), zip(*points.T, strict=True)):
        np.testing.assert_array_equal(key_points(form), key_points(points))


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        ([SimpleNamespace(x=0.5, y=0.5, z=0)] * 478, "mediapipe_points"),
        ({"left_eye": (1, 2), "right_eye": (9, 2)}, "a dict has no layout"),
        ([(1, 2), (9,)], "differ in length"),
        (np.zeros((7, 4)), "shape"),
        ([], "there are no points"),
        (None, "not None"),
    ],
)
def test_what_cannot_be_points_is_named(points, cause):
    with pytest.raises(InputError, match=cause):
        key_points(points)
