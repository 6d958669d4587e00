import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from landsure import InputError, figures
from landsure.evaluation import plots
from landsure.training import SvrParameters, Trial

pytest.importorskip("matplotlib")


def curves(figure):
    return {line.get_label(): line.get_xydata() for line in figure.axes[0].lines}


def test_tolerances_show_the_failure_rate(evaluation):
    for tolerance, rate in curves(plots.plot_tolerances({"a": evaluation}))["faces that fail"]:
        assert rate == np.mean(evaluation.true_error > tolerance)


def test_thresholds_trade_one_rate_for_the_other(evaluation):
    lines = curves(plots.plot_thresholds({"a": evaluation}))
    assert_allclose(lines["failures flagged"][[0, -1], 1], [0, 1])
    assert_allclose(lines["correct kept"][[0, -1], 1], [1, 0])


def test_subsets_show_the_mean_and_are_saved(tmp_path):
    scores = {("nose",): 0.5, ("chin",): 0.1, ("nose", "chin"): 0.6}
    trials = [Trial(points, "hog", SvrParameters(), 0, tc95) for points, tc95 in scores.items()]
    figure = plots.plot_subsets({r"$\nothing$": trials})  # a title is never read as a formula
    assert_allclose(curves(figure)["mean"], [[1, 0.3], [2, 0.6]])
    figures.save_figure(figure, tmp_path / "a.png")
    with pytest.raises(InputError, match="must end in"):
        figures.save_figure(figure, tmp_path / "a.doc")
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]
    with Image.open(tmp_path / "a.png") as picture:
        assert picture.size == (500, 360)
