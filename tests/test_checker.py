import numpy as np
import pytest
from PIL import Image

import landsure
from landsure import Checker, InputError, check
from landsure.geometry import confidence_of, face_error, face_size

FIVE = [0, 1, 2, 3, 5]
LAYOUTS = {"key7": slice(None), "five_point": FIVE, "eyes": [0, 1]}


def assert_same(first, second):
    np.testing.assert_equal(first.to_dict(), second.to_dict())


@pytest.mark.parametrize("layout", LAYOUTS)
def test_good_points_pass_and_displaced_ones_fail(isa, astronaut, astronaut_points, layout):
    points = astronaut_points[LAYOUTS[layout]]
    good, bad = check(astronaut, points, layout), check(astronaut, points + 12, layout)
    assert good.ok is True
    assert bool(good)
    assert not bad
    assert good.reason is None
    assert bad.reason is None
    assert good.estimated_error < 0.04
    true_error = 12 * 2**0.5 / face_size(astronaut_points)
    assert bad.estimated_error == pytest.approx(true_error, rel=0.25)
    assert face_error(bad.refined, astronaut_points) < 0.05

    given = np.zeros(7, bool)
    given[LAYOUTS[layout]] = True
    np.testing.assert_array_equal(np.isnan(bad.key_point_confidence), ~given)
    np.testing.assert_allclose(bad.key_point_confidence, confidence_of(bad.key_point_error))
    assert bad.confidence == pytest.approx(confidence_of(bad.estimated_error))


@pytest.mark.parametrize("wrong", range(7))
def test_one_wrong_point_has_the_lowest_confidence(astronaut, astronaut_points, wrong):
    astronaut_points[wrong] += [9, -9]
    assert check(astronaut, astronaut_points).key_point_confidence.argmin() == wrong


def test_a_hidden_point_has_a_lower_confidence(astronaut, astronaut_points):
    covered = astronaut.copy()
    covered[86:116, 188:218] = 120
    clear, hidden = (check(i, astronaut_points).key_point_confidence for i in (astronaut, covered))
    assert hidden[0] < clear[0] - 0.05
    assert hidden.argmin() == 0


@pytest.mark.parametrize("scale", [0.4, 1, 3.3, 8])
@pytest.mark.parametrize("quarter_turns", range(4))
def test_size_and_roll_do_not_matter(astronaut, astronaut_points, scale, quarter_turns):
    side = round(320 * scale)
    image = np.asarray(Image.fromarray(astronaut[:320, :320]).resize((side, side)))
    points = (astronaut_points + 0.5) * side / 320 - 0.5
    for _ in range(quarter_turns):
        image, points = np.rot90(image), np.column_stack([points[:, 1], side - 1 - points[:, 0]])
    assert check(image, points).estimated_error < 0.04
    assert not check(image, points + 12 * scale)


def test_what_is_not_an_upright_face_is_flagged(astronaut, astronaut_points):
    noise = np.random.default_rng(0).integers(0, 256, (300, 300), np.uint8)
    upside_down = astronaut[260::-1, 447::-1]
    for image in (np.zeros((300, 300), np.uint8), noise, upside_down, astronaut[250:]):
        assert not check(image, astronaut_points)
    assert not check(astronaut, astronaut_points[[1, 0]])
    assert not check(astronaut, np.column_stack([np.arange(7) * 20 + 150, np.full(7, 100)]))


def test_swapped_eyes_are_not_ok_when_given_alone(data):
    faces = landsure.datasets.load(data / "fairface" / "val.csv")
    paths, eyes = [f.image_path for f in faces], np.array([f.key_points[:2] for f in faces])
    check_batch = Checker.default().check_batch
    assert not check_batch(paths, eyes[:, ::-1]).ok.any()
    assert check_batch(paths, eyes).ok.mean() > 0.99


def test_a_chin_outside_a_tight_crop_is_ordinary(astronaut, astronaut_points):
    assert check(astronaut[70:168, 180:268], astronaut_points - [180, 70])


