import numpy as np
import pytest
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from landsure import InputError, ModelError, attributes, datasets
from landsure.attributes import AttributeClassifier, attribute_features, distort
from landsure.images import to_grey
from tests.test_images import SortedColumn


@pytest.fixture(scope="module")
def marked(data):
    """Faces, each with a label that says where a dark bar was drawn on it."""
    faces = list(datasets.load(data / "fairface" / "val.csv"))[:90]
    images, points = [to_grey(f.image_path) for f in faces], np.array([f.key_points for f in faces])
    labels = np.resize(["glasses", "mask", "plain"], len(faces))
    for image, face, label in zip(images, points.astype(int), labels, strict=True):
        if label != "plain":
            y = face[0 if label == "glasses" else 4, 1]
            image[y - 10 : y + 10] = 0
    return images, points, labels


@pytest.fixture(scope="module")
def trained(marked):
    images, points, labels = marked
    return AttributeClassifier(copies=2).fit(images[:45], points[:45], labels[:45])


def test_distortion_moves_the_points_with_the_picture():
    y, x = np.mgrid[:150, :200]
    spot = (220 * np.exp(-((x - 160) ** 2 + (y - 50) ** 2) / 18)).astype(np.uint8)
    for seed in range(4):
        image, (point,) = distort(spot, [[160, 50]], np.random.default_rng(seed), roll=10)
        weights = np.where(image > 50, image, 0)
        centre = np.array([(x * weights).sum(), (y * weights).sum()]) / weights.sum()
        np.testing.assert_allclose(point, centre, atol=0.25)


def test_distortions_have_the_papers_sizes():
    rng, flat = np.random.default_rng(0), np.full((40, 40), 100, np.uint8)
    top_edge = [[-0.5, -0.5], [39.5, -0.5], [-0.5, 39.5], [39.5, 39.5]]
    images, corners = zip(*(distort(flat, top_edge, rng, 30) for _ in range(400)), strict=True)
    top, bottom = (np.diff(corners, axis=1)[:, ::2] @ (1, -1j)).T
    noise = np.array(images)[:, 15:25, 15:25] - 100.0
    assert (noise.mean(), noise.std()) == pytest.approx((10, 5), abs=0.2)
    assert np.std(np.abs(top) / 40) == pytest.approx(0.05, abs=0.01)
    angles = np.angle(bottom, deg=True)
    assert (angles.mean(), angles.std()) == pytest.approx((30, 10), abs=1.5)


def test_it_learns_a_visible_attribute_and_searches_the_papers_grid(marked, trained):
    images, points, labels = marked
    assert np.mean(trained.predict(images[45:], points[45:]) == labels[45:]) > 0.9
    assert len(trained.search_scores_) == 16
    best = tuple(trained.best_params_.values())
    assert trained.search_scores_[best] == max(trained.search_scores_.values())
    assert trained.predict([], []).shape == (0,)


@pytest.mark.parametrize("kernel", attributes.KERNELS)
@pytest.mark.parametrize("classes", [2, 3])
def test_predictions_equal_scikit_learns(marked, monkeypatch, kernel, classes):
    monkeypatch.setattr(attributes, "KERNELS", [kernel])
    monkeypatch.setattr(attributes, "PENALTIES", [0.7])
    monkeypatch.setattr(attributes, "_SEARCH_SAMPLES", 20)  # the final fit must still use all 30
    images, points, _ = marked
    labels = np.arange(30) // 2 % classes
    ours = AttributeClassifier(copies=0).fit(images[:30], points[:30], labels)
    samples = ours._reduce(list(map(attribute_features, images[:60], points)))
    theirs = OneVsRestClassifier(SVC(C=0.7, kernel=kernel, gamma=1)).fit(samples[:30], labels)
    assert np.mean(ours.predict(images[:60], points[:60]) == theirs.predict(samples)) > 0.95


def test_a_saved_classifier_predicts_the_same(marked, trained, tmp_path):
    images, points, _ = marked
    trained.save(tmp_path / "mine")
    loaded = AttributeClassifier.load(tmp_path / "mine")
    five = points[:20, [0, 1, 2, 3, 5]]
    expected = trained.predict(images[:20], five, "five_point")
    np.testing.assert_array_equal(loaded.predict(images[:20], five, "five_point"), expected)
    (tmp_path / "mine").write_bytes((tmp_path / "mine").read_bytes()[:1000])
    with pytest.raises(ModelError, match="train it again"):
        AttributeClassifier.load(tmp_path / "mine")


@pytest.mark.parametrize(
    ("labels", "groups", "cause"),
    [
        (["a"] * 12, None, "two different"),
        (["a"] * 9 + ["b"] * 3, None, "'b' needs at least 5"),
        ([0, 1] * 6, [0, 0, 1, 1] * 3, "different groups"),
        ([0, 1] * 5, None, "12 labels"),
        (["a", "b"] * 5 + [None] * 2, None, "without one"),
        (np.array(["a", "b"] * 3 + [np.nan] * 6, object), None, "without one"),
    ],
)
def test_bad_labels_name_the_cause(marked, labels, groups, cause):
    with pytest.raises(InputError, match=cause):
        AttributeClassifier().fit(marked[0][:12], marked[1][:12], labels, groups=groups)


def test_it_needs_training_and_eyes(marked, trained):
    images, points, _ = marked
    with pytest.raises(InputError, match="not trained"):
        AttributeClassifier().predict(images, points)
    with pytest.raises(InputError, match="face 1 lacks"):
        trained.predict(images[:2], [points[0], points[1] * np.nan])


def test_a_sorted_column_of_images_goes_by_position(marked, trained):
    images, points, _ = marked
    column = np.empty(8, object)
    column[:] = images[:8]
    expected = trained.predict(images[:8], points[:8])
    np.testing.assert_array_equal(trained.predict(SortedColumn(column), points[:8]), expected)
