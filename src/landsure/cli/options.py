"""The options of every command that checks faces."""

import argparse

from landsure.checker import Checker
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.layouts import LAYOUTS


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add --model and --tolerance."""
    parser.add_argument("--model", help="a model file (default: the bundled model)")
    parser.add_argument(
        "--tolerance",
        type=float,
        default=DEFAULT_TOLERANCE,
        help="the mean error, in face sizes, above which a face fails (default: %(default)s)",
    )


def add_verdict_options(parser: argparse.ArgumentParser) -> None:
    """Add those and --threshold."""
    add_model_options(parser)
    parser.add_argument("--threshold", type=float, help="flag from this failure probability up")


def add_check_options(parser: argparse.ArgumentParser) -> None:
    """Add all those and --layout."""
    parser.add_argument(
        "--layout",
        choices=list(LAYOUTS),
        metavar="NAME",
        help=f"needed where neither format nor point count tells: {', '.join(LAYOUTS)}",
    )
    add_verdict_options(parser)


def chosen_checker(args: argparse.Namespace) -> Checker:
    """The checker that --model names."""
    return Checker.load(args.model) if args.model else Checker.default()
