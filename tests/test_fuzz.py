"""Seeded random shapes, strides and coordinates for every kernel. CI runs these under sanitizers.

Not crashing is not enough: a view must give exactly its contiguous copy's result, whatever ran
before it, and the instruction sets must agree.
"""

import os

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

import landsure
from landsure import Checker, InputError, _core, compat, features
from landsure.align import warp
from landsure.arcface import TEMPLATE
from landsure.geometry import MEAN_FACE
from landsure.images import to_grey
from landsure.model import compute_values
from tests.every_step import PATH as EVERY_STEP

CASES = int(os.environ.get("LANDSURE_FUZZ_CASES", 60))
WILD = [np.nan, np.inf, -np.inf, 1e308, -1e300, 1e39, 2.0**31, -(2.0**31), 2.0**24, 5e-324, -0.5, 0]


@pytest.fixture
def cases(request):
    """Random generators, one a case. A failure shows the seeds so far; the last one failed."""

    def generate():
        for seed in range(CASES):
            print(seed, end=" ")
            yield np.random.default_rng([seed, *request.node.name.encode()])

    return generate()


def spread(rng, low, high):
    """A whole number from low to high, as likely to be small as large."""
    return int(np.exp(rng.uniform(np.log(low), np.log(high + 1))))


def random_image(rng, shape=None, channels=(0, 0, 1, 3, 3, 4)):
    """Any dtype, axis order, step and alignment. It often starts and ends where its memory does."""
    shape = list(shape or (spread(rng, 1, 150), spread(rng, 1, 300)))
    shape += [depth] if (depth := rng.choice(channels)) else []
    dtype = np.dtype(rng.choice(["u1", "u1", "u1", "u2", "f4", "f8"]))
    plain = rng.random() < 0.4
    steps = [1 if plain else rng.choice([1, 1, -1, -1, 2, -3]) for _ in shape]
    order = np.arange(len(shape)) if rng.random() < 0.7 else rng.permutation(len(shape))
    stored = [(shape[axis] - 1) * abs(steps[axis]) + 1 for axis in order]
    offset = rng.choice([0, 0, 1])
    memory = np.zeros(offset + np.prod(stored) * dtype.itemsize, np.uint8)
    image = memory[offset:].view(dtype).reshape(stored).transpose(np.argsort(order))
    image = image[tuple(slice(None, None, step) for step in steps)]
    levels = rng.integers(0, 256, shape)
    image[...] = levels / 255 if dtype.kind == "f" else levels * (np.iinfo(dtype).max // 255)
    return np.broadcast_to(image[:1], shape) if rng.random() < 0.05 else image


def spoil(rng, values):
    """Half the time, makes some of the values huge, tiny, infinite or NaN."""
    values = np.array(values, float)
    if rng.random() < 0.5:
        flat = values.reshape(-1)
        for _ in range(spread(rng, 1, flat.size)):
            far = rng.choice([-1, 1]) * 10 ** rng.uniform(2, 12)
            flat[rng.integers(flat.size)] = rng.choice(WILD) if rng.random() < 0.6 else far
    return values


def random_face(rng, image, template):
    """The template at some size and angle, roughly in the image."""
    size = np.array(image.shape[1::-1])
    face = (template + rng.normal(0, 0.03, template.shape)) @ [1, 1j]
    face *= size.min() * rng.uniform(0.1, 1.2) * np.exp(1j * rng.uniform(-np.pi, np.pi))
    return np.c_[face.real, face.imag] + size * rng.uniform(0.3, 0.7, 2)


def outcome(call, image):
    try:
        return call(image)
    except InputError as error:
        return str(error)


def exercise(call, image, agree):
    """Runs `call` on each instruction set. Returns whether it gave a result, and no error."""
    before, results = _core.isa(), []
    try:
        for isa in _core.available_isas():
            _core.select_isa(isa)
            results.append(outcome(call, image))
            outcome(call, np.zeros_like(image))  # leaves other values in the working memory
            assert_equal(outcome(call, image.copy()), results[-1], err_msg=isa)
    finally:
        _core.select_isa(before)
    for other in results[1:]:
        (assert_equal if isinstance(other, str) else agree)(other, results[0])
    return not isinstance(results[0], str)


def within(tolerance):
    return lambda a, b: assert_allclose(np.float64(a), np.float64(b), rtol=0, atol=tolerance)


def fuzz(cases, make_case, agree):
    answered = sum(exercise(*make_case(rng), agree) for rng in cases)
    assert answered > CASES / 4, "too many cases were refused to prove anything"


def test_grey(cases):
    def case(rng):
        order = rng.choice(["rgb", "bgr"])
        return lambda image: to_grey(image, order), random_image(rng)

    fuzz(cases, case, assert_array_equal)


def test_warp(cases):
    def case(rng):
        image, shape = random_image(rng), (spread(rng, 1, 300), spread(rng, 1, 600))
        linear = rng.normal(size=(2, 2)) * 10 ** rng.uniform(-2, 1)
        middle = linear @ image.shape[1::-1] * rng.uniform(-0.2, 1.2)
        transform = spoil(rng, np.c_[linear, np.array(shape[::-1]) / 2 - middle])
        return lambda image: warp(image, transform, shape), image

    fuzz(cases, case, within(1))


def test_align_faces(cases):
    def case(rng):
        image, sizes = random_image(rng), (spread(rng, 1, 200), spread(rng, 1, 60) - 1)
        eyes = spoil(rng, [random_face(rng, image, MEAN_FACE[:2]) for _ in range(2)])
        return lambda i: landsure.align_faces([i, i], eyes[:, 0], eyes[:, 1], *sizes).image, image

    fuzz(cases, case, within(1))


def test_arcface_crop(cases):
    def case(rng):
        image = random_image(rng)
        points = spoil(rng, random_face(rng, image, TEMPLATE / 112 - 0.5))
        return lambda image: landsure.arcface_crop(image, points, "five_point").image, image

    fuzz(cases, case, within(1))


@pytest.mark.parametrize(("kind", "tolerance"), [("hog", 1e-5), ("lbp", 1e-6), ("sift", 1)])
def test_grid_descriptors(cases, kind, tolerance):
    def case(rng):
        image, cells = random_image(rng), spread(rng, 1, 8)
        centres = spoil(rng, rng.uniform(-0.3, 1.3, (2, 2)) * image.shape[1::-1])
        options = {
            "hog": [spread(rng, 1, 360)],
            "lbp": [spread(rng, 1, 100) / 4, spread(rng, 1, 128)],
            "sift": [],
        }[kind]
        arguments = centres, cells * spread(rng, 1, 80 // cells), cells, *options
        return lambda image: getattr(features, f"grid_{kind}")(image, *arguments), image

    fuzz(cases, case, within(tolerance))


def with_odd_values(rng, image):
    """`compat` takes any values, so a float image may get huge or NaN ones."""
    if image.dtype.kind == "f" and image.flags.writeable and rng.random() < 0.3:
        with np.errstate(over="ignore"):
            image[...] = spoil(rng, image)
    return image


def test_compat_hog(cases):
    def case(rng):
        image = with_odd_values(rng, random_image(rng, (spread(rng, 4, 90), spread(rng, 4, 700))))
        options = {
            "orientations": spread(rng, 1, 40),
            "pixels_per_cell": [spread(rng, 1, side // 2) for side in image.shape[:2]],
            "cells_per_block": rng.integers(1, 4, 2),
            "block_norm": rng.choice(["L1", "L1-sqrt", "L2", "L2-Hys"]),
            "transform_sqrt": rng.random() < 0.3,
            "channel_axis": -1 if image.ndim == 3 else None,
        }
        return lambda image: compat.hog(image, **options), image

    fuzz(cases, case, within(1e-5))


def test_compat_lbp(cases):
    def case(rng):
        image = random_image(rng, (spread(rng, 1, 90), spread(rng, 1, 700)), channels=[0])
        method = rng.choice(["default", "ror", "uniform", "nri_uniform", "var"])
        arguments = spread(rng, 1, 40), spread(rng, 1, 200) / 4, method
        return lambda i: compat.local_binary_pattern(i, *arguments), with_odd_values(rng, image)

    fuzz(cases, case, assert_array_equal)


def test_gaussian_confidence(cases):
    def case(rng):
        count, dtype = spread(rng, 1, 300), np.dtype(rng.choice(["f4", "f8"]))
        points = np.zeros(1 + 4 * count * dtype.itemsize, np.uint8)[1:].view(dtype)  # misaligned
        with np.errstate(over="ignore"):
            points[:] = spoil(rng, rng.normal(size=4 * count))
            sigma = spoil(rng, rng.uniform(0.1, 3, rng.choice([1, count]))).astype(dtype)
        return lambda p: landsure.gaussian_confidence(*p, sigma), points.reshape(2, count, 2)

    fuzz(cases, case, within(1e-6))


@pytest.fixture(params=["bundled", "every step"])
def checker(request):
    return Checker.default() if request.param == "bundled" else Checker.load(EVERY_STEP)


def test_check(cases, checker):
    def case(rng):
        image = random_image(rng, (spread(rng, 8, 400), spread(rng, 8, 400)))
        points = spoil(rng, random_face(rng, image, MEAN_FACE))
        points[2:][rng.random(5) < 0.2] = np.nan
        report = checker.check(image, points)
        assert 0 <= report.failure_probability <= 1
        assert (report.reason is None) == np.isfinite(report.estimated_error)
        assert not (report.ok and (report.reason or np.isinf(points).any()))
        return lambda i: (r := checker.check(i, points)).reason or r.to_dict(), image

    # On noise, a rounding can move a later look by a pixel, so real faces test the agreement.
    fuzz(cases, case, lambda a, b: assert_equal(a["reason"], b["reason"]))


def test_a_model_runs_on_points_that_a_check_would_refuse(cases, checker, isa):
    model = checker.model
    for rng in cases:
        image = random_image(rng)
        faces = [spoil(rng, random_face(rng, image, MEAN_FACE))] * 2
        values = compute_values(model.stages, list(model.outputs.values()), [image] * 2, faces)
        assert_array_equal(*values)


def test_instruction_sets_agree_on_a_real_face(astronaut, astronaut_points, checker):
    rng = np.random.default_rng(0)
    faces = astronaut_points + rng.normal(size=(100, 7, 2)) * rng.uniform(0, 8, (100, 1, 1))

    def agree(a, b):
        assert np.median(np.abs(a / b - 1)) < 1e-3
        assert_allclose(a, b, rtol=0.1)

    assert exercise(
        lambda i: checker.check_batch([i] * 100, faces).estimated_error, astronaut, agree
    )


@pytest.mark.parametrize("shape", [(1, 2**24), (2**24, 1), (2**24, 2**24)])
def test_the_largest_images(shape, isa):
    image = np.broadcast_to(np.uint8(99), shape)
    corner = np.array(shape[::-1]) - 1.0
    assert (landsure.align_face(image, corner - (80, 0), corner).image == 99).all()
    assert not features.grid_sift(image, [corner, corner * 9]).any()
    assert not features.grid_hog(image, [corner, -corner]).any()
    assert landsure.check(image, MEAN_FACE * 99 + corner - 99).failure_probability > 0
    with pytest.raises(InputError, match="16,777,216"):
        to_grey(np.broadcast_to(image[:1, :1], (1, 2**24 + 1)))
