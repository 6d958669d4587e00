"""`landsure audit`: rank a data set's faces by how wrong their labels look."""

import argparse
import dataclasses

from landsure import audit
from landsure.audit.pipeline import DEFAULT_SHOWN
from landsure.cli.options import add_check_options, chosen_checker
from landsure.cli.output import print_json
from landsure.datasets.locate import AUDIT_FIXED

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
    parser.add_argument("--images", metavar="FOLDER", help="where the images are, if not found")
    add_check_options(parser)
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
    if not summary.fixed_labels and (old := summary.results.with_name(AUDIT_FIXED)).exists():
        print(f"{old} is from an earlier run; --fix renews it")


def run(args: argparse.Namespace) -> int:
    summary = audit.run(
        args.dataset,
        args.out,
        layout=args.layout,
        images=args.images,
        checker=chosen_checker(args),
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
