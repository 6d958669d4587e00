import numpy as np
import pytest

from landsure import ModelError, align_face
from landsure.detectors import DlibHog, DlibPredictor
from landsure.geometry import face_error
from landsure.images import to_grey
from landsure.layouts import key_points

dlib = pytest.importorskip("dlib")


def test_hog_gives_dlibs_boxes_even_in_a_cropped_view(astronaut):
    view = astronaut[:256, :320]
    (found,), (score,), _ = dlib.get_frontal_face_detector().run(to_grey(view))
    expected = [found.left(), found.top(), found.right(), found.bottom(), score]
    assert DlibHog()(view).tolist() == [expected]
    assert DlibHog()(np.zeros((3, 3), np.uint8)).shape == (0, 5)


def test_upsampling_finds_smaller_faces(astronaut):
    small = astronaut[:256:2, :320:2]
    assert len(DlibHog()(small)) == 0
    assert len(DlibHog(upsample=1)(small)) == 1


def test_debians_predictor_is_found_and_gives_68_points(
    dlib_predictor, astronaut, astronaut_points
):
    points = dlib_predictor(astronaut, DlibHog()(astronaut[:256, :320])[0])
    assert dlib_predictor.layout == "ibug68"
    assert face_error(key_points(points, "ibug68"), astronaut_points) < 0.03


def test_dlibs_own_shapes_and_points_are_points(astronaut, astronaut_points):
    whole = astronaut_points.round().astype(int)
    parts = dlib.points([dlib.point(x, y) for x, y in whole.tolist()])
    shape = dlib.full_object_detection(dlib.rectangle(0, 0, 9, 9), parts)
    for form in (shape, parts, list(parts)):
        np.testing.assert_array_equal(key_points(form), whole)
    np.testing.assert_array_equal(key_points([shape, shape]), [whole, whole])
    chip = align_face(astronaut, parts[0], parts[1])
    np.testing.assert_array_equal(chip.image, align_face(astronaut, *whole[:2]).image)


def test_a_missing_or_foreign_model_file_is_named(tmp_path):
    path = tmp_path / "model.dat.bz2"
    with pytest.raises(ModelError, match="libdlib-data"):
        DlibPredictor(path)
    path.write_bytes(b"BZh91AY&SY")
    with pytest.raises(ModelError, match="unpacked"):
        DlibPredictor(path)
