import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from landsure import InputError, MissingExtraError, ModelError
from landsure.detectors import Haar, YuNet
from landsure.geometry import face_error
from landsure.images import to_grey
from landsure.layouts import key_points

cv2 = pytest.importorskip("cv2")


@pytest.fixture
def portrait(astronaut):
    return astronaut[:256, :320]


@pytest.fixture
def yunet(data):
    return YuNet(data / "models" / "face_detection_yunet_2023mar.onnx")


def test_haar_gives_opencvs_boxes_and_scores(portrait, astronaut_points):
    cascade = cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_default.xml")
    found, _, scores = cascade.detectMultiScale3(to_grey(portrait), outputRejectLevels=True)
    x, y, width, height = found[np.argmax(scores)]
    box = Haar()(portrait)[0]
    assert box.tolist() == [x, y, x + width, y + height, max(scores)]
    assert (box[:2] < astronaut_points[:6]).all() and (astronaut_points[:6] < box[2:4]).all()


def test_haar_keeps_to_its_size_range(portrait):
    assert len(Haar(min_size=60, max_size=130)(portrait)) == 1
    assert len(Haar(min_size=140)(portrait)) == 0


@pytest.mark.parametrize("shape", [(1, 1), (5, 200), (64, 64)])
def test_blank_images_have_no_boxes(shape, yunet):
    for detector in (Haar(), yunet):
        assert detector(np.zeros(shape, np.uint8)).shape == (0, 5)


def test_adapters_can_be_pickled_and_shared_by_threads(portrait, yunet):
    images = [portrait[:, cut:] for cut in (0, 30, 60, 90)]
    for detector in (Haar(min_size=60), yunet):
        with ThreadPoolExecutor(2) as pool:
            shared = list(pool.map(pickle.loads(pickle.dumps(detector)), images))
        for image, boxes in zip(images, shared, strict=True):
            np.testing.assert_allclose(boxes, detector(image), atol=1e-3)


@pytest.mark.parametrize("missing", ["CascadeClassifier", "data"])
def test_opencv_without_haar_names_the_wheel_that_has_it(monkeypatch, missing):
    monkeypatch.delattr(cv2, missing)
    with ThreadPoolExecutor(1) as fresh_thread:
        loading = fresh_thread.submit(Haar)
    with pytest.raises(MissingExtraError, match="pip install opencv-contrib-python-headless"):
        loading.result()


@pytest.mark.parametrize(
    ("setting", "value"), [("scale_factor", 1), ("min_size", 30.5), ("min_neighbors", -1)]
)
def test_haar_refuses_bad_settings(setting, value):
    with pytest.raises(InputError, match=setting):
        Haar(**{setting: value})


def test_yunet_gives_opencvs_boxes_and_points(portrait, astronaut_points, yunet):
    network = cv2.FaceDetectorYN.create(yunet.model, "", (320, 256), 0.6)
    (row,) = network.detect(cv2.cvtColor(portrait, cv2.COLOR_RGB2BGR))[1]
    (box,), (points,) = yunet.boxes_and_points(portrait)
    np.testing.assert_allclose(box, [*row[:2], *(row[:2] + row[2:4]), row[14]], atol=1e-3)
    assert face_error(key_points(points, "five_point"), astronaut_points) < 0.05


@pytest.mark.parametrize("adapter", [YuNet, lambda path: Haar(cascade=path)])
def test_a_missing_or_foreign_model_file_is_named(adapter, tmp_path):
    path = tmp_path / "model.onnx"
    with pytest.raises(ModelError, match="no model file"):
        adapter(path)
    path.write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ModelError, match=r"model\.onnx"):
        adapter(path)
