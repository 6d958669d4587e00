import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import stats

from landsure import KEY_POINTS, InputError
from landsure.evaluation import Samples, assign_folds, generate_errors, samples
from landsure.geometry import MEAN_FACE, face_size

FACE = MEAN_FACE * 200 + 150


def faces(count, points=FACE):
    return Samples.of([(np.zeros((8, 8), np.uint8), points) for _ in range(count)])


def offsets(generated):
    return (generated.points - generated.truth) / face_size(FACE) @ [1, 1j]


@pytest.mark.parametrize("point", ["left_eye", "chin"])
def test_one_point_moves_by_a_gaussian_distance_at_a_uniform_angle(point):
    generated = generate_errors(faces(1000), point)
    assert_array_equal(np.bincount(generated.groups), 5)
    moved = offsets(generated)[:, KEY_POINTS.index(point)]
    assert np.count_nonzero(offsets(generated)) == len(moved) == 5000
    assert stats.kstest(abs(moved), stats.halfnorm(scale=0.1).cdf).pvalue > 0.001
    assert stats.kstest(np.angle(moved), stats.uniform(-np.pi, 2 * np.pi).cdf).pvalue > 0.001
    assert_allclose(generated.confidence(point), np.exp(-(abs(moved) ** 2) / 0.02))


def test_face_errors_add_a_shared_shift_to_each_points_own():
    moved = offsets(generate_errors(faces(2000)))
    covariance = (moved.T @ moved.conj()).real / len(moved)
    assert_allclose(covariance, 0.1**2 + 0.07**2 * np.identity(7), atol=6e-4)


def test_a_seed_repeats_the_errors():
    first, again, other = (generate_errors(faces(3), seed=seed).points for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert (first != other).all()


def test_splits_and_folds_keep_copies_together():
    generated = generate_errors(faces(23))
    chosen, rest = generated.split(7, seed=3)
    assert (len(chosen), len(rest)) == (35, 80)
    assert not set(chosen.groups) & set(rest.groups)
    folds = assign_folds(generated.groups).reshape(23, 5)
    assert (folds == folds[:, :1]).all()
    assert sorted(np.bincount(folds[:, 0])) == [4, 4, 5, 5, 5]
    assert len(set(generated.at_most(20).groups)) == 4


def test_the_faces_of_one_image_are_a_group():
    pairs = [("a.jpg", FACE), ("b.jpg", FACE), ("./a.jpg", FACE + 9)]
    assert_array_equal(Samples.of(pairs).groups, [0, 1, 0])


def test_points_without_a_truth_are_not_judged():
    truth = np.tile(FACE, (3, 1, 1))
    truth[0, 6], truth[1, 2], truth[2, 1] = np.nan, np.nan, FACE[0]
    usable = Samples.of(faces(3, FACE + 2), truth).having([])
    assert_array_equal(np.argwhere(np.isnan(usable.points[..., 0])), [[0, 6], [1, 2]])
    assert len(usable.having(["chin"])) == 1
    assert np.isnan(generate_errors(faces(2).only(["nose"])).points[:, 3:]).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: generate_errors(faces(2, FACE[:2]), "chin"), "no face has chin.*left_eye,right"),
        (lambda: generate_errors(faces(2, FACE * np.nan)), "both eyes"),
        (lambda: generate_errors(faces(2, FACE * 0)), "distinct eyes"),
        (lambda: generate_errors(faces(2), "ear"), "no key point"),
        (lambda: generate_errors(faces(2), copies=0), "copies"),
        (lambda: generate_errors(faces(2), seed=-1), "seed"),
        (lambda: generate_errors([]), "no faces"),
        (lambda: generate_errors("helen"), "datasets.load"),
        (lambda: generate_errors([FACE]), "pairs"),
        (lambda: Samples.of(faces(2), [FACE]), "as many"),
        (lambda: Samples.of([("gone.jpg", FACE)]).preload(), "gone.jpg is missing"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_images_past_the_memory_limit_stay_on_disk(tmp_path, monkeypatch):
    paths = [tmp_path / f"{name}.png" for name in "ab"]
    for path in paths:
        Image.new("RGB", (10, 10), (9, 9, 9)).save(path)
    monkeypatch.setattr(samples, "PRELOAD_BYTES", 150)
    images = Samples.of([(path, FACE) for path in paths * 2]).preload(threads=1).images
    assert_array_equal(images[0], np.full((10, 10), 9))
    assert images[2] is images[0]
    assert images[1] == images[3] == paths[1]
