import json

import pytest
from PIL import Image

from landsure.cli import main
from landsure.datasets import write_pts


@pytest.fixture
def command(tmp_path, astronaut, astronaut_points):
    (tmp_path / "set").mkdir()
    Image.fromarray(astronaut).save(tmp_path / "set/a.jpg")
    write_pts(tmp_path / "set/a.pts", astronaut_points)
    return ["audit", str(tmp_path / "set"), "-o", str(tmp_path / "out")]


def test_all_well(command, capsys):
    assert main(command) == 0
    out, err = capsys.readouterr()
    assert out.startswith("0 of 1 faces flagged")
    assert "1/1" in err


def test_a_flagged_face_gives_status_one(command, tmp_path, astronaut_points, capsys):
    write_pts(tmp_path / "set/a_2.pts", astronaut_points + 25)
    assert main([*command, "--json", "--quiet", "--fix"]) == 1
    out, err = capsys.readouterr()
    summary = json.loads(out)
    assert (summary["faces"], summary["flagged"], err) == (2, 1, "")
    assert summary["fixed_labels"] == str(tmp_path / "out/fixed.csv")


def test_bad_input_is_one_line(command, capsys):
    assert main([*command, "--images", "absent"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "absent" in line


def test_fixed_labels_of_an_earlier_run_are_pointed_out(command, capsys):
    for options, stale in (([], False), (["--fix"], False), ([], True)):
        main([*command, *options])
        assert ("fixed.csv is from an earlier run" in capsys.readouterr().out) == stale
