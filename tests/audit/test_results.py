import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from landsure import audit, datasets
from landsure.datasets.face import swap_sides
from landsure.geometry import MEAN_FACE, face_error


def test_names_are_never_formulas(make_dataset, astronaut_points, tmp_path, rows):
    names = ["=1+1.jpg", "@a.jpg", "-a.jpg", "+a.jpg", 'é, "a".jpg']
    dataset = make_dataset([(name, astronaut_points) for name in names])
    (dataset.parent / "=1+1.jpg").write_text("its reason starts with its name")
    dataset = dataset.rename(dataset.with_name("=labels.csv"))
    summary = audit.run(dataset, tmp_path / "out", fix=True)
    results = rows(summary.results)
    cells = [cell for row in results for cell in row.values()]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    assert {(dataset.parent / row["image"]).name for row in results} == set(names)


def test_fix_changes_only_what_it_can_mend(make_dataset, astronaut_points, tmp_path, rows):
    truth = astronaut_points
    given = [truth, truth + np.array([13, 3]), swap_sides(truth), truth, truth]
    names = ["a.jpg", "a.jpg", "a.jpg", "blank.png", "lost.jpg"]
    dataset = make_dataset(list(zip(names, given, strict=True)))
    Image.new("L", (340, 260), 128).save(dataset.parent / "blank.png")
    summary = audit.run(dataset, tmp_path / "out", fix=True)
    fixed = datasets.load(summary.fixed_labels)
    changes = [face.attributes["fix"] for face in fixed]
    assert changes == ["kept", "refined", "swapped", "unfixed", "unfixed"]
    assert (summary.fixed, summary.swapped) == (2, 1)
    assert fixed[0].image_path.samefile(dataset.parent / "a.jpg")
    assert face_error(fixed[1].points, truth) < 0.5 * face_error(given[1], truth)
    for index in (0, 2, 3, 4):
        assert_allclose(fixed[index].points, truth)
    notes = {row["index"]: row["note"] for row in rows(summary.results) if row["note"]}
    assert notes == {"2": "the labels fit with left and right swapped"}


def test_fix_keeps_the_layout_and_other_columns(tmp_path, photo, astronaut_points):
    photo.save(tmp_path / "a.jpg")
    five = astronaut_points[[0, 1, 2, 3, 5]]
    face = datasets.Face(tmp_path / "a.jpg", five, "five_point", {"name": "Eileen"})
    datasets.write_csv(tmp_path / "a.csv", [face])
    (fixed,) = datasets.load(audit.run(tmp_path / "a.csv", tmp_path / "out", fix=True).fixed_labels)
    assert (fixed.layout, fixed.attributes) == ("five_point", {"name": "Eileen", "fix": "kept"})
    assert_array_equal(fixed.points, five)


def test_threshold_zero_refines_faces_that_would_pass(make_dataset, astronaut_points, tmp_path):
    given = astronaut_points + np.array([5, 2])
    summary = audit.run(make_dataset([("a.jpg", given)]), tmp_path / "out", fix=True, threshold=0)
    (fixed,) = datasets.load(summary.fixed_labels)
    assert face_error(fixed.points, astronaut_points) < 0.7 * face_error(given, astronaut_points)


def test_fix_invents_no_face_in_a_picture_without_one(data, tmp_path):
    rng, faces = np.random.default_rng(0), []
    for path in sorted((data / "no_faces").iterdir())[:40]:
        for corner in rng.uniform(60, 140, (8, 2)):
            faces.append(datasets.Face(path, MEAN_FACE * 70 + corner, "key7"))
    datasets.write_csv(tmp_path / "labels.csv", faces)
    summary = audit.run(tmp_path / "labels.csv", tmp_path / "out", fix=True)
    assert summary.flagged - summary.unscored > 300
    assert summary.fixed == 0
