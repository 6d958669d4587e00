"""The table and the paper's Figure 10, from what `measure` found."""

import numpy as np

from landsure.figures import new_figure
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.metrics import bootstrap_interval

LABELS = {
    "fast": "Fast: 5 angles",
    "robust": "Always-robust: 37 angles",
    "fallback": "The paper's fallback",
    "ladder": "Default ladder",
    "yunet": "Plain YuNet",
}
STYLES = {
    "fast": ("#777777", "v"),
    "robust": ("#000000", "^"),
    "fallback": ("#d55e00", "o"),
    "ladder": ("#0072b2", "*"),
    "yunet": ("#009e73", "s"),
}


def mean_milliseconds(seconds, name):
    """The mean over passed photos and that over recomputed ones, weighted by their shares."""
    strata = (seconds["recomputed"], ~seconds["recomputed"])
    return 1e3 * sum(rows.mean() * np.nanmean(seconds[name][rows]) for rows in strata if rows.any())


def _mean_with_interval(values):
    return (values.mean(), *bootstrap_interval(lambda rows: values[rows].mean(), len(values)))


def _share_of_gain(results, name, measure):
    """The share of the robust method's gain over the fast one that a method keeps."""
    fast = results[f"fast_{measure}"]
    gain, kept = results[f"robust_{measure}"] - fast, results[f"{name}_{measure}"] - fast
    _, low, high = _mean_with_interval(gain)
    if low <= 0 <= high:
        return "the robust method's gain is within noise"
    low, high = bootstrap_interval(lambda rows: kept[rows].sum() / gain[rows].sum(), len(gain))
    return f"{kept.sum() / gain.sum():.0%} ({low:.0%} to {high:.0%})"


def print_accuracy(results):
    share = np.mean(results["risk"] >= results["threshold"])
    print(f"{len(results['risk'])} test people; the paper's check recomputes {share:.1%}")
    print("| Method | Mean error | Failures | Gender accuracy | Points lost to always-robust |")
    print("|---|---|---|---|---|")
    for name, label in LABELS.items():
        error, right = results[f"{name}_error"], results[f"{name}_right"]
        lost = _mean_with_interval(100 * (results["robust_right"] - right))
        print(
            f"| {label} | {error.mean():.3f} | {np.mean(error > DEFAULT_TOLERANCE):.1%} "
            f"| {right.mean():.1%} | {lost[0]:.1f} ({lost[1]:.1f} to {lost[2]:.1f}) |"
        )
    for name in ("fallback", "ladder"):
        for measure, what in (("error", "landmark error"), ("right", "gender accuracy")):
            print(f"{LABELS[name]}, gain kept in {what}: {_share_of_gain(results, name, measure)}")


def print_times(seconds):
    robust = mean_milliseconds(seconds, "robust")
    for name, label in LABELS.items():
        mean, count = mean_milliseconds(seconds, name), np.isfinite(seconds[name]).sum()
        print(f"{label}: {mean:.1f} ms, {robust / mean:.2f}x always-robust ({count} photos timed)")


def figure(results, seconds):
    """Accuracy and error against time and the share recomputed, over all thresholds."""
    riskiest_first = np.argsort(-results["risk"], kind="stable")
    shares = np.linspace(0, 1, len(riskiest_first) + 1)
    milliseconds = {name: mean_milliseconds(seconds, name) for name in LABELS}
    recomputed = {"fast": 0, "robust": 1, "fallback": seconds["recomputed"].mean()}
    # The robust stage reuses the fast one's five scans, so recomputing all costs one robust sweep.
    curve_times = milliseconds["fast"] + shares * (milliseconds["robust"] - milliseconds["fast"])
    picture = new_figure(9, 6.4)
    panels = picture.subplots(2, 2, sharex="col", sharey="row")
    measures = (("right", 100, "Gender accuracy (%)"), ("error", 1, "Mean error (face sizes)"))
    for (by_time, by_share), (measure, scale, title) in zip(panels, measures, strict=True):
        values = {name: scale * results[f"{name}_{measure}"] for name in LABELS}
        changes = (values["robust"] - values["fast"])[riskiest_first]
        curve = values["fast"].mean() + np.append(0, changes.cumsum()) / len(changes)
        by_time.plot(curve_times, curve, color=STYLES["fallback"][0])
        by_share.plot(100 * shares, curve, color=STYLES["fallback"][0])
        for name, (colour, marker) in STYLES.items():
            mean, style = values[name].mean(), {"color": colour, "marker": marker, "markersize": 9}
            by_time.plot(milliseconds[name], mean, linestyle="", label=LABELS[name], **style)
            if name in recomputed:
                by_share.plot(100 * recomputed[name], mean, **style)
            else:
                by_share.axhline(mean, color=colour, linestyle=":")
        by_time.set(ylabel=title, xscale="log")
    panels[1, 0].set_xlabel("Time a photo (ms)")
    panels[1, 1].set_xlabel("Photos recomputed by the robust sweep (%)")
    for axes in panels.flat:
        axes.grid(alpha=0.25)
    picture.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    return picture
