"""`landsure evaluate`: how well a model finds failures on a data set."""

import argparse
import math
import os
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from landsure import figures
from landsure.cli import faces as options
from landsure.cli.options import add_model_options, chosen_checker
from landsure.cli.output import print_json, print_table
from landsure.evaluation import (
    Evaluation,
    Scores,
    evaluate,
    evaluate_points,
    generate_errors,
    plots,
)
from landsure.evaluation.samples import COPIES
from landsure.evaluation.scores import RESAMPLES
from landsure.extras import require

EXAMPLE = "landsure evaluate helen/testset --model joint.npz --plots figures"


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_options(parser, "judge only these key points and the eyes")
    add_model_options(parser)
    parser.add_argument(
        "--errors",
        choices=["face", "point"],
        help="generate errors of the whole face (the default), or of one key point at a time",
    )
    parser.add_argument(
        "--resamples",
        type=int,
        default=RESAMPLES,
        help="for the 95%% bootstrap intervals; 0 for none (default: %(default)s)",
    )
    parser.add_argument(
        "--plots", metavar="FOLDER", help="write tolerances.png and thresholds.png there"
    )


def _figure(value: float, interval: tuple[float, float] | None = None) -> str:
    if math.isnan(value):
        return "undefined"
    return f"{value:.3f} ({interval[0]:.3f}, {interval[1]:.3f})" if interval else f"{value:.3f}"


def _print_scores(rows: Mapping[str, Scores]) -> None:
    columns = {"TC95": "tc95", "AUC": "auc", "R2": "r2", "MAE": "mae"}
    table = [["", "failures", *columns]]
    for name, scores in rows.items():
        figures = [_figure(getattr(scores, k), scores.intervals.get(k)) for k in columns.values()]
        table.append([name, f"{scores.failures}/{scores.samples}", *figures])
    print_table(table)
    if any(math.isnan(scores.tc95) for scores in rows.values()):
        print("TC95 and AUC need both failures and correct results: try another --tolerance")


def _print_evaluation(result: Evaluation) -> None:
    _print_scores({"face": result.face, **result.points})
    print(f"MAE is in face sizes; in pixels, the face's is {result.mae_pixels:.1f}")
    print(
        f"at the model's own threshold: failures flagged {_figure(result.flagged)}, "
        f"correct results kept {_figure(result.kept)}"
    )
    for reason, count in result.unscored.items():
        print(f"{count} not scored, and so flagged: {reason}")


def _write_plots(result: Evaluation, title: str, folder: str) -> None:
    for name, plot in ("tolerances", plots.plot_tolerances), ("thresholds", plots.plot_thresholds):
        figures.save_figure(plot({title: result}), os.path.join(folder, f"{name}.png"))


def run(args: argparse.Namespace) -> int:
    if args.errors == "point":
        options.refuse_options(args, ["plots"], "with --errors point")
    checker = chosen_checker(args)
    if args.plots:
        require("matplotlib")
        os.makedirs(args.plots, exist_ok=True)
    faces = options.load_faces(args, args.dataset)
    samples = options.samples_of(args, faces)
    if args.points is not None:
        samples = samples.having(args.points).only(args.points)
    samples = samples.having(checker.model.needs)
    copies = COPIES if args.copies is None else args.copies
    source = "detections" if args.detections else f"generated {args.errors or 'face'} errors"
    summary = {"faces": len(samples), "left_out": len(faces) - len(samples), "errors": source}
    settings: dict[str, Any] = {
        name: getattr(args, name) for name in ("tolerance", "resamples", "seed", "threads")
    } | {"progress": not args.quiet}
    heading = (
        f"{len(samples)} of {len(faces)} faces, {source}, tolerance {args.tolerance:g}"
        f"{', with 95% intervals' if args.resamples else ''}"
    )

    if args.errors == "point":
        rows = evaluate_points(checker, samples, copies=copies, **settings)
        if args.json:
            points = {point: asdict(scores) for point, scores in rows.items()}
            print_json(summary | {"tolerance": args.tolerance, "points": points})
        else:
            print(heading)
            _print_scores(rows)
        return 0

    if not args.detections:
        samples = generate_errors(samples, copies=copies, seed=args.seed)
    result = evaluate(checker, samples, **settings)
    if args.json:
        print_json(summary | result.to_dict())
    else:
        print(heading)
        _print_evaluation(result)
    if args.plots:
        _write_plots(result, source.capitalize(), args.plots)
    return 0
