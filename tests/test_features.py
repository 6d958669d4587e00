import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from landsure import InputError
from landsure.features import grid_hog, grid_lbp, grid_sift
from landsure.images import to_grey

references = pytest.importorskip("benchmarks.references")

PAPER_GRIDS = list(itertools.product([16, 32, 48, 64], [1, 2, 4, 8]))
CENTERS = np.array([[103.4, 71], [146.5, 73.5], [3, 220.2]])  # two eyes and a corner
each_descriptor = pytest.mark.parametrize("describe", [grid_hog, grid_lbp, grid_sift])


@pytest.fixture(scope="module")
def face(astronaut):
    return to_grey(astronaut[30:254, 100:324])


@st.composite
def scenes(draw):
    """A strided noise image, a centre in or around it, a size and a number of cells."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    height, width = draw(st.integers(1, 70)), draw(st.integers(1, 70))
    down, across = (draw(st.sampled_from([1, -1, 2])) for _ in range(2))
    levels = draw(st.sampled_from([3, 256]))
    pixels = rng.integers(0, levels, (height * abs(down), width * abs(across)), dtype=np.uint8)
    image = np.asarray(pixels, order=draw(st.sampled_from("CF")))[::down, ::across]
    center = [draw(st.integers(-60, 2 * side + 60)) / 2 for side in (width, height)]
    cells = draw(st.integers(1, 5))
    return image, center, cells * draw(st.integers(1, 11)), cells


def exact_lbp(image, center, size, cells, radius, neighbors):
    """In integers, so that ties are ties: offsets have five decimals."""
    margin, unit = math.ceil(radius) + 1, 100_000
    padded = references.cut(image, center, size, margin).astype(np.int64)

    def shifted(x, y):
        return padded[margin + y :, margin + x :][:size, :size]

    bits = []
    for angle in 2 * np.pi * np.arange(neighbors) / neighbors:
        x, right = divmod(round(radius * math.cos(angle) * unit), unit)
        y, down = divmod(round(-radius * math.sin(angle) * unit), unit)
        top, bottom = (
            (unit - right) * shifted(x, j) + right * shifted(x + 1, j) for j in (y, y + 1)
        )
        bits.append((unit - down) * top + down * bottom >= unit**2 * shifted(0, 0))
    changes = np.sum(bits != np.roll(bits, 1, axis=0), axis=0)
    codes = np.where(changes <= 2, np.sum(bits, axis=0), neighbors + 1)
    return references.cell_histograms(codes, cells, neighbors + 2)


def assert_same_lbp(ours, theirs):
    """At most 0.1% of the pixels have another code."""
    assert ours.shape == np.shape(theirs)
    assert np.abs(ours - theirs).sum() / 2 <= 0.001 * np.sum(theirs)


def assert_same_sift(ours, theirs):
    ours, theirs = ours.reshape(-1, 128), theirs.reshape(-1, 128)
    flat = ~theirs.any(axis=1)
    assert not ours[flat].any()
    ours, theirs = ours[~flat], theirs[~flat]
    norms = np.linalg.norm(ours, axis=1) * np.linalg.norm(theirs, axis=1)
    assert np.all((ours * theirs).sum(axis=1) >= 0.9995 * norms)
    np.testing.assert_allclose(ours, theirs, atol=2)


@pytest.mark.parametrize(("size", "cells"), PAPER_GRIDS)
class TestThePapersGrid:
    def test_hog(self, isa, face, size, cells):
        for orientations in (4, 8):
            expected = [references.hog(face, c, size, cells, orientations) for c in CENTERS]
            ours = grid_hog(face, CENTERS, size, cells, orientations)
            assert ours.dtype == np.float32
            np.testing.assert_allclose(ours, expected, atol=1e-5)

    def test_lbp(self, isa, face, size, cells):
        for radius in (1, 2, 3, 4):
            expected = [exact_lbp(face, c, size, cells, radius, 8) for c in CENTERS]
            assert_same_lbp(grid_lbp(face, CENTERS, size, cells, radius), expected)

    def test_sift(self, isa, face, size, cells):
        expected = np.array([references.sift(face, c, size, cells) for c in CENTERS])
        assert_same_sift(grid_sift(face, CENTERS, size, cells), expected)


@given(scenes(), st.integers(1, 20))
def test_hog_on_any_patch(isa, scene, orientations):
    image, center, size, cells = scene
    expected = references.hog(image, center, size, cells, orientations)
    ours = grid_hog(image, [center], size, cells, orientations)
    np.testing.assert_allclose(ours[0], expected, atol=1e-5)


@given(scenes(), st.sampled_from([0.5, 1, 1.5, 2, 3, 7.3]), st.integers(1, 40))
def test_lbp_on_any_patch(isa, scene, radius, neighbors):
    image, center, size, cells = scene
    expected = exact_lbp(image, center, size, cells, radius, neighbors)
    assert_same_lbp(grid_lbp(image, [center], size, cells, radius, neighbors), [expected])


@given(scenes())
def test_sift_on_any_patch(isa, scene):
    image, center, size, cells = scene
    assert_same_sift(grid_sift(image, [center], size, cells), references.sift(*scene))


@pytest.mark.parametrize("radius", [1, 2, 3, 4])
def test_lbp_codes_are_scikit_images(isa, astronaut, radius):
    image = to_grey(astronaut)
    codes = references.feature.local_binary_pattern(image, 8, radius, "uniform")[32:224, 160:288]
    centers = [(x, y) for y in (64, 128, 192) for x in (192, 256)]
    ours = grid_lbp(image, centers, size=64, cells=64, radius=radius).reshape(3, 2, 64, 64, 10)
    assert np.mean(ours.argmax(axis=-1).swapaxes(1, 2).reshape(192, 128) == codes) >= 0.999


def test_sift_reference_reads_no_more_than_its_region(face):
    for size, cells in [(16, 4), (32, 4), (48, 4), (16, 1), (24, 8)]:
        whole = references.sift(face, CENTERS[0], size, cells)
        region = references.sift_on_region(face, CENTERS[0], size, cells)
        np.testing.assert_allclose(region, whole, atol=1)


@pytest.mark.parametrize(
    ("gx", "gy", "expected"),
    [(1, 0, 0), (-1, 0, 0), (1, 1, 2), (-1, -1, 2), (0, 1, 4), (0, -1, 4), (-1, 1, 6), (1, -1, 6)],
)
def test_hog_gives_an_angle_on_an_edge_to_the_upper_bin(isa, gx, gy, expected):
    y, x = np.mgrid[:12, :12]
    ramp = (128 + 3 * (gx * x + gy * y)).astype(np.uint8)
    middle = grid_hog(ramp, [[6, 6]], size=12, cells=3).reshape(9, 8)[4]
    np.testing.assert_allclose(middle, np.eye(8)[expected], atol=1e-6)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_flat_images(isa, level):
    flat, centers = np.full((50, 61), level, np.uint8), [[25, 25], [0, 49]]
    assert not grid_hog(flat, centers).any()
    assert not grid_sift(flat, centers).any()
    assert np.all(grid_lbp(flat, centers).reshape(-1, 10) == np.eye(10)[8])


@each_descriptor
def test_centres_far_outside_see_only_the_edge(isa, face, describe):
    near = describe(face, [[1000, 100], [100, -1000], [-1000, 1000]])
    np.testing.assert_array_equal(
        describe(face, [[1e300, 100], [100, -(2.0**31)], [-1e18, 2.0**32]]), near
    )


def test_the_largest_patch(isa, face):
    image, center = np.tile(face, (2, 3)), (300, 200)
    assert_same_sift(grid_sift(image, [center], 1024, 2), references.sift(image, center, 1024, 2))
    expected = references.hog(image, center, 1024, 2, 3)
    np.testing.assert_allclose(grid_hog(image, [center], 1024, 2, 3)[0], expected, atol=1e-4)
    expected = exact_lbp(image, center, 1024, 2, 256, 3)
    np.testing.assert_allclose(grid_lbp(image, [center], 1024, 2, 256, 3)[0], expected, atol=1e-5)


@each_descriptor
def test_every_form_of_a_picture_gives_the_same(describe, astronaut, face, tmp_path):
    rgb = astronaut[30:254, 100:324]
    Image.fromarray(rgb).save(tmp_path / "face.png")
    expected = describe(face, CENTERS)
    rgba = np.dstack([rgb, face])
    forms = [rgb, rgba, rgb / 255, rgb.astype(np.uint16) * 257, np.asfortranarray(rgb)]
    for form in [*forms, Image.fromarray(rgb), tmp_path / "face.png"]:
        np.testing.assert_array_equal(describe(form, CENTERS), expected)
    np.testing.assert_array_equal(describe(rgb[..., ::-1], CENTERS, channel_order="bgr"), expected)


@each_descriptor
@pytest.mark.parametrize("threads", [1, 2, 5])
def test_batches_equal_single_calls(isa, describe, face, threads):
    images = [face, face[::-1], face[:90, :50], face.T, Image.fromarray(face)]
    centers = np.random.default_rng(0).uniform(-20, 240, (5, 45, 2))
    expected = [[describe(im, [c])[0] for c in cs] for im, cs in zip(images, centers, strict=True)]
    np.testing.assert_array_equal(describe(images, centers, threads=threads), expected)
    np.testing.assert_array_equal(describe(images[:4], centers[:4], threads=threads), expected[:4])
    stack = np.stack([face, face[::-1]])
    np.testing.assert_array_equal(describe(stack, centers[:2], threads=threads), expected[:2])
    many = describe(face, np.tile(centers[0], (9, 1)), threads=threads)
    np.testing.assert_array_equal(many, np.tile(expected[0], (9, 1)))


@each_descriptor
def test_callers_threads_do_not_disturb_each_other(describe, face):
    def run(grid):
        return describe(face, CENTERS, *grid)

    with ThreadPoolExecutor(4) as pool:
        for grid, result in zip(PAPER_GRIDS, pool.map(run, PAPER_GRIDS), strict=True):
            np.testing.assert_array_equal(result, run(grid))


def test_nothing_to_describe(face):
    assert grid_hog(face, np.empty((0, 2))).shape == (0, 128)
    assert grid_lbp([face], np.empty((1, 0, 2))).shape == (1, 0, 160)
    assert grid_sift([], np.empty((0, 7, 2))).shape == (0, 7, 2048)


@pytest.mark.parametrize(
    ("describe", "arguments", "message"),
    [
        (grid_hog, {"size": 30}, "4 does not divide 30"),
        (grid_hog, {"size": 32.0}, "size must be a whole number"),
        (grid_hog, {"size": [32, 32]}, "size must be a whole number"),
        (grid_hog, {"size": np.float32(32.5), "centers": np.ones((1, 2))}, "whole number"),
        (grid_lbp, {"radius": [1, 2]}, "one number"),
        (grid_hog, {"orientations": 0}, "orientations"),
        (grid_sift, {"size": 2**40}, "size"),
        (grid_sift, {"cells": 0}, "cells"),
        (grid_sift, {"threads": 0}, "threads"),
        (grid_sift, {"channel_order": "gbr"}, "channel_order"),
        (grid_lbp, {"radius": 0}, "radius"),
        (grid_lbp, {"radius": math.nan}, "radius"),
        (grid_lbp, {"radius": "3"}, "one number"),
        (grid_lbp, {"neighbors": 500}, "neighbors"),
        (grid_hog, {"centers": [[1, math.nan]]}, "finite"),
        (grid_sift, {"centers": [[math.inf, 1]]}, "finite"),
        (grid_hog, {"centers": [1, 2]}, r"shape \(n, 2\)"),
        (grid_hog, {"centers": [[1, 2, 3]]}, "shape"),
        (grid_hog, {"centers": [[[1, 2]]]}, "sequence"),
        (grid_hog, {"image": [np.zeros((9, 9))] * 3}, r"\(n, k, 2\)"),
        (grid_hog, {"image": [np.zeros((9, 9))], "centers": np.zeros((2, 1, 2))}, "n images"),
        (grid_lbp, {"image": np.full((9, 9), 200.0)}, "from 0 to 1"),
        (grid_lbp, {"image": np.zeros((9, 9), np.int32)}, "dtype"),
        (grid_sift, {"image": np.zeros((0, 9), np.uint8)}, "some pixels"),
    ],
)
def test_bad_input_is_named(face, describe, arguments, message):
    with pytest.raises(InputError, match=message):
        describe(**{"image": face, "centers": CENTERS, **arguments})


def test_an_empty_list_of_centres_gives_no_rows(astronaut):
    assert grid_hog(astronaut, []).shape == (0, 128)
