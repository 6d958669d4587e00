"""Fit the eye presets on FairFace, and give their spread over each detector's tuning parameter."""

from benchmarks.eye_data import SAMPLE, fairface_pairs, print_table
from landsure.eyes import PRESETS, EyeEstimator, coefficient_spread

SWEEP_SAMPLE = 300
SWEEPS = [
    ("haar", "min_neighbors", (1, 3, 6, 12)),
    ("haar", "scale_factor", (1.1, 1.2, 1.3)),
    ("dlib_hog", "threshold", (-0.5, 0.0, 0.5, 1.0)),
    ("yunet", "score_threshold", (0.3, 0.6, 0.8, 0.9)),
]


def main() -> None:
    rows = []
    for name in PRESETS:
        _, boxes, eyes = fairface_pairs(name)
        fitted = EyeEstimator().fit(boxes, eyes)
        values = (fitted.a_, fitted.b_, fitted.aspect_)
        rows.append([name, f"{len(boxes)} of {SAMPLE}", *(f"{value:.4f}" for value in values)])
    print_table(["Preset", "Faces found", "A", "B", "Height / width"], rows)

    rows = []
    for name, parameter, values in SWEEPS:
        spread = coefficient_spread(
            EyeEstimator().fit(*fairface_pairs(name, count=SWEEP_SAMPLE, **{parameter: value})[1:])
            for value in values
        )
        numbers = (spread.a, spread.a_rmse, spread.b, spread.b_rmse)
        rows.append([name, f"`{parameter}` {values}", *(f"{number:.4f}" for number in numbers)])
    print_table(["Detector", "Parameter", "Mean A", "RMSE", "Mean B", "RMSE"], rows)


if __name__ == "__main__":
    main()