def changed(points, index, value):
    points[index] = value
    return points


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda p: changed(p, 6, np.inf), "infinite"),
        (lambda p: changed(p, (0, 1), np.nan), "eye is missing"),
        (lambda p: changed(p, 0, p[1]), "one pixel"),
        (lambda p: p / 512, "0 to 1"),
        (lambda p: p / 30 + 100, "under 8 pixels"),
        (lambda p: p - [210, 0], "eye is outside"),
        (lambda p: p + np.array([0, 390]), "most key points"),
        (lambda p: changed(p, 6, 1e30), "far outside"),
        (lambda p: p[[1, 0, 2, 3, 4, 5, 6]], "swapped"),
        (lambda p: p[:, ::-1], "swapped"),
    ],
)
def test_impossible_points_are_refused(astronaut, astronaut_points, spoil, cause):
    report = check(astronaut, spoil(astronaut_points), threshold=1)
    assert cause in report.reason
    assert (report.ok, report.confidence, report.failure_probability) == (False, 0, 1)
    assert np.isnan(report.refined).all()


def test_every_form_of_the_image_gives_the_plain_result(astronaut, astronaut_points, tmp_path):
    plain = check(astronaut, astronaut_points)
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(astronaut)).save(tmp_path / "turned.png", exif=exif)
    for image in (
        np.asfortranarray(astronaut),
        np.dstack([astronaut, astronaut[..., 0]]),
        astronaut * np.uint16(257),
        astronaut / 255,
        Image.fromarray(astronaut),
        tmp_path / "turned.png",
    ):
        assert_same(check(image, astronaut_points), plain)
    assert_same(check(astronaut[:, :, ::-1], astronaut_points, channel_order="bgr"), plain)


def test_tolerance_and_threshold(astronaut, astronaut_points):
    points, checker = astronaut_points + 5, Checker.default()
    tolerances = np.linspace(0.02, 0.2, 19)
    reports = [check(astronaut, points, tolerance=t) for t in tolerances]
    probabilities = [report.failure_probability for report in reports]
    assert probabilities == sorted(probabilities, reverse=True)
    assert probabilities[0] > 0.9
    assert probabilities[-1] < 0.1
    for report, tolerance in zip(reports, tolerances, strict=True):
        assert report.ok == (report.failure_probability < checker.threshold(tolerance))
    assert check(astronaut, points, tolerance=0.02, threshold=1)
    assert not check(astronaut, points, tolerance=0.2, threshold=0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tolerance": 0.5}, "0.02 to 0.2"),
        ({"tolerance": np.nan}, "0.02 to 0.2"),
        ({"tolerance": None}, "numbers"),
        ({"threshold": 95}, "probability"),
        ({"channel_order": "grb"}, "channel_order"),
        ({"layout": "ibug68"}, "68 points"),
    ],
)
def test_bad_options_raise_for_one_face_and_for_a_batch(
    astronaut, astronaut_points, options, cause
):
    with pytest.raises(InputError, match=cause):
        check(astronaut, astronaut_points, **options)
    with pytest.raises(InputError, match=cause):
        Checker.default().check_batch([astronaut], [astronaut_points], **options)


def test_points_of_the_wrong_shape_raise(astronaut, astronaut_points):
    checker = Checker.default()
    for points in (astronaut_points.T, astronaut_points.ravel(), astronaut_points[None], None):
        with pytest.raises(InputError, match="shape"):
            check(astronaut, points)
    with pytest.raises(InputError, match="2 images"):
        checker.check_batch([astronaut] * 2, [astronaut_points])
    with pytest.raises(InputError, match=r"\[image\] \* count"):
        checker.check_batch(astronaut, [astronaut_points])


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_equals_single_checks(astronaut, astronaut_points, threads):
    points = astronaut_points + np.random.default_rng(0).normal(0, 8, (30, 1, 2))
    points[3] = np.nan
    stack = np.broadcast_to(astronaut, (30, *astronaut.shape))
    batch = Checker.default().check_batch(stack, points, tolerance=0.04, threads=threads)
    assert batch.refined.shape == (30, 7, 2)
    for report, face in zip(batch, points, strict=True):
        assert_same(report, check(astronaut, face, tolerance=0.04))
    with pytest.raises(ValueError, match="one verdict a face"):
        bool(batch)
    assert len(Checker.default().check_batch([], [])) == 0


