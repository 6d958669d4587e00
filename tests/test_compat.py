import inspect
import math
import platform

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from landsure import InputError, compat

feature = pytest.importorskip("skimage.feature")
pytestmark = pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating")

NORMS = ["L1", "L1-sqrt", "L2", "L2-Hys"]
METHODS = ["default", "ror", "uniform", "nri_uniform", "var"]
DTYPES = ["u1", "u2", "f4", "f8", "?", "i2", "i8", "f2", ">f4", ">u2"]
pairs = st.tuples(st.integers(1, 9), st.integers(1, 9))
blocks = st.tuples(st.integers(1, 4), st.integers(1, 4))


@pytest.fixture(scope="module", params=["uint8", "uint16", "float32", "float64"])
def photo(request, astronaut):
    """Colour, with smooth, flat and busy parts, and wider than a tile."""
    strip = np.hstack([astronaut[100:180], astronaut[380:460, 300:421]])
    dtype = np.dtype(request.param)
    return (strip * (1 / 255 if dtype.kind == "f" else np.iinfo(dtype).max / 255)).astype(dtype)


@st.composite
def images(draw, height, width, channels=()):
    """Strided noise of few or many levels, in any dtype, at least this large."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = (height + draw(st.integers(0, 30)), width + draw(st.integers(0, 30)), *channels)
    dtype = np.dtype(draw(st.sampled_from(DTYPES)))
    levels = draw(st.sampled_from([2, 4, 256]))
    pixels = rng.integers(0, levels, shape) if dtype.kind != "f" else rng.random(shape) * levels
    pixels = pixels.astype(dtype, draw(st.sampled_from("CF")))
    return pixels[:: draw(st.sampled_from([1, -1])), :: draw(st.sampled_from([1, -1]))]


def assert_same_hog(image, *arguments, **options):
    ours, theirs = (hog(image, *arguments, **options) for hog in (compat.hog, feature.hog))
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-5)


def assert_same_lbp(image, *arguments):
    ours = compat.local_binary_pattern(image, *arguments)
    theirs = feature.local_binary_pattern(image, *arguments)
    if platform.machine() in ("x86_64", "AMD64"):
        np.testing.assert_array_equal(ours, theirs, strict=True)
    else:  # scikit-image's own rounding differs where its compiler fuses multiplications
        assert np.isclose(ours, theirs, equal_nan=True).mean() >= 0.9


@pytest.mark.parametrize("name", ["hog", "local_binary_pattern"])
def test_signatures_are_scikit_images_plus_threads(name):
    ours, theirs = (
        [
            (p.name, p.kind, p.default)
            for p in inspect.signature(getattr(m, name)).parameters.values()
        ]
        for m in (compat, feature)
    )
    assert ours == [*theirs, ("threads", inspect.Parameter.KEYWORD_ONLY, 2)]


def test_hog_of_a_photo(isa, photo):
    assert_same_hog(photo[..., 1])
    assert_same_hog(photo, channel_axis=-1)


@pytest.mark.parametrize(("orientations", "transform_sqrt"), [(8, False), (9, True)])
def test_hog_of_gradients_within_rounding_of_an_edge(isa, photo, orientations, transform_sqrt):
    """The last bit of an arctangent decides a few, and NumPy's depends on the processor."""
    ours, theirs = (
        hog(photo, orientations, (4, 4), (1, 1), transform_sqrt=transform_sqrt, channel_axis=2)
        for hog in (compat.hog, feature.hog)
    )
    exact = photo.dtype.kind == "u" and not transform_sqrt
    assert np.mean(np.abs(ours - theirs) <= 1e-5) >= (1 if exact else 0.999)


@given(st.data(), st.integers(1, 20), pairs, blocks, st.sampled_from(NORMS), st.booleans())
def test_hog_with_any_options(isa, draws, orientations, cell, block, norm, transform_sqrt):
    channels = draws.draw(st.sampled_from([(), (), (1,), (2,), (3,), (5,)]))
    image = draws.draw(images(cell[0] * block[0], cell[1] * block[1], channels))
    axis = draws.draw(st.integers(-3, 2)) if channels else None
    image = np.moveaxis(image, -1, axis) if channels else image
    assert_same_hog(
        image, orientations, cell, block, norm, False, transform_sqrt, False, channel_axis=axis
    )


@pytest.mark.parametrize("scale", [-1e14, 1e-4, 1e-7, 1e-40])
def test_hog_keeps_the_scale_and_precision_of_floats(isa, scale):
    noise = np.random.default_rng(0).random((40, 40))
    assert_same_hog(noise * scale)
    assert_same_hog(1 + noise * scale)


