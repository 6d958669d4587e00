"""`landsure train`: a model from annotated faces."""

import argparse
import os
from typing import Any

from landsure import figures
from landsure.checker import Checker
from landsure.cli import faces as options
from landsure.cli.output import print_json, refuse_overwrite
from landsure.datasets import Face
from landsure.errors import InputError
from landsure.evaluation import plots
from landsure.training import CascadedSVR, IndividualSVR, JointSVR, SvrTrainer, Trial
from landsure.training.fitting import SEARCHES
from landsure.training.trainers import DEFAULT_DESCRIPTORS

EXAMPLE = "landsure train --method joint helen/trainset -o joint.npz"

_TRAINERS = {trainer.method: trainer for trainer in (IndividualSVR, JointSVR, CascadedSVR)}
_PARAMETERS = (
    *("points", "descriptors", "kernel", "C", "epsilon"),
    *("errors", "copies", "max_samples", "search_samples", "exhaustive", "tolerance"),
)
_SEARCH_OPTIONS = ("checkpoint", "search_samples", "exhaustive", "plot")
_SVR_OPTIONS = (*_PARAMETERS, "detections", "detections_layout", "search", *_SEARCH_OPTIONS)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument(
        "--method",
        choices=["network", *_TRAINERS],
        default="network",
        help="the bundled model's network (the default), or one of the paper's SVR models",
    )
    parser.add_argument(
        "--validation", metavar="DATASET", help="faces to hold out (default: a share of the others)"
    )
    options.add_options(parser, "the key points of an SVR model")
    parser.add_argument_group("network").add_argument(
        "--effort", type=float, help="1, the default, takes about 13 minutes; 0.05 is a quick trial"
    )
    svr = parser.add_argument_group("individual, joint and cascade")
    svr.add_argument(
        "--descriptors",
        metavar="NAMES",
        help="hog:SIZE:CELLS:ORIENTATIONS, lbp:SIZE:CELLS:RADIUS or sift:SIZE:CELLS, joined by + "
        f"(default: {DEFAULT_DESCRIPTORS})",
    )
    svr.add_argument("--kernel", choices=["rbf", "linear"], help="as for scikit-learn's SVR")
    svr.add_argument("--C", type=float, help="likewise")
    svr.add_argument("--epsilon", type=float, help="likewise")
    svr.add_argument(
        "--errors",
        choices=["point", "face"],
        help="a key point's SVR learns from errors of that point alone, or of the whole face "
        "(default: face for the cascade, else point)",
    )
    svr.add_argument("--max-samples", type=int, metavar="N", help="for each SVR (default: 10000)")
    svr.add_argument(
        "--tolerance", type=float, help="the error above which a sample fails (default: 0.0928)"
    )
    search = svr.add_mutually_exclusive_group()
    search.add_argument(
        "--search", action="store_true", default=None, help="run all of the paper's searches"
    )
    search.add_argument(
        "--search-only",
        dest="search",
        type=options.comma_list,
        metavar="A,B",
        help=f"run some of them: {', '.join(SEARCHES)}",
    )
    svr.add_argument(
        "--exhaustive",
        action="store_true",
        default=None,
        help="search the SVR's parameters for each candidate too, as the paper does; slow",
    )
    svr.add_argument("--search-samples", type=int, metavar="N", help="a trial's (default: 2300)")
    svr.add_argument(
        "--checkpoint",
        metavar="FILE",
        help="where a search records its trials, and resumes from (default: MODEL.search.json)",
    )
    svr.add_argument("--plot", metavar="OUT.png", help="draw the search over subsets of points")


def _train_network(
    args: argparse.Namespace, faces: list[Face], validation: list[Face] | None
) -> Checker:
    from landsure.training.network import train_network

    effort = 1.0 if args.effort is None else args.effort
    return train_network(
        faces,
        validation,
        seed=args.seed,
        effort=effort,
        threads=args.threads,
        progress=not args.quiet,
    )


