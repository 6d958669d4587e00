"""Degtyarev and Seredin's experiment on BioID and face-free scenes. All fitting is on FairFace.

python -m benchmarks.eye_estimation [FOLDER]     # the two figures go to FOLDER, by default out/
"""

import sys
from pathlib import Path

import numpy as np

from benchmarks.eye_data import bioid, bioid_detections, fairface_pairs, print_table
from landsure import figures
from landsure.eyes import (
    ASEF,
    Detections,
    EyeEstimator,
    LocatedEyes,
    compare,
    eye_error,
    pair_boxes,
    plots,
)
from landsure.metrics import bootstrap_interval

YUNET = {"score_threshold": 0.3}  # low, so that the ROC has false detections to trade
ALPHAS = (0.05, 0.1, 0.15, 0.2, 0.25, 0.3)
FARS = (0, 0.01, 0.1)


def estimators(name: str) -> dict:
    """Each way from this detector's boxes to eyes, as a function of images and boxes."""
    images, boxes, eyes = fairface_pairs(name)

    def from_box(estimator):
        return lambda _, found: estimator.predict(found)

    return {
        "A and B": from_box(EyeEstimator.preset(name)),
        "Degree 2": from_box(EyeEstimator(2).fit(boxes, eyes)),
        "Degree 2 with size": from_box(EyeEstimator(2, use_size=True).fit(boxes, eyes)),
        "ASEF": ASEF().fit(images, boxes, eyes).predict,
        "Locator": LocatedEyes(EyeEstimator.preset(name)).predict,
    }


def accuracy(methods: dict) -> None:
    """The median error and the share within 0.1, over the faces that each detector finds."""
    corpus, columns = bioid(), {}
    for name in methods:
        run = bioid_detections(name, **(YUNET if name == "yunet" else {}))[0]
        rows, boxes, eyes = pair_boxes(corpus.eyes, run.shapes)
        own = EyeEstimator().fit(boxes, eyes)
        print(f"{name}: BioID's own A is {own.a_:.3f} and B {own.b_:.3f} (not used below)")
        columns[f"BioID, {name} ({len(rows)})"] = name, [corpus.paths[r] for r in rows], boxes, eyes
    held_out = fairface_pairs("yunet", "val", 1000)
    columns[f"FairFace validation, yunet ({len(held_out[1])})"] = "yunet", *held_out

    table = [[method] for method in methods["haar"]]
    for name, images, boxes, eyes in columns.values():
        for row, predict in zip(table, methods[name].values(), strict=True):
            errors = eye_error(predict(images, boxes), eyes)
            row.append(f"{np.median(errors):.3f}, {np.mean(errors <= 0.1):.1%}")
    print()
    print_table(["Estimator", *columns], table)


def findings(methods: dict, folder: Path) -> None:
    """YuNet's own eyes against those estimated from its boxes: Figures 3 and 4."""
    corpus = bioid()
    boxed, direct = bioid_detections("yunet", **YUNET)
    counts = [len(boxes) for boxes in boxed.shapes]
    images = [path for path, count in zip(corpus.paths, counts, strict=True) for _ in range(count)]
    runs = [Detections("YuNet's own eyes", direct.shapes, direct.scores)]
    for method in ("A and B", "ASEF", "Locator"):
        eyes = methods[method](images, np.concatenate(boxed.shapes))
        runs.append(Detections(method, np.split(eyes, np.cumsum(counts)[:-1]), boxed.scores))
    results = compare(corpus, runs)[1]

    header = [
        "Eyes",
        *(f"Within {alpha}" for alpha in ALPHAS),
        *(f"FRR at FAR {far}" for far in FARS),
    ]
    table = []
    for result in results:
        frr = [result.rates.frr[result.rates.far <= far][-1] for far in FARS]
        shares = (*result.evaluation.localisation(ALPHAS), *frr)
        table.append([result.name, *(f"{share:.1%}" for share in shares)])
    print_table(header, table)

    errors = {result.name: result.evaluation.errors() for result in results}
    for first, second in (("A and B", runs[0].name), ("ASEF", "A and B"), ("ASEF", runs[0].name)):
        for alpha in ALPHAS:
            gain = (errors[first] <= alpha) * 100.0 - (errors[second] <= alpha) * 100.0
            low, high = bootstrap_interval(lambda rows, gain=gain: gain[rows].mean(), len(gain))
            interval = f"{low:+.1f} to {high:+.1f}"
            print(f"{first} less {second}, alpha {alpha}: {gain.mean():+.1f} ({interval})")

    folder.mkdir(parents=True, exist_ok=True)
    figures.save_figure(plots.localisation_figure(results), folder / "eye-localisation.png")
    figures.save_figure(plots.roc_figure(results), folder / "eye-roc.png")


def detectors() -> None:
    """The built-in detectors as `landsure compare-detectors` scores them."""
    runs = [bioid_detections(name)[0] for name in ("haar", "dlib_hog")]
    runs.append(bioid_detections("yunet", **YUNET)[0])
    keys, table = ["frr", "far", "false_per_image", "frr_at_far_0.01"], []
    for method in ("coefficients", "locator"):
        for row in (result.summary() for result in compare(bioid(), runs, method=method)[1]):
            table.append([row["detector"], method, *(f"{row[key]:.3f}" for key in keys)])
    print()
    print_table(["Detector", "Eyes from", *keys], table)


def main() -> None:
    methods = {name: estimators(name) for name in ("haar", "dlib_hog", "yunet")}
    accuracy(methods)
    findings(methods["yunet"], Path(sys.argv[1] if sys.argv[1:] else "out"))
    detectors()


if __name__ == "__main__":
    main()