def test_hog_with_one_cell_for_the_image(isa, photo):
    assert_same_hog(photo[:20, :, 0], 9, (20, photo.shape[1]), (1, 1))


@pytest.mark.parametrize("cell", [(8, 8), (16, 16), (2, 3), (9, 12), (12, 31)])
@pytest.mark.parametrize("orientations", [1, 6, 8, 9])
def test_hog_picture(astronaut, cell, orientations):
    image = astronaut[80:131, 180:249, 0].astype(np.float32 if orientations == 6 else np.uint8)
    ours, theirs = (
        hog(image, orientations, cell, (1, 1), visualize=True) for hog in (compat.hog, feature.hog)
    )
    for our_part, their_part in zip(ours, theirs, strict=True):
        assert (our_part.shape, our_part.dtype) == (their_part.shape, their_part.dtype)
        np.testing.assert_allclose(our_part, their_part, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_lbp_of_a_photo(isa, photo, method):
    assert_same_lbp(photo[..., 0], 8, 1, method)
    assert_same_lbp(photo[:, 420:, 2], 24, 3, method.upper())


@pytest.mark.parametrize("method", METHODS)
@given(images(1, 1), st.integers(1, 70), st.sampled_from([0.3, 1, 1.5, 2, 3, 7.3, 40]))
def test_lbp_with_any_options(isa, method, image, neighbors, radius):
    assert_same_lbp(
        image, min(neighbors, 31) if method in METHODS[:2] else neighbors, radius, method
    )


def test_lbp_pads_with_zeros(isa):
    codes = compat.local_binary_pattern(np.ones((3, 3), np.uint8), 4, 1)
    np.testing.assert_array_equal(codes, [[9, 13, 12], [11, 15, 14], [3, 7, 6]])


@pytest.mark.parametrize("method", METHODS)
def test_lbp_with_missing_pixels(isa, method):
    image = np.random.default_rng(0).random((9, 9))
    image[4, 4] = np.nan
    assert_same_lbp(image, 8, 1.5, method)


def test_threads_do_not_change_the_result(isa, astronaut):
    one, three = (compat.hog(astronaut, channel_axis=2, threads=n) for n in (1, 3))
    np.testing.assert_array_equal(one, three)
    one, three = (compat.local_binary_pattern(astronaut[..., 0], 8, 2, threads=n) for n in (1, 3))
    np.testing.assert_array_equal(one, three)


def with_pixel(value):
    image = np.ones((30, 30, 3))
    image[10, 10, 2] = value
    return {"image": image, "channel_axis": -1}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.ones((30, 30, 3))}, "channel_axis"),
        ({"channel_axis": -1}, "channel_axis"),
        ({"image": np.ones((30, 30, 3)), "channel_axis": 3}, "channel_axis"),
        ({"image": np.ones((23, 30))}, "needs 24 rows and 24 columns"),
        ({"image": np.ones((30, 30), complex)}, "real numbers"),
        ({"image": np.ones((0, 30))}, "some pixels"),
        ({"image": "face.jpg"}, "array"),
        ({"block_norm": "l2"}, "L1, L1-sqrt, L2, L2-Hys"),
        ({"pixels_per_cell": 8}, "pair"),
        ({"pixels_per_cell": (8, 0)}, "pixels_per_cell"),
        ({"cells_per_block": (1.5, 1)}, "cells_per_block"),
        ({"orientations": 0}, "orientations"),
        ({"pixels_per_cell": (1, 1), "visualize": True}, "2 x 2"),
        (with_pixel(math.nan), "finite"),
        (with_pixel(-math.inf), "finite"),
        (with_pixel(1e30), "1e15"),
        ({**with_pixel(-1), "transform_sqrt": True}, "negative"),
    ],
)
def test_hog_names_bad_input(isa, arguments, message):
    with pytest.raises(InputError, match=message):
        compat.hog(**{"image": np.ones((30, 30)), **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": np.ones((9, 9, 3))}, "grey"),
        ({"method": "rotated"}, "default, ror"),
        ({"P": 32}, "at most 31"),
        ({"P": 0}, "P must be"),
        ({"R": -1}, "radius"),
        ({"R": math.inf}, "radius"),
        ({"R": None}, "R must be a number"),
    ],
)
def test_lbp_names_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        compat.local_binary_pattern(**{"image": np.ones((9, 9)), "P": 8, "R": 1, **arguments})
