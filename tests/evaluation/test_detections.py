from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from landsure import InputError
from landsure.datasets import Face, write_csv, write_pts
from landsure.evaluation import load_detections, match_detections
from landsure.geometry import MEAN_FACE

FACE = MEAN_FACE * 100 + 60


def face(path, shift=0):
    return Face(Path(path), FACE + shift, "key7")


def test_faces_of_one_image_pair_by_distance():
    annotated = [face("set/a.jpg"), face("set/a.jpg", 300), face("set/missed.jpg")]
    found = [face("a.jpg", 301), face("a.jpg", 900), face("a.jpg", 2), face("other/a.jpg")]
    samples = match_detections(annotated, found)
    assert_allclose((samples.points - samples.truth)[:, 0, 0], [1, 2])
    assert samples.images == [Path("set/a.jpg")] * 2


def test_an_ambiguous_or_unknown_name_is_refused():
    annotated = [face("x/a.jpg"), face("y/a.jpg", 50)]
    assert_allclose(match_detections(annotated, [face("y/a.jpg")]).truth, [FACE + 50])
    with pytest.raises(InputError, match="could belong to"):
        match_detections(annotated, [face("a.jpg")])
    with pytest.raises(InputError, match=r"such as b\.jpg"):
        match_detections(annotated, [face("b.jpg")])


@pytest.mark.parametrize("name", ["found.npz", "found.csv", "beside/found.csv", "folder"])
def test_each_format_finds_its_images(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    for folder in ("set", "folder", "beside"):
        Path(folder).mkdir()
    Path("set/a.b.png").touch()
    np.savez("found.npz", image=["set/a.b.png"], points=[FACE + 1], layout="key7")
    for table in ("found.csv", "beside/found.csv"):
        write_csv(table, [face("set/a.b.png", 1)])
    write_pts("folder/a.b.pts", FACE + 1)
    samples = match_detections([face("set/a.b.png"), face("set/a.png")], load_detections(name))
    assert samples.images == [Path("set/a.b.png")]
    assert_allclose(samples.points, [FACE + 1])


@pytest.mark.parametrize(
    "arrays",
    [
        {"points": [FACE]},
        {"image": ["a", "b"], "points": [FACE]},
        {"image": np.array(["a"], object), "points": [FACE]},
    ],
)
def test_a_wrong_npz_is_refused(tmp_path, arrays):
    np.savez(tmp_path / "found.npz", **arrays)
    with pytest.raises(InputError, match="must hold the arrays"):
        load_detections(tmp_path / "found.npz")
