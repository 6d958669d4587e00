import numpy as np
import pytest

from benchmarks.scans import turn
from landsure import InputError
from landsure.detectors import Haar
from landsure.fallback import Sweep, Tracker
from landsure.geometry import face_error


@pytest.fixture
def scene(astronaut, astronaut_points):
    """`scene(x, degrees)`: a frame with the face about x pixels from the left, and its points."""
    background = astronaut[260:460, :400]

    def frame(x=None, degrees=0):
        if x is None:
            return background, None
        face, points = turn(astronaut[50:190, 160:290], astronaut_points - (160, 50), degrees)
        image = background.copy()
        image[: face.shape[0], x : x + face.shape[1]] = face
        return image, points + np.array([x, 0])

    return frame


def test_a_face_moves_leaves_and_returns(scene, spy):
    boxes = spy(Haar(min_size=60))
    tracker = Tracker(patience=3, ladder=[Sweep("found", boxes)])

    for step in range(10):
        image, truth = scene(6 * step, 4 * step)
        face = tracker.update(image)
        assert face.report.ok and face_error(face.key_points, truth) < 0.04
        assert face.stage == ("tracked" if step else "found")
        assert (face.box[:2] < truth[:6]).all() and (truth[:6] < face.box[2:]).all()
    assert len(boxes.calls) == 1

    gone = [tracker.update(scene()[0]) for _ in range(6)]
    assert [face.report.ok for face in gone[:2]] == [False, False]
    assert gone[2:] == [None] * 4
    assert len(boxes.calls) == 3

    image, truth = scene(250)
    back = [tracker.update(image) for _ in range(4)]
    assert [face and face.stage for face in back] == [None, None, "found", "tracked"]
    assert face_error(back[-1].key_points, truth) < 0.04


def test_a_short_occlusion_needs_no_detection(scene):
    tracker = Tracker(channel_order="bgr")
    frames = [scene(20)[0], scene()[0], scene(24)[0]]
    faces = [tracker.update(frame[..., ::-1]) for frame in frames]
    assert [face.report.ok for face in faces] == [True, False, True]
    assert faces[-1].stage == "tracked"
    tracker.reset()
    assert tracker.update(frames[-1][..., ::-1]).stage == "upright"


def test_bad_settings_and_frames_are_refused():
    with pytest.raises(InputError, match="patience"):
        Tracker(patience=0)
    with pytest.raises(InputError, match="None"):
        Tracker().update(None)
