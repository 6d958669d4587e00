from types import SimpleNamespace

import numpy as np
import pytest

from landsure.errors import InputError
from landsure.eyes import Corpus, EyeEstimator, LocatedEyes, eye_error

BOX = [176, 66, 272, 162]


@pytest.mark.parametrize("start", [None, EyeEstimator.preset("haar")])
def test_it_finds_the_eyes_in_either_channel_order(astronaut, astronaut_points, start):
    eyes = LocatedEyes(start).predict([astronaut], [BOX])
    assert eye_error(eyes, astronaut_points[None, :2]) < 0.1
    assert eyes[0, 0, 0] < eyes[0, 1, 0]
    bgr = LocatedEyes(start).predict([astronaut[..., ::-1]], [BOX], channel_order="bgr")
    np.testing.assert_allclose(bgr, eyes)


@pytest.mark.parametrize("side", [100, 1000])
def test_the_mirror_cancels_a_sideways_bias(side):
    def settle(image, points):
        return points + (points[1] - points[0]) / 10

    start, box = EyeEstimator.from_coefficients(0.4, 0.4), [[0, 0, side, side]]
    model = LocatedEyes(start, SimpleNamespace(settle=settle))
    eyes = model.predict([np.zeros((side, side), np.uint8)], box)
    np.testing.assert_allclose(eyes / side, [[[0.32, 0.4], [0.72, 0.4]]], atol=1e-3)


def test_a_large_face_gives_the_same_eyes(astronaut):
    large = astronaut[:256, 100:356].repeat(5, axis=0).repeat(5, axis=1)
    box = (np.array([BOX]) - (100, 0, 100, 0)) * 5 + 2
    eyes = (LocatedEyes().predict([large], box) - 2) / 5 + (100, 0)
    assert eye_error(eyes, LocatedEyes().predict([astronaut], [BOX])) < 0.03


def test_coefficients_lead_it_to_the_face_in_a_loose_box(data, boxes_for):
    corpus = Corpus.load(data / "bioid")
    paths, truth = corpus.paths[::25], corpus.eyes[::25]
    boxes = np.concatenate(boxes_for(truth, 0.2, 0.18)) + 5
    eyes = LocatedEyes(EyeEstimator.from_coefficients(0.2, 0.18)).predict(paths, boxes)
    assert np.median(eye_error(eyes, np.concatenate(truth))) < 0.06


def test_mistakes_are_explained(astronaut):
    assert LocatedEyes().predict([], []).shape == (0, 2, 2)
    with pytest.raises(InputError, match="1 images for 2 boxes"):
        LocatedEyes().predict([astronaut], [BOX, BOX])
    with pytest.raises(InputError, match="inverted"):
        LocatedEyes().predict([astronaut], [[176, 66, 96, 96]])
    with pytest.raises(InputError, match="outside its 512 x 512 image"):
        LocatedEyes().predict([astronaut], [[600, 0, 700, 100]])


def test_a_presets_name_stands_for_its_estimator(astronaut):
    by_name, by_value = (
        LocatedEyes(start).predict([astronaut], [[170, 60, 280, 170]])
        for start in ("haar", EyeEstimator.preset("haar"))
    )
    np.testing.assert_array_equal(by_name, by_value)
