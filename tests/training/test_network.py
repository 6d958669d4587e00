import numpy as np
import pytest

from landsure import Checker, InputError, datasets
from landsure.geometry import MEAN_FACE, face_error
from landsure.metrics import auc
from landsure.training.network import train_network
from landsure.training.network.mistakes import make_mistakes
from landsure.training.network.scenes import _turn_head


@pytest.fixture(scope="module")
def faces(data):
    return datasets.load(data / "fairface" / "val.csv")


def test_a_short_training_finds_mistakes_and_is_repeatable(faces, tmp_path):
    for threads in (1, 2):
        train_network(faces[:300], seed=3, effort=0.006, threads=threads).save(
            tmp_path / str(threads)
        )
    truth = np.array([face.key_points for face in faces[-300:]])
    points = make_mistakes(truth, np.random.default_rng(0))
    first, second = (
        Checker.load(tmp_path / name).check_batch([f.image_path for f in faces[-300:]], points)
        for name in "12"
    )
    np.testing.assert_array_equal(first.estimated_error, second.estimated_error)
    assert auc(first.estimated_error, face_error(points, truth) > 0.0928) > 0.75


def test_unusable_faces_are_refused_at_once(faces, data):
    with pytest.raises(InputError, match="at least 50 training faces"):
        train_network(faces[:10])
    with pytest.raises(InputError, match="all seven key points"):
        train_network(datasets.load(data / "wild" / "lfw.csv"))
    with pytest.raises(InputError, match="effort"):
        train_network(faces, effort=0)


@pytest.mark.parametrize("seed", range(5))
def test_points_follow_the_picture_when_a_head_is_turned(seed):
    points = MEAN_FACE * 110 + [65, 40] + np.eye(7)[2][:, None] * [8, 0]
    ys, xs = np.mgrid[:128, :128]
    for axis, ramp in enumerate((xs, ys)):
        turned, moved = _turn_head(ramp.astype(np.float32), points, np.random.default_rng(seed))
        columns, rows = moved.round().astype(int).T
        np.testing.assert_allclose(turned[rows, columns], points[:, axis], atol=1)
