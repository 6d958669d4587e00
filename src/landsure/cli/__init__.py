"""The `landsure` command.

Each command is a module with `EXAMPLE`, `configure(parser)` and `run(args)`, and only the one that
is asked for is imported. Exit status: 0 when all went well, 1 when a face was flagged, 2 for bad
input, 130 after Ctrl-C.
"""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from landsure import __version__, isa
from landsure.errors import LandsureError

COMMANDS = {
    "check": "say how far to trust the landmarks of one face",
    "detect": "find faces and checked landmarks in a photo",
    "train": "train a confidence model on annotated faces",
    "evaluate": "measure how well a model finds failures",
    "audit": "rank the faces of a data set by how wrong their labels look",
    "compare-detectors": "compare face detectors by the eyes that their boxes imply",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="landsure",
        description="Says how far to trust a facial landmark detector's points.",
        epilog="example: landsure check photo.jpg photo.pts",
    )
    parser.add_argument("--version", action="version", version=f"landsure {__version__} ({isa()})")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        if name == chosen:
            module = import_module(f"landsure.cli.{name.replace('-', '_')}")
            command.epilog = f"example:\n  {module.EXAMPLE}"
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    args = _parser(words[0] if words else None).parse_args(words)
    try:
        return int(args.run(args))
    except (LandsureError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename and error.strerror:
            message = f"{error.filename}: {error.strerror}"
        print(f"landsure {args.command}: {' '.join(message.splitlines())}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"landsure {args.command}: interrupted", file=sys.stderr)
        return 130
