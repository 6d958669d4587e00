"""The options with which `train` and `evaluate` name their faces."""

import argparse
import errno
import os
from collections.abc import Sequence

from landsure import datasets
from landsure.datasets import Face
from landsure.errors import InputError
from landsure.evaluation import Samples, load_detections, match_detections
from landsure.layouts import KEY_POINTS, LAYOUTS


def comma_list(text: str) -> list[str]:
    return [word.strip() for word in text.split(",") if word.strip()]


def add_options(parser: argparse.ArgumentParser, points_help: str) -> None:
    parser.add_argument("dataset", help="annotated faces: a folder, or an annotation file")
    parser.add_argument("--images", metavar="FOLDER", help="where the images are, if elsewhere")
    parser.add_argument(
        "--layout",
        choices=list(LAYOUTS),
        metavar="NAME",
        help=f"the data set's, needed for 5 or 21 points: {', '.join(LAYOUTS)}",
    )
    parser.add_argument(
        "--detections",
        metavar="PATH",
        help="a detector's points for the same images, in place of generated errors: an .npz "
        "with image and points, or any annotation format",
    )
    parser.add_argument(
        "--detections-layout", choices=list(LAYOUTS), metavar="NAME", help="their layout"
    )
    parser.add_argument(
        "--points",
        type=comma_list,
        metavar="A,B",
        help=f"{points_help}; from {', '.join(KEY_POINTS)}",
    )
    parser.add_argument("--copies", type=int, help="generated errors for each face (default: 5)")
    parser.add_argument("--seed", type=int, default=0, help="makes a run repeatable (default: 0)")
    parser.add_argument("--threads", type=int, default=2, help="default: %(default)s")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    parser.add_argument("--quiet", action="store_true", help="show no progress")


def load_faces(args: argparse.Namespace, path: str) -> list[Face]:
    return datasets.load(path, layout=args.layout, images=args.images)


def samples_of(args: argparse.Namespace, faces: Sequence[Face]) -> Samples:
    """The faces as they are annotated or, with --detections, as they were detected."""
    if not args.detections:
        refuse_options(args, ["detections_layout"], "without --detections")
        return Samples.of(faces)
    refuse_options(args, ["copies", "errors"], "with --detections")
    return match_detections(faces, load_detections(args.detections, args.detections_layout))


def refuse_options(args: argparse.Namespace, names: Sequence[str], circumstance: str) -> None:
    """Raise if one of these options was given, so that none is silently ignored."""
    for name in names:
        if getattr(args, name) is not None:
            raise InputError(f"--{name.replace('_', '-')} has no effect {circumstance}")


def require_writable(path: str) -> None:
    """Raise now, and not after the work, if a file cannot be written at `path`."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or not os.path.basename(path):
        raise InputError(f"{path} is a folder: name a file")
    if not os.path.isdir(folder):
        raise InputError(f"cannot write {path}: there is no folder {folder}")
    if not os.access(folder, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), path)
