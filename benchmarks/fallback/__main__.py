"""Run the paper's gender experiment, print its table and draw its Figure 10.

python -m benchmarks.fallback
"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from benchmarks.fallback import measure, summary
from benchmarks.scans import FOLDER
from landsure.figures import save_figure


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["accuracy", "times"], help="times needs accuracy first")
    parser.add_argument(
        "--sample", type=int, default=24, help="passed photos to time the sweeps on"
    )
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where results are kept")
    parser.add_argument("--figure", type=Path, help="default: fallback.png in the folder")
    args = parser.parse_args()
    cv2.setNumThreads(1)
    args.folder.mkdir(parents=True, exist_ok=True)
    if args.only != "times":
        np.savez(args.folder / "accuracy.npz", **measure.accuracy(args.folder))
    with np.load(args.folder / "accuracy.npz") as file:
        results = dict(file)
    summary.print_accuracy(results)
    if args.only != "accuracy":
        seconds = measure.times(args.folder, results, args.sample)
        np.savez(args.folder / "times.npz", **seconds)
        summary.print_times(seconds)
        save_figure(summary.figure(results, seconds), args.figure or args.folder / "fallback.png")


if __name__ == "__main__":
    main()
