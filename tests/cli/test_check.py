import json

import numpy as np
import pytest
from PIL import Image

import landsure
from landsure.cli import COMMANDS, main
from landsure.datasets import write_pts
from landsure.drawing import PALETTE


@pytest.fixture
def files(tmp_path, monkeypatch, astronaut, astronaut_points):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(astronaut).save("photo.png")
    write_pts("good.pts", astronaut_points)
    write_pts("bad.pts", astronaut_points + 14)
    write_pts("five.pts", astronaut_points[[0, 1, 2, 3, 5]])


def test_exit_status_tells_the_verdict(files, capsys):
    assert main(["check", "photo.png", "good.pts"]) == 0
    assert capsys.readouterr().out.startswith("ok: confidence")
    assert main(["check", "photo.png", "bad.pts"]) == 1
    assert capsys.readouterr().out.startswith("flagged")


def test_json_is_the_librarys_report(files, capsys, astronaut, astronaut_points):
    main(["check", "photo.png", "five.pts", "--layout", "five_point", "--json"])
    printed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    report = landsure.check(astronaut, astronaut_points[[0, 1, 2, 3, 5]], "five_point")
    assert printed["confidence"] == pytest.approx(report.confidence, abs=1e-3)
    assert printed["key_point_confidence"][6] is None


def test_the_picture_shows_the_verdict(files):
    for name, colour in [("good.pts", PALETTE[-1]), ("bad.pts", PALETTE[0])]:
        main(["check", "photo.png", name, "--draw", "out.png"])
        with Image.open("out.png") as picture:
            assert (np.asarray(picture) == colour).all(axis=2).sum() > 500


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["none.png", "good.pts"], "none.png: No such file"),
        (["good.pts", "photo.png"], "good.pts is not an image"),
        (["photo.png", "five.pts"], "five_point or dlib5"),
        (["photo.png", "good.pts", "--model", "photo.png"], "not a landsure model"),
        (["photo.png", "good.pts", "--draw", "photo.png"], "is an input"),
        (["photo.png", "good.pts", "--draw", "out.text"], "image format"),
        (["photo.png", "good.pts", "--draw", "none/out.png"], "none/out.png"),
        (["photo.png", "good.pts", "--tolerance", "4"], "0.02 to 0.2"),
    ],
)
def test_a_mistake_gets_one_line(files, capsys, words, cause):
    assert main(["check", *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example(capsys, command):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    assert f"example:\n  landsure {command}" in capsys.readouterr().out
