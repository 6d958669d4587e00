"""report.html: one page with its style, script and pictures inside it."""

from __future__ import annotations

import base64
import hashlib
import html
import io
import json
import math
from importlib import resources
from pathlib import Path
from string import Template

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from landsure.audit.labels import Labels
from landsure.audit.pictures import SIDE, Picture
from landsure.audit.results import Summary, reason_of
from landsure.audit.scoring import NOTES, Scores
from landsure.datasets.face import Points
from landsure.drawing import PALETTE, PALETTE_CONFIDENCES, colour_of
from landsure.files import atomic_write
from landsure.geometry import transform_points
from landsure.layouts import KEY_POINTS

_BINS = 50
_LISTED_PROBLEMS = 100


def write_report(
    dataset: Path, summary: Summary, labels: Labels, scores: Scores, pictures: dict[int, Picture]
) -> None:
    """Write `summary.report`. `pictures` holds the faces to show, worst first."""
    table = scores.table
    script = _resource("report.js")
    confidences = {"face": table["confidence"]}
    for name, column in zip(KEY_POINTS, table["key_point_confidence"].T, strict=True):
        if not np.isnan(column).all():
            confidences[name] = column[~np.isnan(column)].astype(np.float64)
    counts = {
        name: np.bincount(_bin(values), minlength=_BINS).tolist()
        for name, values in confidences.items()
    }
    colours = [_css(colour_of((n + 0.5) / _BINS)) for n in range(_BINS)]
    stops = zip(PALETTE, PALETTE_CONFIDENCES, strict=True)
    page = Template(_resource("report.html")).substitute(
        title=html.escape(dataset.name or str(dataset)),
        style=_resource("report.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        summary=_summary(summary),
        rule=f"the chance that its mean error exceeds {summary.tolerance:g} face sizes is "
        f"{summary.threshold:.3g} or more",
        options="".join(
            f'<option value="{name}">{_words(name)}</option>' for name in counts if name != "face"
        ),
        step=1 / _BINS,
        histogram=html.escape(json.dumps({"counts": counts, "colours": colours})),
        gradient=", ".join(f"{_css(colour)} {at:.0%}" for colour, at in stops),
        cards="\n".join(_card(labels, scores, row, picture) for row, picture in pictures.items()),
        problems=_problems(labels, scores),
    )
    with atomic_write(summary.report) as file:
        file.write(page.encode(errors="backslashreplace"))


def _resource(name: str) -> str:
    return resources.files("landsure.audit").joinpath(name).read_text("utf-8")


def _words(name: str) -> str:
    return name.replace("_", " ")


def _css(colour: tuple[int, int, int]) -> str:
    return "#{:02x}{:02x}{:02x}".format(*colour)


def _bin(confidence: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.minimum((confidence * _BINS).astype(np.intp), _BINS - 1)


def _summary(summary: Summary) -> str:
    figures = {
        "faces": summary.faces,
        f"flagged ({summary.flagged / summary.faces:.1%})": summary.flagged,
        "of them not scored": summary.unscored,
        "fit with sides swapped": summary.swapped or None,
        "fit without EXIF rotation": summary.stored_frame or None,
        "fixed": summary.fixed,
    }
    return "".join(
        f"<li><b>{count:,}</b> {words}</li>"
        for words, count in figures.items()
        if count is not None
    )


def _card(labels: Labels, scores: Scores, row: int, picture: Picture) -> str:
    score = scores.table[row]
    points = dict(zip(KEY_POINTS, score["key_point_confidence"].tolist(), strict=True))
    known = {name: value for name, value in points.items() if not math.isnan(value)}
    confidences = html.escape(json.dumps({"face": float(score["confidence"]), **known}))
    name, reason = html.escape(labels.name(labels.images[row])), reason_of(labels, scores, row)
    lines = [f'<span class="name">{name}</span>']
    if labels.lines[row]:
        lines.append(f"{html.escape(labels.name(labels.sources[row]))}, line {labels.lines[row]}")
    verdict = "ok" if score["ok"] else "flagged"
    if reason:
        lines.append(f"<b>not scored</b>: {html.escape(reason)}")
    else:
        lines.append(f"<b>{verdict}</b>, confidence {score['confidence']:.2f}")
    if known:
        weakest = min(known, key=known.__getitem__)
        lines.append(f"lowest: {_words(weakest)} {known[weakest]:.2f}")
    if score["note"]:
        lines.append(f"<i>{NOTES[score['note']]}</i>")

    jpeg = io.BytesIO()
    Image.fromarray(picture.pixels).save(jpeg, "JPEG", quality=80)
    source = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
    marks = _marks(picture, labels.key_points[row], score)
    return (
        f'<figure class="{verdict}" data-confidences="{confidences}">'
        f'<div><img src="{source}" width="{SIDE}" height="{SIDE}" alt="{name}">'
        f'<svg viewBox="-0.5 -0.5 {SIDE} {SIDE}">{marks}</svg></div>'
        f"<figcaption>{'<br>'.join(lines)}</figcaption></figure>"
    )


def _marks(picture: Picture, key_points: Points, score: np.void) -> str:
    """A disc at each given point, and a line to a cross at its refined place."""
    both = np.clip([key_points, score["refined"]], -1e9, 1e9)
    given, refined = transform_points(picture.transform, both).round(1).tolist()
    marks = []
    for name, (x, y), (u, v), confidence in zip(
        KEY_POINTS, given, refined, score["key_point_confidence"].tolist(), strict=True
    ):
        if math.isnan(x + y):
            continue
        if math.isnan(confidence):
            confidence = float(score["confidence"])
        path = "" if math.isnan(u + v) else f'<path d="M{x} {y}L{u} {v}m-3 0h6m-3 -3v6"/>'
        marks.append(
            f'<g data-point="{name}"><title>{_words(name)} {confidence:.2f}</title>{path}'
            f'<circle cx="{x}" cy="{y}" r="3.2" fill="{_css(colour_of(confidence))}"/></g>'
        )
    return "".join(marks)


def _problems(labels: Labels, scores: Scores) -> str:
    """A table of the faces that have no picture, because a file could not be read."""
    rows = np.flatnonzero(~scores.table["decoded"]).tolist()
    if not rows:
        return ""
    body = "\n".join(
        f"<tr><td>{html.escape(labels.name(labels.images[row]))}</td>"
        f"<td>{html.escape(reason_of(labels, scores, row))}</td></tr>"
        for row in rows[:_LISTED_PROBLEMS]
    )
    more = f" (the first {_LISTED_PROBLEMS} are listed)" if len(rows) > _LISTED_PROBLEMS else ""
    return (
        f"<details><summary>Faces without a readable image or labels: {len(rows):,}{more}</summary>"
        f"<table><tr><th>Image</th><th>Reason</th></tr>\n{body}</table></details>"
    )
