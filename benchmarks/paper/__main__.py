"""Reproduce the paper's experiments: `python -m benchmarks.paper [--aflw aflw.sqlite]`.

It prints Tables 1 to 3 and the test results, and writes Figures 6 to 8 and the models to a folder.
After an interruption, the same command goes on where it stopped.
"""

import argparse
from pathlib import Path

from benchmarks.data import DATA
from benchmarks.paper import splits
from benchmarks.paper.experiments import Experiments
from benchmarks.paper.tables import tables
from landsure import LandsureError
from landsure.extras import require
from landsure.training.journal import fingerprint


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--helen",
        type=Path,
        default=DATA / "helen",
        help="a folder with 300-W's trainset and testset (default: the data folder's)",
    )
    source.add_argument("--aflw", type=Path, help="AFLW's aflw.sqlite, beside its flickr folder")
    parser.add_argument("--output", type=Path, default=Path("build/paper"), help="%(default)s")
    parser.add_argument(
        "--exhaustive",
        action="store_true",
        help="search the SVR's parameters for every candidate, as the paper does; slow",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    name = "aflw" if args.aflw else "helen"
    try:
        require("matplotlib")
        faces = getattr(splits, name)(args.aflw or args.helen, args.seed)
        folder = args.output / f"{name}-{fingerprint(*faces, args.seed, args.exhaustive)[:8]}"
        folder.mkdir(parents=True, exist_ok=True)
        with_detectors = (DATA / "wild" / "detections").is_dir()
        run = Experiments(faces, folder, args.seed, args.exhaustive, args.threads, with_detectors)
        results = run.run()
    except (LandsureError, OSError) as error:
        parser.exit(2, f"{parser.prog}: {error}\n")
    print("{:,} training, {:,} validation and {:,} test faces\n".format(*map(len, faces)))
    print(*tables(results, name), sep="\n")
    print(f"The figures, models and trials are in {folder}")


if __name__ == "__main__":
    main()
