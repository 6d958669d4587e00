"""The paper's Figures 6 to 8, as matplotlib figures. They need the `plots` extra."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from landsure.errors import InputError
from landsure.evaluation.models import Evaluation
from landsure.evaluation.scores import operating_point
from landsure.figures import COLOURS, new_figure
from landsure.geometry import confidence_of

if TYPE_CHECKING:
    from landsure.training import Trial

_BLUE, _ORANGE, _GREY = *COLOURS[:2], "#777777"


def _panels(titles: Sequence[str], x_label: str, y_label: str) -> tuple[Any, list[Any]]:
    """A row of axes with a shared y axis from 0 to 1."""
    if not titles:
        raise InputError("there is nothing to plot")
    figure = new_figure(max(5.0, 3.4 * len(titles)), 3.6)
    panels = list(figure.subplots(1, len(titles), sharey=True, squeeze=False)[0])
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, parse_math=False, fontsize="medium")
        axes.set(xlabel=x_label, ylim=(0, 1.02))
        axes.grid(alpha=0.25)
    panels[0].set_ylabel(y_label)
    return figure, panels


def _with_legend(figure: Any) -> Any:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    columns = len(labels) if len(figure.axes) > 1 else 2
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, frameon=False)
    return figure


def plot_tolerances(evaluations: Mapping[str, Evaluation]) -> Any:
    """Figure 6, with a panel for each title: TC95 and the failure rate, as the tolerance varies."""
    figure, panels = _panels(list(evaluations), "Tolerance, in face sizes", "Share")
    tolerances = np.linspace(0.005, 0.4, 80)
    for axes, result in zip(panels, evaluations.values(), strict=True):
        failed, folds = result.true_error > tolerances[:, None], result.folds
        tuned = [operating_point(result.estimated_error, row, folds) for row in failed]
        axes.plot(tolerances, [p.tc95 for p in tuned], color=_ORANGE, label="failures flagged")
        axes.plot(tolerances, [p.kept for p in tuned], color=_BLUE, label="correct kept")
        axes.plot(tolerances, failed.mean(axis=1), "--", color=_GREY, label="faces that fail")
        axes.axvline(result.tolerance, color="black", linestyle=":", label="chosen tolerance")
    return _with_legend(figure)


def plot_thresholds(evaluations: Mapping[str, Evaluation]) -> Any:
    """Figure 7, with a panel for each title: both rates, as the confidence threshold varies."""
    figure, panels = _panels(list(evaluations), "Threshold on the confidence", "Share")
    thresholds = np.linspace(0, 1, 201)
    for axes, result in zip(panels, evaluations.values(), strict=True):
        flagged = confidence_of(result.estimated_error)[:, None] < thresholds
        failed = result.true_error > result.tolerance
        for hits, colour, label in (
            (flagged[failed], _ORANGE, "failures flagged"),
            (~flagged[~failed], _BLUE, "correct kept"),
        ):
            rates = hits.mean(axis=0) if len(hits) else np.full(len(thresholds), np.nan)
            axes.plot(thresholds, rates, color=colour, label=label)
        tuned = float(confidence_of(result.face.threshold))
        axes.plot([tuned] * 2, [0, 1.02], ":", color="black", label="tuned threshold")
    return _with_legend(figure)


def plot_subsets(searches: Mapping[str, Sequence[Trial]]) -> Any:
    """Figure 8, with a panel for each title: the TC95 of each subset of key points, by its size."""
    figure, panels = _panels(list(searches), "Number of key points", "TC95")
    for axes, trials in zip(panels, searches.values(), strict=True):
        sizes, tc95 = np.array([len(t.points) for t in trials]), np.array([t.tc95 for t in trials])
        nose = np.array(["nose" in trial.points for trial in trials])
        axes.plot(sizes[nose] + 0.08, tc95[nose], ".", color=_ORANGE, label="with the nose")
        axes.plot(sizes[~nose] - 0.08, tc95[~nose], "x", color=_BLUE, ms=4, label="without")
        counts = np.unique(sizes)
        means = [tc95[sizes == count].mean() for count in counts]
        axes.plot(counts, means, "--", color="black", label="mean")
        axes.set_xticks(counts)
    return _with_legend(figure)
