import shutil

import numpy as np
import pytest

import landsure
from landsure import audit
from landsure.audit import gallery, scoring
from landsure.datasets import write_pts
from landsure.errors import InputError


def test_scores_are_the_checkers_and_worst_first(make_dataset, astronaut_points, tmp_path, rows):
    five = np.where(np.isin(range(7), [4, 6])[:, None], np.nan, astronaut_points)
    faces = [("a.png", astronaut_points), ("b.png", five + 20), ("a.png", astronaut_points + 5)]
    dataset = make_dataset(faces)
    summary = audit.run(dataset, tmp_path / "out")
    results = rows(summary.results)
    assert [(row["image"], row["line"]) for row in results] == [
        ("b.png", "3"),
        ("a.png", "4"),
        ("a.png", "2"),
    ]
    assert (results[0]["ok"], results[2]["ok"]) == ("false", "true")
    assert summary.flagged == [row["ok"] for row in results].count("false")
    for row in results:
        name, points = faces[int(row["index"])]
        report = landsure.check(dataset.parent / name, points)
        assert float(row["confidence"]) == pytest.approx(report.confidence, abs=1e-4)
        assert float(row["failure_probability"]) == pytest.approx(report.failure_probability, 1e-4)
        cells = [float(row[f"{key}_confidence"] or "nan") for key in landsure.KEY_POINTS]
        np.testing.assert_allclose(cells, report.key_point_confidence, atol=1e-4)


def test_every_unusable_face_is_a_row(tmp_path, photo, astronaut_points, rows):
    folder = tmp_path / "set"
    folder.mkdir()
    for name in ("good", "cut", "text", "lost", "broken", "outside", "five"):
        photo.save(folder / f"{name}.jpg")
        write_pts(folder / f"{name}.pts", astronaut_points + 1000 * (name == "outside"))
    (folder / "cut.jpg").write_bytes((folder / "cut.jpg").read_bytes()[:3000])
    (folder / "text.jpg").write_text("not an image")
    (folder / "lost.jpg").unlink()
    (folder / "broken.pts").write_text("1 2\n3 x\n")
    write_pts(folder / "five.pts", astronaut_points[:5])
    summary = audit.run(folder, tmp_path / "out")
    reasons = {row["image"]: row["reason"] for row in rows(summary.results)}
    assert (summary.faces, summary.unscored, reasons["good.jpg"]) == (7, 6, "")
    assert "truncated" in reasons["cut.jpg"]
    assert "not an image" in reasons["text.jpg"]
    assert "not found" in reasons["lost.jpg"]
    assert reasons["broken.jpg"].startswith("broken.pts, line 2")
    assert "outside" in reasons["outside.jpg"]
    assert "--layout" in reasons["five.jpg"]


def test_each_image_is_decoded_once(make_dataset, astronaut_points, tmp_path, monkeypatch):
    dataset = make_dataset([(f"{n % 20}.jpg", astronaut_points + n) for n in range(60)])
    decoded, read = [], scoring.read_photo
    for module in (scoring, gallery):
        monkeypatch.setattr(module, "read_photo", lambda *a: decoded.append(a[0]) or read(*a))
    summary = audit.run(dataset, tmp_path / "out", fix=True, shown=10)
    assert len(decoded) == len(set(decoded)) == 20
    assert summary.report.read_text("utf-8").count("<figure") == 10


def test_threads_do_not_change_the_results(drifting, tmp_path):
    one, three = (audit.run(drifting, tmp_path / str(n), threads=n, shown=5) for n in (1, 3))
    assert one.results.read_bytes() == three.results.read_bytes()
    assert one.report.read_bytes() == three.report.read_bytes()


def test_output_inside_the_data_set_is_not_read_back(drifting):
    folder = drifting.parent
    before = {path: path.read_bytes() for path in folder.iterdir()}
    first, second = (audit.run(folder, folder / "out", fix=True) for _ in range(2))
    assert first.faces == second.faces == 49
    assert before == {path: path.read_bytes() for path in before}


def test_nothing_of_the_users_is_replaced(drifting, tmp_path):
    folder = drifting.parent
    shutil.copy(drifting, folder / "results.csv")
    with pytest.raises(InputError, match="is an input"):
        audit.run(folder / "results.csv", folder, restart=True)
    with pytest.raises(InputError, match="not from an audit"):
        audit.run(drifting, folder)
    with pytest.raises(InputError, match="is the data set"):
        audit.run(folder, folder)
    with pytest.raises(InputError, match="is a file"):
        audit.run(folder, drifting)
    assert (folder / "results.csv").read_bytes() == drifting.read_bytes()


@pytest.mark.parametrize("option", [{"tolerance": 1}, {"threshold": 2}, {"threads": 0}])
def test_bad_options_leave_no_folder(drifting, tmp_path, option):
    with pytest.raises(InputError, match=next(iter(option))):
        audit.run(drifting, tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


def test_a_data_set_without_usable_points_is_refused(tmp_path):
    write_pts(tmp_path / "a.pts", np.ones((5, 2)))
    with pytest.raises(InputError, match=r"five_point or dlib5.*--layout"):
        audit.run(tmp_path, tmp_path / "out")


def test_a_folder_of_broken_files_names_the_cause(tmp_path):
    (tmp_path / "a.pts").write_text("1 2 3\n")
    with pytest.raises(InputError, match=r"a\.pts, line 1: expected x and y"):
        audit.run(tmp_path, tmp_path / "out")


def test_fixed_labels_beside_the_originals_are_not_read_with_them(drifting, tmp_path):
    audit.run(drifting, drifting.parent, fix=True)
    assert {face.source for face in landsure.datasets.load(drifting.parent)} == {drifting}
    alone = audit.run(drifting, tmp_path / "out", fix=True).fixed_labels
    assert {face.source for face in landsure.datasets.load(alone.parent)} == {alone}
