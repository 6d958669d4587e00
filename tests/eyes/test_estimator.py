import numpy as np
import pytest

from landsure.errors import InputError
from landsure.eyes import EyeEstimator, coefficient_spread, convert_boxes, eye_error


def random_boxes(count, seed=0, aspects=(1.0, 1.6)):
    rng = np.random.default_rng(seed)
    corner, width = rng.uniform(0, 500, (count, 2)), rng.uniform(40, 200, count)
    return np.hstack([corner, corner + np.c_[width, width * rng.uniform(*aspects, count)]])


def eyes_at(boxes, a, b):
    x0, y0, x1, y1 = boxes.T
    y, half = y0 + a * (y1 - y0), b * (x1 - x0) / 2
    return np.stack([np.c_[(x0 + x1) / 2 - half, y], np.c_[(x0 + x1) / 2 + half, y]], axis=1)


def test_prediction_is_the_papers_equation():
    eyes = EyeEstimator.from_coefficients(0.25, 0.5).predict([[100, 40, 180, 200]])
    np.testing.assert_allclose(eyes, [[[120, 80], [160, 80]]])


def test_coefficients_are_means_of_ratios_and_allow_for_tilt():
    boxes = [[0, 0, 100, 200], [10, 10, 20, 20]]
    eyes = [[[30, 45], [70, 75]], [[13, 15], [16, 15]]]
    estimator = EyeEstimator().fit(boxes, eyes)
    assert estimator.a_ == pytest.approx((60 / 200 + 5 / 10) / 2)
    assert estimator.b_ == pytest.approx((50 / 100 + 3 / 10) / 2)
    assert estimator.aspect_ == pytest.approx(1.5)


@pytest.mark.parametrize("degree", [0, 1, 2, 3])
@pytest.mark.parametrize("order", [1, -1])
def test_exact_data_is_recovered_in_either_eye_order(degree, order):
    train, test = random_boxes(50), random_boxes(9, seed=1)
    estimator = EyeEstimator(degree).fit(train, eyes_at(train, 0.4, 0.45)[:, ::order])
    np.testing.assert_allclose(estimator.predict(test), eyes_at(test, 0.4, 0.45))
    assert estimator.predict([]).shape == (0, 2, 2)


def test_a_higher_degree_follows_the_shape_of_the_box():
    def truth(boxes):
        shape = np.log((boxes[:, 3] - boxes[:, 1]) / (boxes[:, 2] - boxes[:, 0]))
        return eyes_at(boxes, 0.3 + shape**2, 0.4)

    train, test = random_boxes(400), random_boxes(50, seed=1, aspects=(1.05, 1.55))
    errors = [
        eye_error(EyeEstimator(degree).fit(train, truth(train)).predict(test), truth(test)).mean()
        for degree in range(3)
    ]
    assert errors[0] > 3 * errors[1] > 30 * errors[2]


def test_size_counts_only_when_asked_and_is_not_extrapolated():
    train = random_boxes(400, aspects=(1, 1))
    eyes = eyes_at(train, 0.4, 0.9 - 0.1 * np.log(train[:, 2] - train[:, 0]))
    sides = np.array([50, 150, 1e4, 1e5])
    test = np.outer(sides, [0, 0, 1, 1])

    def b(estimator):
        return np.diff(estimator.fit(train, eyes).predict(test)[:, :, 0])[:, 0] / sides

    assert np.ptp(b(EyeEstimator(2))) < 1e-9
    sized = b(EyeEstimator(2, use_size=True))
    np.testing.assert_allclose(sized[:2], 0.9 - 0.1 * np.log(sides[:2]), atol=1e-3)
    assert sized[2] == pytest.approx(sized[3])


