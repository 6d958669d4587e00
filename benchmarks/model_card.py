"""Every figure of docs/model-card.md: `python -m benchmarks.model_card [MODEL] [--plot FILE]`.

These are tests: choose nothing by them.
"""

import argparse

import numpy as np
from scipy.stats import binomtest

from benchmarks import stress, wild
from benchmarks.data import DATA
from benchmarks.scoreboard import print_scoreboard
from landsure import KEY_POINTS, Checker, datasets
from landsure.figures import new_figure, save_figure
from landsure.geometry import (
    DEFAULT_TOLERANCE,
    STRICT_TOLERANCE,
    face_error,
    face_size,
    point_errors,
)
from landsure.images import read_image
from landsure.metrics import auc, bootstrap_interval, tc95
from landsure.training.network.mistakes import make_mistakes

TOLERANCES = {"strict": STRICT_TOLERANCE, "default": DEFAULT_TOLERANCE}


def table(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def share(flags: np.ndarray) -> str:
    """A percentage with Wilson's 95% interval."""
    if not len(flags):
        return "none"
    low, high = binomtest(int(flags.sum()), len(flags)).proportion_ci(method="wilson")
    return f"{flags.mean():.1%} ({100 * low:.1f} to {100 * high:.1f})"


def tc95_with_interval(risk: np.ndarray, failed: np.ndarray, faces: np.ndarray) -> str:
    low, high = bootstrap_interval(lambda rows: tc95(risk[rows], failed[rows]), faces, 200)
    return f"{tc95(risk, failed):.2f} ({low:.2f} to {high:.2f})"


def pooled() -> wild.Detections:
    """All five detectors' results, with every key point that each gives."""
    parts = [wild.detections(name, all_points=True) for name in wild.DETECTORS]
    return wild.Detections(
        [name for part in parts for name in part.names],
        [image for part in parts for image in part.images],
        np.concatenate([part.points for part in parts]),
        np.concatenate([part.truth for part in parts]),
    )


def verdicts_and_refinement(checker: Checker) -> None:
    table("Detector", "Correct kept", "Failures flagged", "Mean error", "Refined")
    results = {name: wild.detections(name, all_points=True) for name in wild.DETECTORS}
    for name, found in {**results, "all": pooled()}.items():
        report = checker.check_batch(found.images, found.points)
        failed = found.error > DEFAULT_TOLERANCE
        unchanged = np.isnan(report.refined) | np.isnan(found.points)
        refined = face_error(np.where(unchanged, found.points, report.refined), found.truth)
        errors = (f"{error.mean():.4f}" for error in (found.error, refined))
        row(name, share(report.ok[~failed]), share(~report.ok[failed]), *errors)


def pose_and_size(checker: Checker) -> None:
    found = pooled()
    report, sizes = checker.check_batch(found.images, found.points), face_size(found.truth)
    eyes = found.truth[:, 1] - found.truth[:, 0]
    nose = found.truth[:, 2] - found.truth[:, :2].mean(axis=1)
    turn = np.abs((nose * eyes).sum(axis=1)) / np.linalg.norm(eyes, axis=1) / sizes
    table("Faces", "Results", "Strict TC95", "Correct kept", "Failures flagged")
    for name, rows in {
        "frontal": turn < 0.06,
        "turned": (turn >= 0.06) & (turn < 0.15),
        "strongly turned": turn >= 0.15,
        "under 100 px": sizes < 100,
        "100 to 120 px": (sizes >= 100) & (sizes < 120),
        "120 px or more": sizes >= 120,
    }.items():
        error, ok, faces = found.error[rows], report.ok[rows], np.array(found.names)[rows]
        strict = tc95_with_interval(report.estimated_error[rows], error > STRICT_TOLERANCE, faces)
        failed = error > DEFAULT_TOLERANCE
        row(name, f"{rows.sum():,}", strict, share(ok[~failed]), share(~ok[failed]))


def calibration(checker: Checker, plot: str | None) -> None:
    found, curves = pooled(), {}
    table(
        "Tolerance",
        "Failure rate",
        "Calibration error",
        "Brier score",
        "Of the base rate's",
        "Correct kept",
        "Failures flagged",
    )
    for name, tolerance in TOLERANCES.items():
        report = checker.check_batch(found.images, found.points, tolerance=tolerance)
        p, failed = report.failure_probability, found.error > tolerance
        bins = np.minimum((p * 10).astype(int), 9)
        counts, said, seen = (np.bincount(bins, weights, 10) for weights in (None, p, failed))
        brier, rate = np.mean((p - failed) ** 2), failed.mean()
        calibration_error = np.abs(said - seen).sum() / len(p)
        ratio = brier / (rate * (1 - rate))
        figures = f"{rate:.1%}", f"{calibration_error:.3f}", f"{brier:.4f}", f"{ratio:.2f}"
        row(name, *figures, share(report.ok[~failed]), share(~report.ok[failed]))
        counts, said, seen = (values[counts > 0] for values in (counts, said, seen))
        curves[name] = said / counts, seen / counts, counts
    if plot:
        figure = new_figure(4.5, 4.5)
        axes = figure.subplots()
        axes.plot([0, 1], [0, 1], ":", color="grey")
        for (name, (said, seen, counts)), style in zip(curves.items(), ("o-", "s--"), strict=True):
            spread = 1.96 * np.sqrt(seen * (1 - seen) / counts)
            axes.errorbar(said, seen, spread, fmt=style, capsize=2, label=f"{name} tolerance")
        axes.set(xlabel="failure_probability", ylabel="share that failed", ylim=(0, 1.02))
        axes.legend()
        save_figure(figure, plot)


def robustness(checker: Checker) -> None:
    rng = np.random.default_rng(0)
    table("Not a face", "Trials", "Flagged, seven points", "Five points", "Eyes alone")
    for name, (images, points) in stress.non_faces(rng).items():
        eyes = points.copy()
        eyes[:, 2:] = np.nan
        forms = (points, wild.five_points(points), eyes)
        row(name, f"{len(images):,}", *(share(~checker.check_batch(images, p).ok) for p in forms))

    faces = list(wild.faces().values())
    swapped = np.array([checker.check(image, points[[1, 0]]).ok for image, points in faces])
    row("swapped eyes", f"{len(faces):,}", "", "", share(~swapped))

    faces = [faces[i] for i in rng.permutation(len(faces))[:600]]
    plain = np.array([checker.check(*face).ok for face in faces])
    table("True points", "Flagged", "Same verdict as unchanged")
    row("unchanged", share(~plain), "")
    for name, change in stress.CHANGES.items():
        count = 150 if name == "1,600 px" else len(faces)
        ok = np.array([checker.check(*change(*face, rng)).ok for face in faces[:count]])
        row(name, share(~ok), share(ok == plain[:count]))


def single_points(checker: Checker) -> None:
    rng = np.random.default_rng(0)
    faces = [face for face in wild.faces().values() if np.isfinite(face[1]).all()]
    images, truth = [image for image, _ in faces], np.array([points for _, points in faces])
    clear = checker.check_batch(images, truth).key_point_confidence
    table(
        "Point",
        "TC95",
        "Lowest when wrong",
        "Confidence, visible",
        "Hidden",
        "Lower when hidden",
        "AUC, hidden",
    )
    for k, name in enumerate(KEY_POINTS):
        copies = np.tile(truth, (5, 1, 1))
        moves = rng.normal(0, 0.1, len(copies)) * np.exp(2j * np.pi * rng.random(len(copies)))
        moved = copies.copy()
        moved[:, k] += np.column_stack([moves.real, moves.imag]) * face_size(copies)[:, None]
        errors = checker.check_batch(images * 5, moved).key_point_error
        errors = np.nan_to_num(errors, nan=np.inf)  # a refused face
        failed = point_errors(moved, copies)[:, k] > DEFAULT_TOLERANCE
        covered = [stress.cover(image, points, k, rng) for image, points in faces]
        hidden = checker.check_batch(covered, truth).key_point_confidence[:, k]
        both = np.nan_to_num(np.r_[clear[:, k], hidden])
        row(
            name,
            tc95_with_interval(errors[:, k], failed, np.tile(np.arange(len(faces)), 5)),
            f"{np.mean(errors[failed].argmax(axis=1) == k):.1%}",
            f"{np.nanmean(clear[:, k]):.2f}",
            f"{np.nanmean(hidden):.2f}",
            f"{np.mean(hidden < clear[:, k]):.1%}",
            f"{auc(-both, np.arange(len(both)) >= len(faces)):.2f}",
        )


def groups(checker: Checker) -> None:
    faces = datasets.load(DATA / "fairface" / "val.csv")
    images, truth = (
        [read_image(f.image_path) for f in faces],
        np.array([f.key_points for f in faces]),
    )
    # One correct result for each face: its first generated mistake that is within tolerance.
    rng, points, wrong = np.random.default_rng(0), truth.copy(), np.ones(len(faces), bool)
    while wrong.any():
        points[wrong] = make_mistakes(truth, rng)[wrong]
        wrong = face_error(points, truth) > DEFAULT_TOLERANCE
    flagged = [~checker.check_batch(images, given).ok for given in (truth, points)]
    table("Group", "Faces", "Labels flagged", "Results within tolerance flagged")
    row("all", f"{len(faces):,}", *map(share, flagged))
    for attribute in ("gender", "race"):
        labels = np.array([face.attributes[attribute] for face in faces])
        for label in np.unique(labels):
            rows = labels == label
            row(label, f"{rows.sum():,}", *(share(flags[rows]) for flags in flagged))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    parser.add_argument("--plot", help="write the reliability diagram here")
    args = parser.parse_args()
    checker = Checker.load(args.model) if args.model else Checker.default()
    print_scoreboard(checker)
    verdicts_and_refinement(checker)
    pose_and_size(checker)
    calibration(checker, args.plot)
    robustness(checker)
    single_points(checker)
    groups(checker)


if __name__ == "__main__":
    main()
