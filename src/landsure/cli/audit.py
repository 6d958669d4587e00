"""`landsure audit`: rank a data set's faces by how wrong their labels look."""

import argparse
import dataclasses

from landsure import audit
from landsure.audit.pipeline import DEFAULT_SHOWN
from landsure.checker import Checker
from landsure.cli.output import print_json
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.layouts import LAYOUTS

EXAMPLE = "landsure audit 300w/ -o audit/ --fix"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("dataset", help="an annotation file, or a folder of them")
    parser.add_argument(
        "-o",
        "--out",
        "--output",
        required=True,
        help="the folder for results.csv and report.html; running again resumes",
    )
    parser.add_argument(
        "--fix", action="store_true", help="also write fixed.csv, with refined key points"
    )
    parser.add_argument(
        "--layout",
        choices=list(LAYOUTS),
        metavar="NAME",
        help=f"needed where the format does not say: {', '.join(LAYOUTS)}",
    )
    parser.add_argument("--images", metavar="FOLDER", help="where the images are, if not found")
    parser.add_argument("--model", help="a model file (default: the bundled model)")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=DEFAULT_TOLERANCE,
        help="the mean error, in face sizes, above which a face fails (default: %(default)s)",
    )
    parser.add_argument("--threshold", type=float, help="flag from this failure probability up")
    parser.add_argument(
        "--shown",
        type=int,
        default=DEFAULT_SHOWN,
        metavar="N",
        help="how many of the worst faces the report shows (default: %(default)s)",
    )
    parser.add_argument("--threads", type=int, default=2, metavar="N", help="default: %(default)s")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="score on this Dask cluster")
    parser.add_argument(
        "--restart", action="store_true", help="replace whatever audit the folder holds"
    )
    parser.add_argument("--quiet", action="store_true", help="show no progress bar")
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def _print_summary(summary: audit.Summary) -> None:
    share = summary.flagged / summary.faces
    print(f"{summary.flagged:,} of {summary.faces:,} faces flagged ({share:.1%})")
    details = {
        "could not be scored": summary.unscored,
        "fit with left and right swapped": summary.swapped,
        "fit their image as it is stored, without its EXIF rotation": summary.stored_frame,
        "fixed": summary.fixed,
    }
    for words, count in details.items():
        if count:
            print(f"  {count:,} {words}")
    if summary.unscored == summary.faces:
        print("the reason column says why; if the images are elsewhere, pass --images")
    if summary.resumed:
        print(f"{summary.resumed:,} scores were kept from an earlier run")
    for path in (summary.results, summary.report, summary.fixed_labels):
        if path:
            print(f"wrote {path}")


def run(args: argparse.Namespace) -> int:
    summary = audit.run(
        args.dataset,
        args.out,
        layout=args.layout,
        images=args.images,
        checker=Checker.load(args.model) if args.model else None,
        tolerance=args.tolerance,
        threshold=args.threshold,
        fix=args.fix,
        shown=args.shown,
        threads=args.threads,
        scheduler=args.scheduler,
        restart=args.restart,
        progress=not args.quiet,
    )
    if args.json:
        print_json(dataclasses.asdict(summary))
    else:
        _print_summary(summary)
    return 1 if summary.flagged else 0
