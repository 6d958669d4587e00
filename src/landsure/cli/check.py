"""`landsure check`: one photo and its points."""

import argparse
import math

from landsure.cli.options import add_check_options, chosen_checker
from landsure.cli.output import print_json, refuse_overwrite
from landsure.datasets import read_pts
from landsure.images import read_image
from landsure.layouts import KEY_POINTS, key_points
from landsure.report import Report

EXAMPLE = "landsure check photo.jpg photo.pts --draw checked.png"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("photo", help="the image; points refer to it as a viewer shows it")
    parser.add_argument("points", help="a .pts file, which is 1-based")
    add_check_options(parser)
    parser.add_argument("--draw", metavar="OUT.png", help="write the photo with its checked points")
    parser.add_argument("--json", action="store_true", help="print the report as JSON")


def _print_report(report: Report) -> None:
    if report.reason:
        print(f"flagged, not scored: {report.reason}")
        return
    print(
        f"{'ok' if report.ok else 'flagged'}: confidence {report.confidence:.2f}, "
        f"estimated error {report.estimated_error:.3f}, "
        f"failure probability {report.failure_probability:.3f}"
    )
    for name, confidence in zip(KEY_POINTS, report.key_point_confidence, strict=True):
        if not math.isnan(confidence):
            print(f"  {name:<13}{confidence:.2f}")


def run(args: argparse.Namespace) -> int:
    image = read_image(args.photo)  # first: its error is the clearer one for swapped arguments
    face = key_points(read_pts(args.points), args.layout)
    checker = chosen_checker(args)
    report = checker.check(image, face, tolerance=args.tolerance, threshold=args.threshold)
    if args.draw:
        from landsure.drawing import draw, save_picture

        refuse_overwrite(args.draw, args.photo, args.points, args.model)
        save_picture(draw(image, [(face, report)]), args.draw)
    if args.json:
        print_json(report.to_dict())
    else:
        _print_report(report)
    return 0 if report.ok else 1
