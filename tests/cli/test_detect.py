import json

import numpy as np
import pytest
from PIL import Image

from landsure.cli import main
from landsure.drawing import PALETTE
from landsure.geometry import face_error


@pytest.fixture
def photo(astronaut, tmp_path):
    path = tmp_path / "photo.png"
    Image.fromarray(astronaut[20:220, 120:320][::-1, ::-1]).save(path)
    return str(path)


def test_it_prints_and_draws_an_upside_down_face(photo, tmp_path, capsys):
    assert main(["detect", photo, "--draw", str(tmp_path / "out.png")]) == 0
    text = capsys.readouterr().out
    assert "face 1: ok" in text and "face 2" not in text and "stages run: upright, turned" in text
    assert (np.asarray(Image.open(tmp_path / "out.png")) == PALETTE[-1]).all(axis=2).any()


def test_json_with_dlibs_detectors(photo, astronaut_points, capsys):
    pytest.importorskip("dlib")
    assert main(["detect", photo, "--json", "--max-faces=1", "--dlib-hog", "--dlib-predictor"]) == 0
    (face,) = json.loads(capsys.readouterr().out)
    assert face_error(face["key_points"], (319, 219) - astronaut_points) < 0.04
    assert len(face["points"]) == 68 and abs(face["angle"]) > 170


def test_a_flagged_face_gives_status_1(photo, capsys):
    assert main(["detect", photo, "--threshold", "1e-300"]) == 1
    assert "face 1: flagged" in capsys.readouterr().out


def test_no_face_is_no_error(tmp_path, capsys):
    Image.new("L", (50, 50)).save(tmp_path / "blank.png")
    assert main(["detect", str(tmp_path / "blank.png"), "--ladder", "paper"]) == 0
    assert capsys.readouterr().out == "no face found\n"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--max-faces", "0"], "max_faces"),
        (["--yunet", "absent.onnx"], "no model file"),
        (["--draw", "PHOTO"], "is an input"),
    ],
)
def test_a_mistake_gets_one_line(photo, capsys, options, cause):
    assert main(["detect", photo, *(word.replace("PHOTO", photo) for word in options)]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
