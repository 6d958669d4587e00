"""Sharing a checker between threads. These also run under ThreadSanitizer."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

import landsure
from landsure import Checker, compat, features
from tests.every_step import PATH as EVERY_STEP


@pytest.fixture
def faces(astronaut_points):
    return astronaut_points + np.random.default_rng(0).normal(0, 3, (64, 7, 2))


@pytest.mark.parametrize("bundled", [True, False])
def test_one_checker_serves_many_threads(astronaut, faces, bundled):
    checker = Checker.default() if bundled else Checker.load(EVERY_STEP)
    expected = [checker.check(astronaut, face).to_dict() for face in faces]

    def singly(_):
        return [checker.check(astronaut, face).to_dict() for face in faces]

    def batch(threads):
        return [r.to_dict() for r in checker.check_batch([astronaut] * 64, faces, threads=threads)]

    with ThreadPoolExecutor(8) as pool:
        futures = [pool.submit(task, n) for n in (1, 2, 3, 7) for task in (singly, batch)]
    for future in futures:
        assert_equal(future.result(), expected)


BATCHES = {
    "align": lambda i, f, n: landsure.align_faces(i, f[:, 0], f[:, 1], threads=n).image,
    "arcface": lambda i, f, n: landsure.arcface_crops(i, f, threads=n).image,
    "hog": lambda i, f, n: features.grid_hog(i, f, threads=n),
    "lbp": lambda i, f, n: features.grid_lbp(i, f, threads=n),
    "sift": lambda i, f, n: features.grid_sift(i, f[:, :2], 16, threads=n),
    "whole hog": lambda i, f, n: compat.hog(i[0], channel_axis=-1, threads=n),
    "whole lbp": lambda i, f, n: compat.local_binary_pattern(i[0][..., 0], 8, 1, threads=n),
    "confidence": lambda i, f, n: landsure.gaussian_confidence(
        f.repeat(600, axis=0), f[0], 9, threads=n
    ),
}


@pytest.mark.parametrize("name", BATCHES)
def test_results_do_not_depend_on_the_threads(astronaut, faces, name):
    arguments = [astronaut] * len(faces), faces
    assert_array_equal(BATCHES[name](*arguments, 4), BATCHES[name](*arguments, 1))


def test_errors_on_several_threads_spoil_only_their_faces(astronaut, faces):
    images = [astronaut, astronaut.astype(np.float32)] * 32  # floats above 1
    report = Checker.default().check_batch(images, faces, threads=4)
    assert all("from 0 to 1" in reason for reason in report.reason[1::2])
    alone = Checker.default().check_batch(images[::2], faces[::2], threads=1)
    assert_array_equal(report.estimated_error[::2], alone.estimated_error)
