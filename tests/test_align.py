import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import affine_transform

from landsure import InputError, align_face, align_faces
from landsure.align import warp
from landsure.geometry import transform_points
from landsure.images import to_grey


def similarity(scale, degrees, x, y):
    c, s = scale * np.cos(np.radians(degrees)), scale * np.sin(np.radians(degrees))
    return np.array([[c, -s, x], [s, c, y]])


def bilinear(grey, transform, shape):
    inverse = np.linalg.inv(np.vstack([transform, [0, 0, 1]]))
    matrix, offset = inverse[:2, :2][::-1, ::-1], inverse[1::-1, 2]
    return affine_transform(grey.astype(float), matrix, offset, shape, order=1, mode="nearest")


def test_the_default_chip_is_the_papers(astronaut, astronaut_points):
    chip = align_face(astronaut, *astronaut_points[:2])
    assert chip.image.shape == (224, 224)
    assert chip.image.dtype == np.uint8
    eyes = transform_points(chip.transform, astronaut_points[:2])
    np.testing.assert_allclose(eyes, [[85.9, 86.4], [137.1, 86.4]])


def test_it_agrees_with_opencv(isa, astronaut, astronaut_points):
    cv2 = pytest.importorskip("cv2")
    chip = align_face(astronaut, *astronaut_points[:2])
    grey = cv2.cvtColor(astronaut, cv2.COLOR_RGB2GRAY)
    expected = cv2.warpAffine(grey, chip.transform, (224, 224), borderMode=cv2.BORDER_REPLICATE)
    difference = np.abs(chip.image.astype(int) - expected)
    assert difference.max() <= 4
    assert difference.mean() < 0.3


@given(
    st.tuples(st.integers(1, 70), st.integers(1, 70)),
    st.tuples(st.integers(1, 40), st.integers(1, 300)),
    st.sampled_from([1, -1, 2, 3]),
    st.floats(0.81, 5),
    st.floats(-180, 180),
    st.tuples(st.floats(-150, 150), st.floats(-150, 150)),
)
def test_sampling_is_bilinear_with_repeated_edges(isa, size, shape, step, scale, angle, shift):
    image = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)[::step, ::step]
    transform = similarity(scale, angle, *shift)
    expected = bilinear(to_grey(image), transform, shape)
    assert np.abs(warp(image, transform, shape) - expected).max() < 2.5  # of 255, on pure noise


def test_whole_pixel_shifts_are_exact(isa):
    image = np.random.default_rng(1).integers(0, 256, (300, 300), np.uint8)
    np.testing.assert_array_equal(warp(image, [[1, 0, -3], [0, 1, -5]], (295, 297)), image[5:, 3:])


@pytest.mark.parametrize("shrink", [1.3, 1.7, 1.8, 2.9, 3.5, 6.5, 13])
def test_shrinking_keeps_positions(isa, shrink):
    ys, xs = np.mgrid[:900, :900]
    blob = 255 * np.exp(-((xs - 450.3) ** 2 + (ys - 431.8) ** 2) / (2 * (4 * shrink) ** 2))
    transform = similarity(1 / shrink, 25, 0, 0)
    transform[:, 2] = [23.25, 24.5] - transform[:, :2] @ [450.3, 431.8]
    chip = warp(blob.round().astype(np.uint8), transform, (48, 48))
    centre = [np.average(axis, weights=chip) for axis in (xs[:48, :48], ys[:48, :48])]
    np.testing.assert_allclose(centre, [23.25, 24.5], atol=0.02)
    assert chip.max() > 240


@pytest.mark.parametrize(("shrink", "period"), [(1.7, 2), (2, 2), (3, 2), (4, 3), (7, 5), (9, 4)])
def test_detail_too_fine_for_the_chip_does_not_alias(isa, shrink, period):
    stripes = np.tile(127.5 + 127.5 * np.cos(2 * np.pi * np.arange(700) / period), (700, 1))
    chip = warp(stripes.round().astype(np.uint8), similarity(1 / shrink, 3, -10, -10), (48, 48))
    assert chip.std() < 5  # 90 in the image


def test_only_the_faces_region_is_read(astronaut, astronaut_points):
    poisoned = np.full((1500, 1500, 3), np.nan, np.float32)
    poisoned[500:1012, 500:1012] = astronaut / 255
    chip = align_face(poisoned, *astronaut_points[:2] + 500)
    np.testing.assert_array_equal(chip.image, align_face(astronaut, *astronaut_points[:2]).image)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_batch_equals_single_calls(astronaut, astronaut_points, threads):
    images = [astronaut, astronaut[..., 1], astronaut[:300, ::-1]] * 3
    eyes = astronaut_points[:2] * np.linspace(0.5, 3, 9)[:, None, None]
    chips = align_faces(images, eyes[:, 0], eyes[:, 1], 64, 8, threads=threads)
    assert chips.image.shape == (9, 80, 80)
    for image, pair, chip in zip(images, eyes, chips, strict=True):
        single = align_face(image, *pair, face_size=64, border=8)
        np.testing.assert_array_equal(chip.image, single.image)
        np.testing.assert_array_equal(chip.transform, single.transform)


def test_an_empty_batch():
    assert align_faces([], [], []).image.shape == (0, 224, 224)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (((5, 5), (5, 5)), "apart"),
        (((np.nan, 5), (9, 5)), "finite"),
        (((0.4, 0.2), (0.5, 0.2)), "0 to 1"),
        (((np.inf, 5), (9, 5)), "finite"),
        (((1, 2, 3), (4, 5, 6)), "shape"),
        ((("a", "b"), (4, 5)), "numbers"),
        (((1, 5), (9, 5), 0), "face_size"),
        (((1, 5), (9, 5), 64.5), "face_size"),
        (((1, 5), (9, 5), 64, -1), "border"),
    ],
)
def test_bad_arguments_name_their_cause(astronaut, arguments, cause):
    with pytest.raises(InputError, match=cause):
        align_face(astronaut, *arguments)


def test_a_batch_names_its_bad_image(astronaut):
    with pytest.raises(InputError, match=r"image 1: .*int64"):
        align_faces([astronaut, astronaut.astype(np.int64)], [[1, 5]] * 2, [[9, 5]] * 2)


@pytest.mark.parametrize("right_eye", [(np.nan, 101), (203, 101)])
def test_a_batch_names_the_face_whose_eyes_are_unusable(astronaut, right_eye):
    with pytest.raises(InputError, match=r"face 1: .* finite and apart"):
        align_faces([astronaut] * 2, [(203, 101)] * 2, [(247, 104), right_eye])
