"""How many spoiled labels an audit ranks in the worst tenth: python -m benchmarks.audit_quality

Each trial spoils 5% of the faces of the data folder's `wild`, a quarter in each of four ways, and
audits the whole. It counts the spoiled faces whose true error exceeds the default tolerance.
"""

import argparse
import csv
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from benchmarks.data import DATA
from landsure import audit, datasets
from landsure.datasets.face import swap_sides
from landsure.geometry import DEFAULT_TOLERANCE, face_error, face_size

KINDS = ("shift", "one wrong point", "swapped sides", "wrong image")
TARGET = 0.95


def step(length: float, rng: np.random.Generator) -> np.ndarray:
    angle = rng.uniform(0, 2 * np.pi)
    return length * np.array([np.cos(angle), np.sin(angle)])


def spoil(kind: str, truth: np.ndarray, index: int, rng: np.random.Generator) -> np.ndarray:
    """Wrong key points for face `index` of (n, 7, 2) `truth`."""
    points, size = truth[index].copy(), face_size(truth[index])
    if kind == "shift":
        return points + step(rng.uniform(0.05, 0.3) * size, rng)
    if kind == "one wrong point":
        points[rng.choice(np.flatnonzero(np.isfinite(points[:, 0])))] += step(
            rng.uniform(0.2, 1.0) * size, rng
        )
        return points
    if kind == "swapped sides":
        return swap_sides(points)
    # Another face's labels, from the same data set, as when two files are mixed up.
    alike = np.flatnonzero((np.isnan(truth) == np.isnan(points)).all(axis=(1, 2)))
    return truth[rng.choice(alike[alike != index])]


def read_rows(path: Path) -> list[dict[str, str]]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()

    faces = datasets.load(DATA / "wild")
    truth = np.array([face.key_points for face in faces])
    failures, found, fixes = Counter(), Counter(), Counter()
    shares, clean_changed, left_by_fixes = [], [], []
    for seed in range(args.trials):
        rng = np.random.default_rng(seed)
        chosen = rng.choice(len(faces), round(0.05 * len(faces)), replace=False)
        kinds = {int(index): KINDS[n % len(KINDS)] for n, index in enumerate(chosen)}
        given = truth.copy()
        for index, kind in kinds.items():
            given[index] = spoil(kind, truth, index, rng)
        with tempfile.TemporaryDirectory() as name:
            table = Path(name) / "labels.csv"
            pairs = zip(faces, given, strict=True)
            datasets.write_csv(table, (datasets.Face(f.image_path, p, "key7") for f, p in pairs))
            summary = audit.run(table, Path(name) / "out", fix=True, threads=args.threads)
            ranked = [int(row["index"]) for row in read_rows(summary.results)]
            fixed = np.array([face.key_points for face in datasets.load(summary.fixed_labels)])
        worst = set(ranked[: len(faces) // 10])
        failed = np.flatnonzero(face_error(given, truth) > DEFAULT_TOLERANCE).tolist()
        left = face_error(fixed, truth)
        failures.update(kinds[index] for index in failed)
        found.update(kinds[index] for index in failed if index in worst)
        fixes.update(kinds[index] for index in failed if left[index] <= DEFAULT_TOLERANCE)
        shares.append(len(worst.intersection(failed)) / len(failed))
        left_by_fixes.extend(left[face_error(fixed, given) > 1e-4])
        clean_changed.append(np.mean(np.delete(left, chosen) > 1e-4))

    print("| Fault | Over the tolerance | In the worst 10% | Within it after `--fix` |")
    print("|---|---|---|---|")
    for kind in (*KINDS, "all"):
        total, hits, mended = (
            c.get(kind, 0) if kind in KINDS else c.total() for c in (failures, found, fixes)
        )
        print(f"| {kind} | {total} | {hits / total:.1%} | {mended / total:.1%} |")
    print(f"\n{len(faces)} faces; target {TARGET:.0%}; the worst trial had {min(shares):.1%}")
    print(f"--fix changed {np.mean(clean_changed):.2%} of the unspoiled faces")
    wrong = np.count_nonzero(np.array(left_by_fixes) > DEFAULT_TOLERANCE)
    print(f"{wrong} of its {len(left_by_fixes)} changes were still over the tolerance")


if __name__ == "__main__":
    main()
