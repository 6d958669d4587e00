import numpy as np
import pytest

from benchmarks.eye_data import detector, fairface
from landsure.eyes import PRESETS, EyeEstimator, pair_boxes


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_describes_its_detector_on_other_faces(name, data):
    pytest.importorskip("dlib" if name == "dlib_hog" else "cv2")
    preset, find = EyeEstimator.preset(name), detector(name)
    assert find.box_style == name
    assert find == detector(name, **preset.settings["parameters"])
    images, eyes = fairface("val", 40)
    _, boxes, eyes = pair_boxes(eyes[:, None], [find(image)[:, :4] for image in images])
    fitted = EyeEstimator().fit(boxes, eyes)
    np.testing.assert_allclose([fitted.a_, fitted.b_], [preset.a_, preset.b_], atol=0.02)
    assert fitted.aspect_ == pytest.approx(preset.aspect_, abs=0.05)
