import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from landsure import InputError, arcface_crop, arcface_crops, compat
from landsure.arcface import TEMPLATE
from landsure.images import to_grey

FIVE = [0, 1, 2, 3, 5]


@pytest.fixture
def norm_crop():
    pytest.importorskip("cv2")
    return pytest.importorskip("benchmarks.arcface_reference").norm_crop


def test_the_template_is_cut_out_unchanged(astronaut, isa):
    chip = compat.arcface_crop(astronaut, TEMPLATE + np.array([170, 50]), "five_point")
    assert_allclose(chip.transform, [[1, 0, -170], [0, 1, -50]], atol=1e-9)
    assert_array_equal(chip.image, astronaut[50:162, 170:282])


@pytest.mark.parametrize("seed", range(12))
def test_it_equals_norm_crop_also_across_the_border(astronaut, norm_crop, isa, seed):
    rng = np.random.default_rng(seed)
    image = astronaut[60:190, 150:300]
    turn = rng.uniform(0.6, 1.1) * np.exp(1j * rng.uniform(-np.pi, np.pi))
    face = (TEMPLATE + rng.normal(0, 3, (5, 2)) - 56) @ [1, 1j] * turn
    points = np.c_[face.real, face.imag] + rng.uniform(-20, 160, 2)
    chip = arcface_crop(image, points, "five_point")
    expected, transform = norm_crop(image, points)
    assert_allclose(chip.transform, transform, atol=1e-8)
    difference = np.abs(chip.image.astype(int) - expected)
    assert difference.max() <= 8 and difference.mean() < 0.3  # OpenCV 4 samples to 1/32 pixel


def test_a_large_face_is_not_aliased(norm_crop):
    noise = np.random.default_rng(0).integers(0, 256, (600, 600, 3), np.uint8)
    points = TEMPLATE * 5 + 10
    assert arcface_crop(noise, points, "five_point").image.std() < 20
    assert norm_crop(noise, points)[0].std() > 40


def test_every_form_of_the_image_gives_the_same_chip(astronaut, astronaut_points):
    expected = arcface_crop(astronaut, astronaut_points).image
    rgba = np.dstack([astronaut, astronaut[..., 0]])
    for image in (rgba, np.asfortranarray(astronaut), astronaut / 255, astronaut * np.uint16(257)):
        assert_array_equal(arcface_crop(image, astronaut_points).image, expected)
    picture = pytest.importorskip("PIL.Image").fromarray(astronaut)
    for image in (astronaut[..., ::-1], picture):
        chip = arcface_crop(image, astronaut_points, channel_order="bgr")
        assert_array_equal(chip.image[..., ::-1], expected)


def test_grey_gives_three_equal_channels(astronaut, astronaut_points):
    grey = to_grey(astronaut)
    expected = arcface_crop(np.dstack([grey] * 3), astronaut_points).image
    assert_array_equal(arcface_crop(grey, astronaut_points).image, expected)


def test_a_batch_equals_single_calls(astronaut, astronaut_points):
    faces = astronaut_points[FIVE] + np.random.default_rng(0).normal(0, 9, (20, 5, 2))
    for chip, face in zip(arcface_crops([astronaut] * 20, faces, "five_point"), faces, strict=True):
        single = arcface_crop(astronaut, face, "five_point")
        assert_array_equal(chip.image, single.image)
        assert_array_equal(chip.transform, single.transform)
    assert arcface_crops([], []).image.shape == (0, 112, 112, 3)


@pytest.mark.parametrize(
    ("points", "layout", "message"),
    [
        (TEMPLATE, None, "five_point"),
        (TEMPLATE, "dlib5", "all five"),
        (TEMPLATE * np.inf, "five_point", "all five"),
        (TEMPLATE * 0, "five_point", "apart"),
        (TEMPLATE[None], "five_point", "arcface_crops"),
    ],
)
def test_bad_points_are_refused(astronaut, points, layout, message):
    with pytest.raises(InputError, match=message):
        arcface_crop(astronaut, points, layout)
