"""The paper's two figures. They need the `plots` extra."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from landsure.eyes.comparison import ALPHAS, Result
from landsure.eyes.protocol import ALPHA
from landsure.figures import COLOURS, new_figure

_DASHES = ("-", "--", "-.", ":")  # for print


def localisation_figure(results: Sequence[Result], alpha: float = ALPHA) -> Any:
    """Return a matplotlib figure of the share of faces found within each alpha (Figure 3)."""
    axes = _axes("Tolerance alpha (worse eye's error over the eye distance)", "Faces found")
    for result, style in zip(results, _styles(), strict=False):
        axes.plot(ALPHAS, result.evaluation.localisation(ALPHAS), **style)
    _legend(axes, [result.label for result in results], "lower right")
    axes.axvline(alpha, color="0.6", linewidth=0.8)
    axes.set(xlim=(0, ALPHAS[-1]), ylim=(0, 1.01))
    return axes.figure


def roc_figure(results: Sequence[Result]) -> Any:
    """Return a matplotlib figure of FRR against FAR (Figures 1 and 4).

    A detector run once gives steps over its score, and one run at several settings gives a marker
    for each. Without face-free images, false detections per image stand in for FAR. The axis is
    logarithmic but for its first stretch, so that a rate of zero shows.
    """
    has_far = all(np.isfinite(result.rates.far).all() for result in results)
    axes = _axes(
        "FAR (face-free images with a detection)" if has_far else "False detections per image",
        "FRR (faces missed)",
    )
    curves: dict[str, list[Any]] = {}
    for result in results:
        false = result.rates.far if has_far else result.rates.false_per_image
        curves.setdefault(result.name, []).append(np.array([false, result.rates.frr])[:, 1:])
    for runs, style in zip(curves.values(), _styles(), strict=False):
        if len(runs) == 1:
            last = [-1] if runs[0].size else []
            x, y = runs[0] if last else ([0.0], [1.0])
            axes.step(x, y, where="post", marker="o", markevery=last or None, **style)
        else:
            points = sorted((run[0, -1], -run[1, -1]) if run.size else (0, -1) for run in runs)
            axes.plot([x for x, _ in points], [-y for _, y in points], marker="o", **style)
    _legend(axes, list(curves), "best")
    for scale in (axes.set_xscale, axes.set_yscale):
        scale("symlog", linthresh=0.01, linscale=0.5)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:g}")
    axes.set(xlim=(-0.001, max(1, axes.get_xlim()[1])), ylim=(-0.001, 1.1))
    return axes.figure


def _axes(x_label: str, y_label: str) -> Any:
    axes = new_figure(6.4, 4.2, dpi=110).add_subplot(xlabel=x_label, ylabel=y_label)
    axes.grid(color="0.92")
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _styles() -> Any:
    return ({"color": c, "linestyle": d} for c, d in zip(cycle(COLOURS), cycle(_DASHES)))


def _legend(axes: Any, labels: Sequence[str], place: str) -> None:
    """Names stay text: matplotlib would hide "_a", and read "$a$" as a formula."""
    legend = axes.legend(axes.get_lines(), ["name"] * len(labels), loc=place, frameon=False)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set(text=label, parse_math=False)