def test_a_bad_image_does_not_stop_a_batch(astronaut, astronaut_points, tmp_path):
    for bad, cause in [(astronaut * 1.0, "255"), (tmp_path / "no.png", "no.png"), (None, "None")]:
        batch = Checker.default().check_batch([astronaut, bad, astronaut], [astronaut_points] * 3)
        assert batch.ok.tolist() == [True, False, True]
        assert cause in batch.reason[1]
        assert batch.failure_probability[1] == 1


def test_calibration_fits_a_detector_and_can_be_saved(astronaut, astronaut_points, tmp_path):
    # This user's annotators disagree with the model by several pixels on every point.
    rng = np.random.default_rng(0)
    points = astronaut_points[FIVE] + rng.normal(0, 4, (600, 1, 2))
    truth = astronaut_points + rng.normal(0, 6, (600, 7, 2))
    failed = face_error(landsure.layouts.key_points(points, "five_point"), truth) > 0.06
    images, default = [astronaut] * 300, Checker.default()
    default.calibrate(images, points[:300], truth[:300], "five_point").save(tmp_path / "mine")

    before, after = (
        checker.check_batch(images, points[300:], "five_point", tolerance=0.06)
        for checker in (default, Checker.load(tmp_path / "mine"))
    )
    brier = [np.mean((r.failure_probability - failed[300:]) ** 2) for r in (before, after)]
    assert brier[1] < 0.8 * brier[0]
    assert after.failure_probability.mean() == pytest.approx(failed[300:].mean(), abs=0.07)
    assert after.ok[~failed[300:]].mean() == pytest.approx(0.95, abs=0.05)
    np.testing.assert_array_equal(after.estimated_error, before.estimated_error)


def test_calibration_without_failures_or_without_enough_faces(astronaut, astronaut_points):
    points = astronaut_points + np.random.default_rng(0).normal(0, 1, (100, 7, 2))
    images, truth = [astronaut] * 100, [astronaut_points] * 100
    tuned = Checker.default().calibrate(images, points, truth)
    assert tuned.check_batch(images, points).ok.mean() >= 0.95
    assert not tuned.check(astronaut, astronaut_points + 12)
    with pytest.raises(InputError, match="at least 20"):
        Checker.default().calibrate(images[:5], points[:5], truth[:5])


def test_a_face_without_points_does_not_stop_a_batch(astronaut, astronaut_points):
    rows = [astronaut_points, None, [], np.empty((0, 2)), astronaut_points[:2]]
    for points in (rows, iter(rows), np.array(rows, object)):
        batch = Checker.default().check_batch([astronaut] * 5, points)
        assert_same(batch[0], check(astronaut, astronaut_points))
        assert_same(batch[4], check(astronaut, astronaut_points[:2]))
        assert not batch.ok[1:4].any()
        assert all("missing" in reason for reason in batch.reason[1:4])
    assert not Checker.default().check_batch([astronaut], [None])[0]
    with pytest.raises(InputError, match="face 4: layout key7 has 7 points, but 2"):
        Checker.default().check_batch([astronaut] * 5, rows, "key7")


def test_part_of_a_batch_is_a_batch(astronaut, astronaut_points):
    points = [astronaut_points, astronaut_points + 12, astronaut_points * np.nan]
    batch = Checker.default().check_batch([astronaut] * 3, points)
    for rows in (slice(1, None), [1, 2], ~batch.ok):
        assert len(batch[rows]) == 2
        for report, row in zip(batch[rows], np.array([1, 2]), strict=True):
            assert_same(report, batch[row])


@pytest.mark.parametrize("tolerance", [0.02, 0.2])
def test_the_ends_of_the_range_of_tolerances_work_as_float32(tolerance):
    assert Checker.default().threshold(np.float32(tolerance)) == Checker.default().threshold(
        tolerance
    )
