from types import SimpleNamespace

import numpy as np
import pytest

from landsure import InputError
from landsure.detectors import mediapipe_points
from landsure.geometry import face_error
from landsure.layouts import key_points


def test_real_results_become_pixels(data, astronaut, astronaut_points):
    mp = pytest.importorskip("mediapipe")
    photo = np.ascontiguousarray(astronaut[:256, :384])
    model = str(data / "models" / "face_landmarker.task")
    with mp.tasks.vision.FaceLandmarker.create_from_model_path(model) as landmarker:
        face, blank = (
            landmarker.detect(mp.Image(mp.ImageFormat.SRGB, pixels))
            for pixels in (photo, np.zeros_like(photo))
        )
    (points,) = mediapipe_points(face, photo)
    assert face_error(key_points(points), astronaut_points) < 0.03
    assert mediapipe_points(blank, photo).shape == (0, 478, 2)


def test_the_middle_of_the_image_stays_in_the_middle():
    result = SimpleNamespace(face_landmarks=[[SimpleNamespace(x=0.5, y=0.5)]])
    assert mediapipe_points(result, np.zeros((3, 5), np.uint8)).tolist() == [[[2, 1]]]


def test_other_results_are_refused(astronaut):
    with pytest.raises(InputError, match="FaceLandmarker"):
        mediapipe_points([], astronaut)
