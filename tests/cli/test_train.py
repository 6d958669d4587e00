import json
import sys
import types

import numpy as np
import pytest

from landsure import Checker, datasets
from landsure.cli import main
from landsure.training import JointSVR, generate_errors

QUICK = ["--descriptors", "hog", "--points", "left_eye,nose"]


@pytest.fixture(scope="module")
def folder(data, tmp_path_factory):
    """faces.csv, others.csv and three.csv, and found.npz with detections on the first."""
    folder = tmp_path_factory.mktemp("train")
    faces = datasets.load(data / "helen" / "trainset")
    for name, part in {"faces": faces[:45], "others": faces[45:55], "three": faces[:3]}.items():
        datasets.write_csv(folder / f"{name}.csv", part)
    found = generate_errors(faces[:45], copies=1)
    np.savez(folder / "found.npz", image=[path.name for path in found.images], points=found.points)
    return folder


@pytest.fixture
def train(folder, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(*words, dataset="faces.csv"):
        status = main(["train", str(folder / dataset), "-o", "model.npz", *map(str, words)])
        return status, *capsys.readouterr()

    return run


@pytest.mark.parametrize("method", ["individual", "joint", "cascade"])
@pytest.mark.usefixtures("toy_cascades")
def test_each_method_writes_a_model(train, method):
    status, out, err = train("--method", method, *QUICK, "--seed", 3, "--C", 0.3)
    about = Checker.load("model.npz").model.about
    assert (status, about["method"], about["seed"]) == (0, method, 3)
    assert "of 45 faces, 38 gave 190 training samples, and 7 were held out" in out
    assert "C 0.3" in out
    assert "2/2" in err


def test_detections_and_validation_faces(train, folder):
    words = "--method", "joint", *QUICK, "--json", "--quiet"
    _, out, err = train(*words, "--detections", folder / "found.npz")
    assert (json.loads(out)["about"]["errors"], err) == ("detections", "")
    about = json.loads(train(*words, "--validation", folder / "others.csv")[1])["about"]
    assert (about["training_faces"], about["held_out_faces"]) == (45, 10)


def test_a_search_leaves_its_checkpoint_and_plot(train, tmp_path):
    pytest.importorskip("matplotlib")
    status, out, _ = train(
        "--method", "joint", *QUICK, "--search-only", "subsets", "--plot", "a.svg"
    )
    assert (status, out.split(" is ")[0]) == (0, "subsets: best of 3")
    assert {p.name for p in tmp_path.iterdir()} == {"model.npz", "model.npz.search.json", "a.svg"}


def test_the_default_method_is_the_network(train, folder, helen, monkeypatch):
    calls = []

    def train_network(faces, validation, **options):
        calls.append((len(faces), len(validation), options))
        return JointSVR(["nose"], "hog").fit(helen.take(slice(20))).checker_

    network = types.SimpleNamespace(train_network=train_network)
    monkeypatch.setitem(sys.modules, "landsure.training.network", network)
    assert train("--effort", 0.05, "--validation", folder / "others.csv")[0] == 0
    assert calls == [(45, 10, {"seed": 0, "effort": 0.05, "threads": 2, "progress": True})]
    assert Checker.load("model.npz").model.about["training_faces"] == 14


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--search", "--search has no effect on the network"),
        ("--method joint --effort 1", "--effort has no effect"),
        ("--method joint --checkpoint a.json", "without --search"),
        ("--method joint --search --checkpoint model.npz", "different files"),
        ("--method individual --search --plot a.png", "subsets search"),
        ("--method individual --search-only subsets", "no search 'subsets'"),
        ("--method joint -o nowhere/model.npz", "no folder"),
        ("--method joint -o .", "is a folder"),
        ("--method joint -o {folder}/three.csv", "is an input"),
        ("--method joint", "too few faces"),
    ],
)
def test_a_mistake_gets_one_line_and_costs_nothing(train, folder, tmp_path, words, message):
    (tmp_path / "model.npz").write_text("the old model")
    status, out, err = train(*(w.format(folder=folder) for w in words.split()), dataset="three.csv")
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["the old model"]
