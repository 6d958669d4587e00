import json

import numpy as np
import pytest
from PIL import Image

import landsure
from benchmarks.scans import turn
from landsure import InputError
from landsure.detectors import DlibHog, Haar, YuNet
from landsure.fallback import Sweep, default_ladder, detect, paper_ladder
from landsure.geometry import face_error


def assert_found(face, truth):
    assert face.report.ok
    assert face_error(face.key_points, truth) < 0.04
    assert (face.box[:2] < truth[:6]).all() and (truth[:6] < face.box[2:]).all()


@pytest.mark.parametrize("degrees", [0, 47, 90, 180, -104])
def test_one_face_at_any_rotation(portrait, degrees):
    image, truth = portrait(degrees)
    (face,) = landsure.detect(image)
    assert_found(face, truth)
    assert abs((face.angle - degrees + 3 + 180) % 360 - 180) < 4  # her own roll is -3 degrees
    assert face.attempts[:2] == ("upright", "turned")
    assert face.report.to_dict() == landsure.check(image, face.key_points).to_dict()


def test_max_faces_stops_at_the_first_confident_face(portrait, spy):
    boxes = spy(Haar())
    (face,) = detect(portrait()[0], max_faces=1, ladder=default_ladder(boxes))
    assert (face.stage, face.attempts, len(boxes.calls)) == ("upright", ("upright",), 1)


def test_faces_of_different_sizes_and_rolls_are_each_listed_once(portrait):
    image, truth = portrait()
    small = np.asarray(Image.fromarray(image).reduce(2))
    group = np.zeros((200, 440, 3), np.uint8)
    group[:, :220], group[:100, 220:330], group[100:, 330:] = image, small, small[::-1, ::-1]
    faces = detect(group)
    assert len(faces) == 3
    for points in (truth, truth / 2 + (220, 0), (439, 199) - truth / 2):
        assert min(face_error(face.key_points, points) for face in faces) < 0.05
    risks = [face.report.failure_probability for face in faces]
    assert risks == sorted(risks)
    assert len(detect(group, max_faces=2)) == 2


def test_a_small_sideways_face_in_a_large_photo(portrait):
    image, truth = portrait(90)
    scene = np.full((1000, 1400, 3), 128, np.uint8)
    scene[700:810, 900:1000] = Image.fromarray(image).reduce(2)
    (face,) = detect(scene)
    assert face.stage == "smaller"
    assert_found(face, truth / 2 + (900, 700))


def test_a_face_that_fills_the_photo(astronaut, astronaut_points):
    face = detect(astronaut[72:182, 178:272], max_faces=1)[0]
    assert_found(face, astronaut_points - (178, 72))


def test_dim_photos_and_12_bit_sensors(portrait):
    image, truth = portrait(30)
    for dim in (image // 8, image.astype(np.uint16) * 16):
        assert_found(detect(dim, max_faces=1)[0], truth)


@pytest.mark.parametrize("shape", [(1, 1), (2, 30_000), (10, 40_000), (90, 120)])
def test_no_face_gives_an_empty_list(shape):
    assert detect(np.zeros(shape, np.uint8)) == []
    assert detect(np.zeros(shape, np.uint8), ladder=paper_ladder()) == []


def test_if_nothing_passes_the_best_attempt_is_returned(portrait):
    image, truth = portrait()
    (face,) = detect(image, threshold=1e-300)
    assert not face.report.ok
    assert face_error(face.key_points, truth) < 0.04
    assert {"nearby", "between"} < set(face.attempts)


def test_every_form_of_an_image_gives_the_same_face(portrait, tmp_path):
    image, _ = portrait()
    exif = Image.Exif()
    exif[0x0112] = 6  # stored on its side, as phones do
    Image.fromarray(np.rot90(image)).save(tmp_path / "photo.png", exif=exif)
    expected = detect(image, max_faces=1)[0].key_points
    for form, order in [
        (tmp_path / "photo.png", "bgr"),
        (Image.fromarray(image), "rgb"),
        (image[..., ::-1], "bgr"),
        (image / 255, "rgb"),
    ]:
        face = detect(form, max_faces=1, channel_order=order)[0]
        np.testing.assert_allclose(face.key_points, expected, atol=1)


def test_other_detectors_in_the_default_ladder(portrait, data, dlib_predictor):
    image, truth = portrait(120)
    yunet = YuNet(data / "models" / "face_detection_yunet_2023mar.onnx")
    for boxes in (yunet, DlibHog()):
        (face,) = detect(image, max_faces=1, ladder=default_ladder(boxes, dlib_predictor))
        assert_found(face, truth)
        assert face.points.shape == (68, 2)


@pytest.mark.parametrize(("degrees", "scans"), [(0, 5), (25, 37)])
def test_the_papers_robust_sweep_runs_only_on_failure(
    astronaut, astronaut_points, spy, degrees, scans
):
    image, truth = turn(astronaut[20:220:2, 120:340:2], (astronaut_points - (120, 20)) / 2, degrees)
    boxes = spy(Haar(min_neighbors=12, min_size=40))  # so strict that it misses a tilt of 20
    (face,) = detect(image, ladder=paper_ladder(boxes))
    assert_found(face, truth)
    assert len(boxes.calls) == scans
    assert face.attempts == (("fast",) if scans == 5 else ("fast", "robust"))


def test_a_detection_is_plain_data(portrait):
    fields = json.loads(json.dumps(detect(portrait()[0], max_faces=1)[0].to_dict()))
    assert fields["report"]["ok"] is True and np.shape(fields["key_points"]) == (7, 2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"max_faces": 0}, "max_faces"),
        ({"tolerance": 5}, "tolerance"),
        ({"channel_order": "gbr"}, "channel_order"),
        ({"checker": "model.npz"}, "Checker.load"),
        ({"ladder": []}, "list of stages"),
        ({"ladder": [len]}, "list of stages"),
        ({"ladder": Sweep("alone", len)}, "list of stages"),
    ],
)
def test_bad_options_are_refused_even_without_a_face(options, cause):
    with pytest.raises(InputError, match=cause):
        detect(np.zeros((40, 40), np.uint8), **options)