def _train_svr(
    args: argparse.Namespace, faces: list[Face], validation: list[Face] | None
) -> SvrTrainer:
    given = {name: getattr(args, name) for name in _PARAMETERS if getattr(args, name) is not None}
    trainer = _TRAINERS[args.method](
        search=args.search or False,
        checkpoint=args.checkpoint,
        random_state=args.seed,
        threads=args.threads,
        progress=not args.quiet,
        **given,
    )
    train = options.samples_of(args, faces)
    held = None if validation is None else options.samples_of(args, validation)
    if not args.detections:
        return trainer.fit(train, X_val=held)
    return trainer.fit(train, train.truth, X_val=held, y_val=None if held is None else held.truth)


def _check_options(args: argparse.Namespace) -> None:
    if args.method == "network":
        options.refuse_options(args, _SVR_OPTIONS, "on the network: choose an SVR with --method")
    else:
        options.refuse_options(args, ["effort"], "on an SVR")
    if args.search:
        args.checkpoint = args.checkpoint or f"{args.output}.search.json"
    else:
        options.refuse_options(args, _SEARCH_OPTIONS, "without --search")
    if args.plot:
        if args.method == "individual" or (
            args.search is not True and "subsets" not in args.search
        ):
            raise InputError("--plot needs the subsets search of a joint or cascade model")
        figures.figure_format(args.plot)


def _check_outputs(args: argparse.Namespace, faces: list[Face]) -> None:
    outputs = [path for path in (args.output, args.checkpoint, args.plot) if path is not None]
    if len({os.path.realpath(path) for path in outputs}) < len(outputs):
        raise InputError("--output, --checkpoint and --plot must name different files")
    inputs = {path for face in faces for path in (face.source, face.image_path)}
    for path in outputs:
        options.require_writable(path)
        refuse_overwrite(path, args.detections, *inputs)


def _describe(svr: dict[str, Any]) -> str:
    return f"{svr['kernel']} kernel, C {svr['C']:g}, epsilon {svr['epsilon']:g}"


def _print_svr(about: dict[str, Any], searches: dict[str, list[Trial]], given: int) -> None:
    for title, trials in searches.items():
        best = trials[0]
        if title.endswith("svr"):
            print(f"{title}: best of {len(trials)} has R2 {best.r2:.3f} in cross-validation")
        else:
            winner = ",".join(best.points) if title == "subsets" else best.descriptors
            print(f"{title}: best of {len(trials)} is {winner}, validation TC95 {best.tc95:.3f}")
    print(
        f"of {given} faces, {about['training_faces']} gave {about['training_samples']} training "
        f"samples, and {about['held_out_faces']} were held out"
    )
    for name in {**about["descriptors"], **about["svr"]}:
        svr = about["svr"].get(name)
        parts = about["descriptors"].get(name), svr and _describe(svr)
        print(f"  {name:<14}{'; '.join(filter(None, parts))}")


def run(args: argparse.Namespace) -> int:
    _check_options(args)
    faces = options.load_faces(args, args.dataset)
    validation = options.load_faces(args, args.validation) if args.validation else None
    everyone = faces + (validation or [])
    _check_outputs(args, everyone)

    searches: dict[str, list[Trial]] = {}
    if args.method == "network":
        checker = _train_network(args, faces, validation)
    else:
        trainer = _train_svr(args, faces, validation)
        checker, searches = trainer.checker_, trainer.trials_
    checker.save(args.output)
    if args.plot:
        figure = plots.plot_subsets({f"{args.method.capitalize()} SVR": searches["subsets"]})
        figures.save_figure(figure, args.plot)

    about = dict(checker.model.about)
    if args.json:
        trials = {title: [t.to_dict() for t in ranked] for title, ranked in searches.items()}
        print_json({"model": args.output, "about": about, "searches": trials})
        return 0
    if args.method != "network":
        _print_svr(about, searches, len(everyone))
    print(f"wrote {args.output}: {args.method}, {os.path.getsize(args.output) / 1e6:.1f} MB")
    return 0
