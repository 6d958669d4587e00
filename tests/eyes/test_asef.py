import numpy as np
import pytest

from landsure import datasets
from landsure.errors import InputError, ModelError
from landsure.eyes import ASEF, EyeEstimator, eye_error


def cartoons(count, seed):
    """Noisy pictures with two dark spots that wander inside a box of varying shape."""
    rng = np.random.default_rng(seed)
    corner, sides = rng.uniform(5, 20, (count, 2)), rng.uniform(60, 95, (count, 2))
    shares = np.array([[0.3, 0.4], [0.7, 0.4]]) + rng.uniform(-0.07, 0.07, (count, 1, 2))
    eyes = corner[:, None] + shares * sides[:, None]
    y, x = np.mgrid[:120, :120]
    images = []
    for pair in eyes:
        spots = sum(np.exp(-((x - ex) ** 2 + (y - ey) ** 2) / 12) for ex, ey in pair)
        images.append((200 - 150 * spots + rng.normal(0, 3, x.shape)).astype(np.uint8))
    return images, np.hstack([corner, corner + sides]), eyes


@pytest.fixture(scope="module")
def model():
    return ASEF().fit(*cartoons(40, seed=0))


def test_eyes_are_placed_between_pixels_and_without_bias(model):
    images, boxes, eyes = cartoons(30, seed=1)
    offsets = model.predict(images, boxes) - eyes
    assert np.abs(offsets).mean() < 0.25
    assert np.abs(offsets.mean(axis=0)).max() < 0.15


def test_brightness_and_pixel_type_hardly_matter(model):
    images, boxes, _ = cartoons(5, seed=2)
    dim = [np.dstack([image / 1000] * 3) for image in images]
    np.testing.assert_allclose(model.predict(dim, boxes), model.predict(images, boxes), atol=0.2)


def test_one_exact_filter_finds_the_eyes_of_its_own_image():
    image = np.random.default_rng(0).integers(0, 256, (64, 64), dtype=np.uint8)
    box, eyes = [[-0.5, -0.5, 63.5, 63.5]], [[[20, 25], [44, 27]]]
    model = ASEF(size=64, epsilon=1e-9, jitter=0).fit([image], box, eyes)
    np.testing.assert_allclose(model.predict([image], box), eyes, atol=1e-2)


@pytest.mark.parametrize("level", [0, 77, 255])
def test_a_blank_image_gives_the_usual_places(model, level):
    eyes = model.predict([np.full((100, 100), level, np.uint8)], [[0, 0, 100, 100]])
    np.testing.assert_allclose(eyes, [[[30, 40], [70, 40]]], atol=2.5)


def test_real_faces_are_placed_better_than_by_the_box_alone(data):
    faces = datasets.load(data / "fairface" / "val.csv")
    faces = [faces[index] for index in range(260)]
    images = [face.image_path for face in faces]
    eyes = np.array([face.key_points[:2] for face in faces])
    boxes = np.array([8, 0, 120, 112]) + np.tile(
        np.random.default_rng(0).uniform(-5, 5, (260, 2)), 2
    )
    by_image = ASEF().fit(images[:200], boxes[:200], eyes[:200]).predict(images[200:], boxes[200:])
    by_box = EyeEstimator().fit(boxes[:200], eyes[:200]).predict(boxes[200:])
    errors = [np.median(eye_error(found, eyes[200:])) for found in (by_image, by_box)]
    assert errors[0] < 0.6 * errors[1]


def test_saved_filters_predict_the_same(model, tmp_path):
    images, boxes, _ = cartoons(3, seed=3)
    model.save(tmp_path / "eyes.npz")
    loaded = ASEF.load(tmp_path / "eyes.npz")
    np.testing.assert_array_equal(loaded.predict(images, boxes), model.predict(images, boxes))


def test_other_files_are_refused(tmp_path):
    np.savez(tmp_path / "other.npz", weights=[1])
    (tmp_path / "text.npz").write_text("hello")
    for name in ("other.npz", "text.npz"):
        with pytest.raises(ModelError, match="not a file written by"):
            ASEF.load(tmp_path / name)


def test_mistakes_are_explained(model):
    image = np.zeros((50, 50), np.uint8)
    with pytest.raises(InputError, match="not fitted"):
        ASEF().predict([image], [[0, 0, 9, 9]])
    with pytest.raises(InputError, match="1 images for 2 boxes"):
        model.predict([image], [[0, 0, 9, 9]] * 2)
    with pytest.raises(InputError, match="one image a face"):
        model.predict(image, [[0, 0, 9, 9]])
    with pytest.raises(InputError, match="empty"):
        model.predict([image], [[0, 0, 0, 9]])
    with pytest.raises(InputError, match="outside its 50 x 50 image"):
        model.predict([image], [[60, 0, 90, 30]])
    with pytest.raises(InputError, match="from 16 to 512"):
        ASEF(size=4)
    with pytest.raises(InputError, match="must be positive"):
        ASEF(sigma=0)
