"""TC95 on five real detectors' output: `python -m benchmarks.scoreboard [MODEL]`.

Points are reduced to five, unless the model needs more, and each detector's threshold is set on
its own results. This is a test: choose nothing by it.
"""

import sys

import numpy as np

from benchmarks.wild import DETECTORS, detections
from landsure import Checker
from landsure.geometry import DEFAULT_TOLERANCE, STRICT_TOLERANCE
from landsure.metrics import bootstrap_interval, tc95


def _figures(checker: Checker, tolerance: float, in_mean: tuple[str, ...]) -> dict[str, tuple]:
    all_points = bool({"mouth_center", "chin"} & set(checker.model.needs))
    results = [detections(name, all_points) for name in DETECTORS]
    reports = [checker.check_batch(r.images, r.points, tolerance=tolerance) for r in results]
    risk = np.concatenate([report.estimated_error for report in reports])
    failed = np.concatenate([r.error > tolerance for r in results])
    source = np.repeat(np.arange(len(results)), [len(r.names) for r in results])
    _, face = np.unique(np.concatenate([r.names for r in results]), return_inverse=True)

    def of(names):
        def statistic(rows):
            parts = (rows[source[rows] == DETECTORS.index(name)] for name in names)
            return np.mean([tc95(risk[part], failed[part]) for part in parts])

        return statistic, int(failed[np.isin(source, list(map(DETECTORS.index, names)))].sum())

    statistics = {name: of([name]) for name in DETECTORS}
    statistics["mean"] = of(in_mean)
    statistics["pooled"] = (lambda rows: tc95(risk[rows], failed[rows])), int(failed.sum())
    return {
        name: (statistic(np.arange(len(risk))), *bootstrap_interval(statistic, face, 300), failures)
        for name, (statistic, failures) in statistics.items()
    }


def scoreboard(checker: Checker) -> dict[str, dict[str, tuple]]:
    """For "strict" and "default": each detector's, the mean and the pooled TC95.

    Each is (TC95, low, high, failures), with a 95% interval over faces. The default tolerance's
    mean leaves out MediaPipe, which fails once.
    """
    return {
        "strict": _figures(checker, STRICT_TOLERANCE, DETECTORS),
        "default": _figures(checker, DEFAULT_TOLERANCE, DETECTORS[:-1]),
    }


def print_scoreboard(checker: Checker) -> None:
    board = scoreboard(checker)
    print("| Detector | Strict failures | TC95, strict | Default failures | TC95, default |")
    print("|---|---|---|---|---|")
    for name in board["strict"]:
        cells = (
            "{3:,} | {0:.3f} ({1:.2f} to {2:.2f})".format(*row[name]) for row in board.values()
        )
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    print_scoreboard(Checker.load(sys.argv[1]) if sys.argv[1:] else Checker.default())
