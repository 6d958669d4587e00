import numpy as np
import pytest

from landsure import InputError
from landsure.detectors import Haar
from landsure.detectors.locator import place_mean_face
from landsure.fallback import BestBox, Nearby, Sweep, Zoom, detect

BOX = [57, 46, 152, 141]


def astray(image, box):
    return place_mean_face(box) + 40


def test_nearby_recovers_a_failure_from_a_small_window(portrait, spy):
    boxes = spy(Haar())
    ladder = [Sweep("poor", lambda image: [BOX], astray), Nearby("nearby", boxes)]
    (face,) = detect(portrait()[0], ladder=ladder)
    assert face.report.ok and face.stage == "nearby"
    assert len(boxes.calls) == 1 and boxes.calls[0][0].shape[0] < 200


def test_nearby_leaves_confident_faces_alone(portrait, spy):
    boxes = spy(Haar())
    (face,) = detect(portrait()[0], ladder=[Sweep("good", lambda image: [BOX]), Nearby("n", boxes)])
    assert face.attempts == ("good",) and not boxes.calls


def test_nearby_drops_what_it_cannot_see_again_and_tries_nothing_twice(spy):
    blank, first = np.zeros((200, 200), np.uint8), Sweep("false", lambda image: [BOX])
    assert len(detect(blank, ladder=[first])) == 1
    assert detect(blank, ladder=[first, Nearby("nearby", Haar())]) == []
    nearby = Nearby("nearby", spy(lambda image: [[30, 30, 130, 130]]))
    assert len(detect(blank, ladder=[first, nearby, nearby])) == 1
    assert len(nearby.boxes.calls) == len(nearby.angles)


def test_a_last_resort_runs_only_without_a_face(portrait, spy):
    last = Sweep("last", spy(lambda image: []), angles=[10, 20], last_resort=True)
    detect(portrait()[0], ladder=[Sweep("good", lambda image: [BOX]), last])
    assert not last.boxes.calls
    detect(portrait()[0], ladder=[last])
    assert len(last.boxes.calls) == 2


@pytest.mark.parametrize("shape", [(700, 900), (60, 9000)])
def test_zoom_keeps_to_its_budget(spy, shape):
    boxes = spy(lambda image: [])
    boxes.grey = True
    detect(np.zeros(shape, np.uint8), ladder=[Zoom("zoom", boxes, max_pixels=1_000_000)])
    shapes = [image.shape for (image,) in boxes.calls]
    assert shape in shapes and len(shapes) > 3
    assert sum(height * width for height, width in shapes) < 1_000_000 + 4 / 3 * np.prod(shape)


@pytest.mark.parametrize(("penalty", "angle"), [(0, 90), (0.02, 0)])
def test_best_box_penalises_angles_and_ignores_tiny_faces(penalty, angle):
    def boxes(image):
        return [[*BOX, 5 if image.shape[0] == 200 else 6], [0, 0, 39, 39, 99]]

    stage = BestBox("best", boxes, lambda image, box: place_mean_face(box), [0, 90], penalty)
    (face,) = detect(np.zeros((200, 220), np.uint8), ladder=[stage])
    assert face.angle == pytest.approx(angle)
    assert face.box[2] - face.box[0] == 95


@pytest.mark.parametrize(
    "options",
    [
        {"boxes": "haar"},
        {"boxes": Haar},
        {"boxes": len, "angles": []},
        {"boxes": len, "angles": [np.nan]},
    ],
)
def test_a_bad_stage_is_refused_when_it_is_made(options):
    with pytest.raises(InputError, match="stage 'mine'"):
        Sweep("mine", **options)
