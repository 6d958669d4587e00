import json

import numpy as np
import pytest

from landsure import Checker, datasets
from landsure.cli import main
from landsure.evaluation import evaluate, generate_errors
from landsure.training import IndividualSVR


@pytest.fixture(scope="module")
def folder(data, helen, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluate")
    faces = datasets.load(data / "helen" / "testset")[:30]
    datasets.write_csv(folder / "faces.csv", faces)
    names, points = [f.image_path.name for f in faces], np.array([f.points for f in faces])
    np.savez(folder / "perfect.npz", image=names[:25], points=points[:25])
    IndividualSVR(["nose", "chin"], "hog").fit(helen.take(slice(30))).checker_.save(
        folder / "m.npz"
    )
    return folder


@pytest.fixture
def run(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)

    def call(words):
        status = main(["evaluate", "faces.csv", "--resamples", "10", "--quiet", *words.split()])
        return status, *capsys.readouterr()

    return call


def test_json_holds_the_librarys_figures(run):
    status, out, err = run("--model m.npz --json --seed 5 --tolerance 0.12")
    samples = generate_errors(datasets.load("faces.csv"), seed=5)
    expected = evaluate(Checker.load("m.npz"), samples, tolerance=0.12, resamples=10, seed=5)
    printed = json.loads(out)
    assert (status, err, printed["faces"], printed["face"]["samples"]) == (0, "", 30, 150)
    assert printed["face"]["intervals"]["tc95"] == list(expected.face.intervals["tc95"])
    assert printed["points"]["chin"]["auc"] == expected.points["chin"].auc


def test_the_default_is_the_bundled_model(run, monkeypatch):
    monkeypatch.setattr(Checker, "default", lambda: Checker.load("m.npz"))
    assert run("") == run("--model m.npz")


def test_one_point_at_a_time(run):
    lines = run("--model m.npz --errors point --points chin")[1].splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["failures", "chin"]


def test_without_failures_tc95_is_undefined(run, tmp_path):
    pytest.importorskip("matplotlib")
    words = "--model m.npz --detections perfect.npz"
    printed = json.loads(run(f"{words} --json")[1])
    assert (printed["left_out"], printed["face"]["failures"]) == (5, 0)
    assert printed["face"]["tc95"] is None
    status, out, _ = run(f"{words} --plots {tmp_path}/figures")
    assert (status, out.splitlines()[2].split()[:3]) == (0, ["face", "0/25", "undefined"])
    assert sorted(p.name for p in tmp_path.glob("figures/*")) == [
        "thresholds.png",
        "tolerances.png",
    ]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--tolerance 3", "0.02 to 0.2"),
        ("--points ear", "no key point"),
        ("--resamples -1", "resamples"),
        ("--detections gone.npz", "No such file"),
        ("--detections perfect.npz --errors face", "no effect"),
        ("--model faces.csv", "not a landsure model"),
    ],
)
def test_a_mistake_gets_one_line(run, words, message):
    status, out, err = run(f"--model m.npz {words}")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_a_model_for_other_points_is_refused(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    assert main(["evaluate", "faces.csv", "--model", "m.npz", "--points", "mouth_left"]) == 2
    assert "judges only nose, chin" in capsys.readouterr().err
