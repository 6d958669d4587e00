"""`landsure compare-detectors`: score face detectors by the eyes that their output implies."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any

from landsure import figures
from landsure.cli.output import print_json, print_table, refuse_overwrite
from landsure.datasets.table import text_cell, write_table
from landsure.detectors import BoxDetector, DlibHog, Haar, YuNet
from landsure.errors import InputError
from landsure.extras import require
from landsure.eyes import plots
from landsure.eyes.comparison import ALPHAS, METHODS, Result, compare
from landsure.eyes.corpus import Corpus
from landsure.eyes.detections import read_detections, run_detector
from landsure.eyes.estimator import EyeEstimator, coefficient_spread
from landsure.eyes.presets import PRESETS
from landsure.eyes.protocol import ALPHA, check_alpha
from landsure.layouts import LAYOUTS

EXAMPLE = (
    "landsure compare-detectors bioid/ --no-faces scenes/ --detector haar:min_neighbors=1,3,6 "
    "--detections mine.csv"
)

# Each built-in detector, and the type of each parameter that can be set from here.
_BUILT_IN: dict[str, tuple[Any, dict[str, type]]] = {
    "haar": (Haar, {"scale_factor": float, "min_neighbors": int, "min_size": int, "max_size": int}),
    "dlib_hog": (DlibHog, {"upsample": int, "threshold": float}),
    "yunet": (YuNet, {"score_threshold": float, "nms_threshold": float}),
}
_LARGEST_SETTING = 100_000
_TABLE, _LOCALISATION, _ROC = "comparison.csv", "localisation.png", "roc.png"
_HEADINGS = {
    "eyes_from": "Eyes from",
    "coefficients_from": "A, B from",
    "a": "A",
    "b": "B",
    "frr": "FRR",
    "far": "FAR",
    "false_per_image": "False/image",
    "frr_at_far_0.01": "FRR at 1% FAR",
    "median_error": "Median error",
    "within_0.1": "Within 0.1",
}


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add = parser.add_argument
    add("faces", help="a data set with the eyes of every face annotated")
    add("--layout", choices=list(LAYOUTS), metavar="NAME", help="needed for 5 or 21 unnamed points")
    add("--images", metavar="FOLDER", help="where the data set's images are, if not found")
    add("--no-faces", metavar="FOLDER", help="images without faces, for the false acceptance rate")
    add(
        "--detector",
        action="append",
        default=[],
        metavar="NAME[:KEY=VALUE,...]",
        help="run haar, dlib_hog or yunet, once for each value; may be repeated",
    )
    add("--yunet-model", metavar="ONNX", help="YuNet's model file")
    add(
        "--detections",
        action="extend",
        nargs="+",
        default=[],
        metavar="CSV",
        help="a detector's boxes, circles, ellipses or eyes; it takes the file's name",
    )
    add(
        "--fit",
        metavar="DATASET",
        help="other images to fit coefficients on (default: presets if every detector has one, "
        "else a fifth of the images, which are then not scored)",
    )
    add(
        "--coefficients",
        action="append",
        default=[],
        metavar="NAME=A,B",
        help="a detector's known coefficients, or NAME=PRESET; may be repeated",
    )
    add("--eyes", choices=METHODS, default=METHODS[0], help="how boxes become eyes")
    add("--alpha", type=float, default=ALPHA, help="tolerance in eye distances (default: 0.25)")
    add(
        "-o",
        "--output",
        type=Path,
        default=Path("detector-comparison"),
        metavar="FOLDER",
        help=f"where {_TABLE}, {_LOCALISATION} and {_ROC} go (default: %(default)s)",
    )
    add("--no-plots", action="store_true", help="write only the table; needs no matplotlib")
    add("--json", action="store_true", help="print the table and the curves as JSON")
    add("--quiet", action="store_true", help="show no progress")


def run(args: argparse.Namespace) -> int:
    """Compare the detectors, print the table and write the files."""
    if not (args.detector or args.detections):
        raise InputError("name something to compare: --detector haar, or --detections FILE.csv")
    check_alpha(args.alpha)
    given = dict(map(_parse_coefficients, args.coefficients))
    detectors = [each for spec in args.detector for each in _parse_detector(spec, args.yunet_model)]
    if not args.no_plots:
        require("matplotlib")
    for name in (_TABLE, _LOCALISATION, _ROC):
        refuse_overwrite(args.output / name, args.faces, args.fit, *args.detections)

    corpus = Corpus.load(
        args.faces, args.no_faces, args.fit, layout=args.layout, images=args.images
    )
    runs = [each for path in args.detections for each in read_detections(path, corpus)]
    args.output.mkdir(parents=True, exist_ok=True)
    for name, setting, detector in detectors:
        runs += run_detector(detector, corpus, name, setting, progress=not args.quiet)
    corpus, results = compare(corpus, runs, alpha=args.alpha, method=args.eyes, coefficients=given)

    rows = [result.summary() for result in results]
    with write_table(args.output / _TABLE, list(rows[0])) as write_row:
        for row in rows:
            write_row([text_cell(_cell(value, "", ".6g")) for value in row.values()])
    if not args.no_plots:
        figure = plots.localisation_figure(results, args.alpha)
        figures.save_figure(figure, args.output / _LOCALISATION)
        figures.save_figure(plots.roc_figure(results), args.output / _ROC)

    overview = {"alpha": args.alpha, "images": _image_counts(corpus), "spread": _spreads(results)}
    if args.json:
        for row, result in zip(rows, results, strict=True):
            row["localisation"] = result.evaluation.localisation(ALPHAS)
            row["roc"] = asdict(result.rates)
        print_json({**overview, "alphas": ALPHAS, "results": rows})
    else:
        _print_report(overview, results, rows)
    if not args.quiet:
        print(f"wrote {args.output}", file=sys.stderr)
    return 0


def _parse_detector(spec: str, yunet_model: str | None) -> list[tuple[str, str, BoxDetector]]:
    """Return the name, setting and detector of each run that "haar:min_neighbors=1,3" asks for."""
    name, *options = spec.split(":")
    if name not in _BUILT_IN:
        raise InputError(f"unknown detector {name!r}; choose from {', '.join(_BUILT_IN)}")
    if name == "yunet" and yunet_model is None:
        raise InputError("yunet needs --yunet-model, a face_detection_yunet .onnx file")
    build, types = _BUILT_IN[name]
    choices = {}
    for key, _, values in (option.partition("=") for option in options):
        if key not in types:
            raise InputError(f"{name} has no parameter {key!r}; choose from {', '.join(types)}")
        try:
            choices[key] = list(dict.fromkeys(map(types[key], values.split(","))))
        except ValueError:
            raise InputError(
                f"{spec}: {key} takes {types[key].__name__} values, separated by commas"
            ) from None
        lowest = 0 if types[key] is int else -_LARGEST_SETTING
        if not all(lowest <= value <= _LARGEST_SETTING for value in choices[key]):
            raise InputError(f"{spec}: {key} must be from {lowest} to {_LARGEST_SETTING}")
    model = [yunet_model] if name == "yunet" else []
    settings = [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
    return [
        (name, " ".join(f"{key}={value}" for key, value in each.items()), build(*model, **each))
        for each in settings
    ]


def _parse_coefficients(spec: str) -> tuple[str, EyeEstimator]:
    name, _, value = spec.rpartition("=")
    if value in PRESETS:
        return name, EyeEstimator.preset(value)
    try:
        a, b = map(float, value.split(","))
    except ValueError:
        raise InputError(
            f"--coefficients {spec}: give NAME=A,B such as mine=0.38,0.4, "
            f"or NAME=PRESET with one of {', '.join(PRESETS)}"
        ) from None
    return name, EyeEstimator.from_coefficients(a, b)


def _image_counts(corpus: Corpus) -> dict[str, int]:
    face_free, fitting = sum(len(eyes) == 0 for eyes in corpus.eyes), int(corpus.fitting.sum())
    return {
        "with_faces": len(corpus.paths) - face_free - fitting,
        "face_free": face_free,
        "fitting": fitting,
        "left_out": len(corpus.left_out),
    }


def _spreads(results: Sequence[Result]) -> dict[str, dict[str, float]]:
    """Return the spread of A and B for each detector that was fitted at several settings."""
    fitted: dict[str, list[EyeEstimator]] = {}
    for result in results:
        if result.estimator and result.coefficients_from == "fitted":
            fitted.setdefault(result.name, []).append(result.estimator)
    return {name: asdict(coefficient_spread(each)) for name, each in fitted.items() if each[1:]}


def _cell(value: object, blank: str, style: str) -> str:
    if isinstance(value, float):
        return blank if math.isnan(value) else format(value, style)
    return str(value) or blank


def _print_report(
    overview: dict[str, Any], results: Sequence[Result], rows: Sequence[dict[str, Any]]
) -> None:
    images = overview["images"]
    print(
        f"Scored at alpha {overview['alpha']:g}: {rows[0]['faces']} faces in "
        f"{images['with_faces']} images, and {images['face_free']} face-free images."
    )
    if images["fitting"]:
        print(f"Fitted on {images['fitting']} other images.")
    if images["left_out"]:
        print(f"Left out {images['left_out']} images in which a face lacks an annotated eye.")
    lines = [["Detector", *_HEADINGS.values()]]
    for result, row in zip(results, rows, strict=True):
        lines.append([result.label, *(_cell(row[key], "-", ".3f") for key in _HEADINGS)])
    print()
    print_table(lines)
    for name, spread in overview["spread"].items():
        print(
            f"\n{name} over its settings: A {spread['a']:.4f} (RMSE {spread['a_rmse']:.5f}), "
            f"B {spread['b']:.4f} (RMSE {spread['b_rmse']:.5f})"
        )
