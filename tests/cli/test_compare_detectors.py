import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from landsure.cli import main

EYES = "left_eye_x,left_eye_y,right_eye_x,right_eye_y"


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Forty faces, and a perfect detector in each of the four forms."""
    monkeypatch.chdir(tmp_path)
    faces = np.random.default_rng(0).uniform([100, 100, 20], [300, 300, 40], (40, 3)).tolist()
    forms = {
        "truth": (EYES, lambda x, y, r: (x - r, y, x + r, y)),
        "eyes": (EYES, lambda x, y, r: (x + r, y, x - r, y)),
        "box": ("x,y,width,height", lambda x, y, r: (x - 2 * r, y - r, 4 * r, 4 * r)),
        "circle": ("center_x,center_y,radius", lambda x, y, r: (x, y + r, 2.5 * r)),
        "ellipse": (
            "major_radius,minor_radius,angle,center_x,center_y",
            lambda x, y, r: (4 * r, 2.5 * r, np.pi / 2, x, y),
        ),
    }
    for name, (header, shape) in forms.items():
        rows = [f"{n}.jpg,{','.join(map(str, shape(*face)))}" for n, face in enumerate(faces)]
        Path(f"{name}.csv").write_text("\n".join([f"image,{header}", *rows]))


def command(words):
    return main(["compare-detectors", *words.split()])


def table():
    with open("detector-comparison/comparison.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_the_four_forms_compare_alike(capsys):
    pytest.importorskip("matplotlib")
    assert command("truth.csv --detections box.csv circle.csv ellipse.csv eyes.csv") == 0
    assert [(row["detector"], row["a"], row["b"], row["frr"], row["faces"]) for row in table()] == [
        ("box", "0.25", "0.5", "0", "32"),
        ("circle", "0.3", "0.4", "0", "32"),
        ("ellipse", "0.5", "0.4", "0", "32"),
        ("eyes", "", "", "0", "32"),
    ]
    assert "Fitted on 8 other images" in capsys.readouterr().out
    for name in ("localisation", "roc"):
        assert Path(f"detector-comparison/{name}.png").read_bytes().startswith(b"\x89PNG")


def test_json_with_given_coefficients_and_alpha(capsys):
    words = "truth.csv --detections box.csv --coefficients box=0.35,0.5 --no-plots --json"
    for alpha, frr in ((0.25, 0), (0.15, 1)):
        assert command(f"{words} --alpha {alpha}") == 0
        report = json.loads(capsys.readouterr().out)
        (result,) = report["results"]
        assert (result["frr"], result["far"], result["faces"]) == (frr, None, 40)
        assert result["median_error"] == pytest.approx(0.2)
        assert len(result["localisation"]) == len(report["alphas"])


def test_a_name_stays_text_in_the_table():
    shutil.copy("eyes.csv", "=1+1.csv")
    command("truth.csv --detections =1+1.csv --no-plots")
    assert table()[0]["detector"] == "'=1+1"


@pytest.fixture
def photos(data):
    pytest.importorskip("cv2")
    for folder, first in (("scored", 0), ("fit", 1)):
        Path(folder).mkdir()
        for path in sorted((data / "bioid").glob("*.jpg"))[first::50]:
            shutil.copy(path, folder)
            shutil.copy(path.with_suffix(".eye"), folder)
    Path("scenes").mkdir()
    shutil.copy(data / "no_faces" / "UMD_001.jpg", "scenes")


def test_a_sweep_of_a_built_in_detector_gives_the_spread(photos, capsys):
    haar = "haar:min_size=80:scale_factor=1.2,1.3"
    assert command(f"scored --no-faces scenes --fit fit --detector {haar} --no-plots") == 0
    assert "haar over its settings: A 0.3" in capsys.readouterr().out
    rows = table()
    assert [row["setting"] for row in rows] == [f"min_size=80 scale_factor={f}" for f in (1.2, 1.3)]
    assert all(float(row["frr"]) < 0.3 and row["far"] == "0" for row in rows)


@pytest.mark.parametrize("method", ["coefficients", "asef", "locator"])
def test_yunet_with_each_way_to_eyes(photos, data, method):
    shutil.copy(data / "models" / "face_detection_yunet_2023mar.onnx", "y.onnx")
    words = f"scored --fit fit --detector yunet --yunet-model y.onnx --eyes {method} --no-plots"
    assert command(words) == 0
    assert [row["eyes_from"] for row in table()] == [method, "detector"]
    assert all(float(row["frr"]) < 0.4 for row in table())


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("truth.csv", "name something to compare"),
        ("missing --detections box.csv", "no such file"),
        ("truth.csv --detections missing.csv", "No such file"),
        ("truth.csv --detections box.csv --no-faces missing", "No such file"),
        ("truth.csv --detections box.csv --fit truth.csv", "both scored and fitted"),
        ("truth.csv --detections box.csv --alpha 25", "share of the eye distance"),
        ("truth.csv --detections box.csv --coefficients box=0.3", "NAME=A,B"),
        ("truth.csv --detector mtcnn", "haar, dlib_hog, yunet"),
        ("truth.csv --detector yunet", "--yunet-model"),
        ("truth.csv --detector haar:speed=2", "no parameter 'speed'"),
        ("truth.csv --detector haar:min_size=big", "takes int values"),
        ("truth.csv --detector haar:min_size=-1", "min_size"),
        ("truth.csv --detector haar:scale_factor=inf", "scale_factor"),
        ("truth.csv --detections comparison.csv --output .", "is an input"),
    ],
)
def test_a_mistake_gets_one_line(words, message, capsys):
    shutil.copy("box.csv", "comparison.csv")
    assert command(f"{words} --no-plots") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_detections_in_the_data_sets_folder_are_never_taken_for_truth(capsys):
    assert command(". --detections eyes.csv --no-plots") == 2
    assert "name the annotation file itself" in capsys.readouterr().err
    assert command("truth.csv --detections truth.csv --no-plots") == 0


def test_layout_and_images(capsys):
    for folder in ("labels", "elsewhere"):
        Path(folder).mkdir()
    Path("labels/a.pts").write_text("11 11\n31 11\n21 21\n13 31\n29 31\n")
    Path("elsewhere/a.png").touch()
    Path("mine.csv").write_text(f"image,{EYES}\nelsewhere/a.png,10,10,30,10\n")
    words = "labels --detections mine.csv --no-plots --quiet -o detector-comparison"
    assert command(f"{words} --layout five_point --images elsewhere") == 0
    assert (table()[0]["frr"], capsys.readouterr().err) == ("0", "")
