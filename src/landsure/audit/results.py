"""What an audit found, and its two tables: results.csv and fixed.csv."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from landsure.audit.labels import Labels
from landsure.audit.scoring import NOTES, STORED_FRAME, SWAPPED, Scores
from landsure.datasets import Face, write_csv
from landsure.datasets.face import layout_of_named
from landsure.datasets.table import path_cell, text_cell, write_table
from landsure.layouts import KEY_POINTS

COLUMNS = (
    *("image", "ok", "confidence", "failure_probability", "estimated_error"),
    *(f"{name}_confidence" for name in KEY_POINTS),
    *("reason", "note", "source", "line", "index"),
)
_BLOCK = 4096


@dataclass(frozen=True)
class Summary:
    """The counts of an audit's faces, and its files."""

    faces: int
    flagged: int
    """Not ok, which includes those that were not scored."""
    unscored: int
    swapped: int
    """Flagged, but fit with left and right swapped."""
    stored_frame: int
    """Flagged, but fit the image without its EXIF rotation."""
    fixed: int | None
    """Changed in `fixed_labels`; None if no fix was asked for."""
    resumed: int
    """Scored by an earlier run."""
    tolerance: float
    threshold: float
    results: Path
    report: Path
    fixed_labels: Path | None


def worst_first(scores: Scores) -> NDArray[np.intp]:
    """The faces' indices by falling error, and in the data set's order where errors are equal."""
    return np.argsort(-scores.table["estimated_error"], kind="stable")


def has_fix(scores: Scores) -> NDArray[np.bool_]:
    """For each face, whether better labels were found."""
    return np.asarray(np.isfinite(scores.table["fixed"][:, 0, 0]))


def write_results(path: Path, labels: Labels, scores: Scores) -> None:
    """One row a face, worst first."""
    order = worst_first(scores)
    numbers = ",".join(["%.4f", "%.6g", "%.5f"] + ["%.4f"] * len(KEY_POINTS))
    with write_table(path, COLUMNS) as write_row:
        for start in range(0, len(order), _BLOCK):
            rows = order[start : start + _BLOCK]
            table = scores.table[rows]
            values = np.column_stack(
                [*(table[name] for name in COLUMNS[2:5]), table["key_point_confidence"]]
            )
            lists = rows.tolist(), table["ok"].tolist(), table["note"].tolist(), values.tolist()
            for row, ok, note, cells in zip(*lists, strict=True):
                write_row(
                    [
                        path_cell(labels.name(labels.images[row])),
                        "true" if ok else "false",
                        *(numbers % tuple(cells)).replace("nan", "").split(","),
                        text_cell(reason_of(labels, scores, row)),
                        NOTES[note],
                        path_cell(labels.name(labels.sources[row])),
                        labels.lines[row],
                        row,
                    ]
                )


def reason_of(labels: Labels, scores: Scores, row: int) -> str:
    """Why a face was not scored, with paths as the results show them; "" if it was."""
    return scores.reasons.get(row, "").replace(labels.folder, "")


def write_fixed(path: Path, labels: Labels, scores: Scores) -> None:
    """Every face's key points in the data set's order, with a column that says what changed."""
    given = np.flatnonzero(~np.isnan(labels.key_points).all(axis=(0, 2))).tolist()
    layout, _ = layout_of_named(given)
    kept = slice(None) if layout == "key7" else given
    blank = {key: "" for keys in dict(labels.attributes) for key in keys}
    fixed, table = has_fix(scores), scores.table
    changes = {0: "refined", SWAPPED: "swapped", STORED_FRAME: "rotated"}

    def faces() -> Iterator[Face]:
        for row, (keys, values) in enumerate(labels.attributes):
            if fixed[row]:
                points = table["fixed"][row].astype(np.float64).round(2)
                change = changes[int(table["note"][row])]
            else:
                points = labels.key_points[row]
                change = "kept" if table["ok"][row] else "unfixed"
            attributes = {**blank, **dict(zip(keys, values, strict=True)), "fix": change}
            yield Face(Path(labels.images[row]), points[kept], layout, attributes)

    write_csv(path, faces())