def test_a_polynomial_of_square_boxes_ignores_shape():
    train = random_boxes(100, aspects=(1, 1))
    noisy = eyes_at(train, 0.4, 0.4) + np.random.default_rng(0).normal(0, 2, (100, 2, 2))
    tall = np.array([[0.0, 0, 100, 150]])
    found = EyeEstimator(3).fit(train, noisy).predict(tall)
    np.testing.assert_allclose(found, eyes_at(tall, 0.4, 0.4), atol=2)


def test_conversion_gives_the_targets_box_for_the_same_eyes():
    tall = EyeEstimator.from_coefficients(0.4, 0.5, aspect=1.25)
    square = EyeEstimator.from_coefficients(0.3, 0.4)
    boxes = np.array([[10.0, 20, 90, 120]])
    converted = convert_boxes(boxes, tall, square)
    np.testing.assert_allclose(converted, [[0, 30, 100, 130]], atol=1e-9)
    np.testing.assert_allclose(square.predict(converted), tall.predict(boxes))
    np.testing.assert_allclose(convert_boxes(converted, square, tall), boxes)


def test_conversion_keeps_the_midpoint_of_any_box_and_gives_the_targets_shape():
    boxes = random_boxes(20)
    source, target = EyeEstimator.preset("yunet"), EyeEstimator.preset("dlib_hog")
    converted = convert_boxes(boxes, "yunet", "dlib_hog")
    np.testing.assert_allclose(target.predict(converted).mean(1), source.predict(boxes).mean(1))
    width, height = (converted[:, 2:] - converted[:, :2]).T
    np.testing.assert_allclose(height / width, target.aspect_)


@pytest.mark.parametrize("target", ["dlib_hog", "yunet"])
def test_known_eyes_move_the_converted_box_without_resizing_it(target):
    boxes = random_boxes(20, aspects=[EyeEstimator.preset("yunet").aspect_] * 2)
    eyes = EyeEstimator.preset("yunet").predict(boxes) + np.array([[9, -2], [1, -4]])
    moved = convert_boxes(boxes, "yunet", target, eyes=eyes) - convert_boxes(boxes, "yunet", target)
    np.testing.assert_allclose(moved, [[5, -3, 5, -3]] * 20)
    with pytest.raises(InputError, match="1 pairs of eyes for 20 boxes"):
        convert_boxes(boxes, "yunet", target, eyes=eyes[:1])


def test_conversion_to_the_same_detector_is_a_copy():
    boxes = random_boxes(5)
    same = convert_boxes(boxes, "yunet", EyeEstimator.preset("yunet"))
    np.testing.assert_array_equal(same, boxes)
    assert not np.shares_memory(same, boxes)


def test_spread_is_the_mean_and_the_rms_departure():
    pairs = [(0.3, 0.5), (0.5, 0.54)]
    spread = coefficient_spread(EyeEstimator.from_coefficients(*pair) for pair in pairs)
    assert (spread.a, spread.b, spread.a_rmse, spread.b_rmse) == pytest.approx(
        (0.4, 0.52, 0.1, 0.02)
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: EyeEstimator().predict([[0, 0, 9, 9]]), "not fitted"),
        (lambda: convert_boxes([[0, 0, 9, 9]], EyeEstimator(), "haar"), "not fitted"),
        (lambda: convert_boxes([[0, 0, 0, 9]], "yunet", "haar"), "empty"),
        (lambda: EyeEstimator.preset("haar").predict([[9, 0, 0, 9]]), "inverted"),
        (lambda: EyeEstimator.preset("mtcnn"), "haar, dlib_hog, yunet"),
        (lambda: EyeEstimator(degree=1.5), "whole number"),
        (lambda: EyeEstimator(2).fit([[0, 0, 9, 9]], [[[3, 3], [6, 3]]]), "at least 3 faces"),
        (lambda: EyeEstimator.from_coefficients(38, 0.4), "between 0 and 1"),
        (lambda: coefficient_spread([]), "at least one"),
    ],
)
def test_mistakes_are_explained(call, message):
    with pytest.raises(InputError, match=message):
        call()
