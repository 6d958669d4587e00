from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from landsure import figures
from landsure.eyes import Detections, compare, plots

pytest.importorskip("matplotlib")


def run(corpus, name, faces, false, setting=""):
    """Exact eyes on the first faces, and a false detection on the first scenes."""
    nothing = np.empty((0, 2, 2))
    shapes = [eyes if number < faces else nothing for number, eyes in enumerate(corpus.eyes)]
    shapes[50 : 50 + false] = corpus.eyes[:false]
    return Detections(name, shapes, [np.ones(len(rows)) for rows in shapes], setting)


def test_the_curves_hold_the_results(corpus):
    runs = [
        run(corpus, "tuned", 45, 5, "1"),
        run(corpus, "tuned", 25, 1, "2"),
        run(corpus, "blind", 0, 0),
    ]
    results = compare(corpus, runs)[1]
    tuned, blind = plots.roc_figure(results).axes[0].get_lines()
    np.testing.assert_allclose(tuned.get_xydata(), [[0.1, 0.5], [0.5, 0.1]])
    np.testing.assert_allclose(blind.get_xydata(), [[0, 1]])
    lines = plots.localisation_figure(results).axes[0].get_lines()
    assert [line.get_ydata()[-1] for line in lines[:3]] == [0.9, 0.5, 0]


def test_without_scenes_the_axis_counts_false_detections(corpus):
    faces = replace(
        corpus, paths=corpus.paths[:50], eyes=corpus.eyes[:50], fitting=corpus.fitting[:50]
    )
    figure = plots.roc_figure(compare(faces, [run(faces, "a", 50, 0)])[1])
    assert figure.axes[0].get_xlabel() == "False detections per image"


def test_names_are_drawn_as_they_are(corpus, tmp_path):
    name = r"_mine $\oops$"
    figure = plots.roc_figure(compare(corpus, [run(corpus, name, 45, 5)])[1])
    figures.save_figure(figure, tmp_path / "roc.png")
    assert [text.get_text() for text in figure.axes[0].get_legend().get_texts()] == [name]
    with Image.open(tmp_path / "roc.png") as picture:
        assert picture.format == "PNG"
