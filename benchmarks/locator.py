"""The built-in locator against dlib's predictor on `wild`, and the check of its own mistakes.

python -m benchmarks.locator
"""

import numpy as np

from benchmarks import wild
from benchmarks.data import DATA
from landsure import Checker
from landsure.detectors import Locator
from landsure.geometry import DEFAULT_TOLERANCE, STRICT_TOLERANCE, face_error
from landsure.metrics import bootstrap_interval, tc95


def describe_check(risk, failed):
    low, high = bootstrap_interval(lambda rows: tc95(risk[rows], failed[rows]), len(risk))
    return f"{failed.sum()} failures, TC95 {tc95(risk, failed):.2f} ({low:.2f} to {high:.2f})"


def main():
    for name, source in (("dlib", "dlib's"), ("dlib_foreign_box", "YuNet's")):
        theirs = wild.detections(name)
        with np.load(DATA / "wild" / "detections" / f"{name}.npz") as file:
            ours = np.array(list(map(Locator(), theirs.images, file["box"])))
        errors, peer = face_error(wild.five_points(ours), theirs.truth), theirs.error
        in_lfw = np.char.startswith(theirs.names, "lfw/")
        print(f"From {source} boxes")
        for part, rows in (("all", in_lfw | ~in_lfw), ("LFW", in_lfw), ("300-W sets", ~in_lfw)):
            mean, peer_mean = errors[rows].mean(), peer[rows].mean()
            print(
                f"  {part}, {rows.sum()} faces: mean error {mean:.4f}, dlib {peer_mean:.4f}, "
                f"ratio {mean / peer_mean:.2f}"
            )
        risk = Checker.default().check_batch(theirs.images, ours).estimated_error
        for tolerance in (STRICT_TOLERANCE, DEFAULT_TOLERANCE):
            print(f"  tolerance {tolerance}: {describe_check(risk, errors > tolerance)}")


if __name__ == "__main__":
    main()
