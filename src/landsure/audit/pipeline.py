"""An audit from start to end."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

import numpy as np

from landsure.audit.chunks import Task, plan
from landsure.audit.gallery import Gallery
from landsure.audit.journal import Journal, open_journal
from landsure.audit.labels import Labels, read_labels
from landsure.audit.report import write_report
from landsure.audit.results import Summary, has_fix, write_fixed, write_results
from landsure.audit.scoring import STORED_FRAME, SWAPPED, Scores, Settings
from landsure.audit.workers import Workers, on_dask, on_threads
from landsure.checker import Checker
from landsure.datasets.locate import AUDIT_FIXED, AUDIT_JOURNAL
from landsure.errors import InputError
from landsure.files import PathLike
from landsure.geometry import DEFAULT_TOLERANCE
from landsure.images import whole_number
from landsure.layouts import Layout
from landsure.progress import track

DEFAULT_SHOWN = 200
MAX_SHOWN = 5000

_RESULTS, _REPORT = "results.csv", "report.html"
_OUTPUTS = (_RESULTS, _REPORT, AUDIT_FIXED)


def run(
    dataset: PathLike,
    out: PathLike,
    *,
    layout: str | Layout | None = None,
    images: PathLike | None = None,
    checker: Checker | None = None,
    tolerance: float = DEFAULT_TOLERANCE,
    threshold: float | None = None,
    fix: bool = False,
    shown: int = DEFAULT_SHOWN,
    threads: int = 2,
    scheduler: str | None = None,
    restart: bool = False,
    progress: bool = False,
) -> Summary:
    """Score every face of a data set, and write results.csv and report.html into `out`.

    Running it again resumes: faces whose images, labels and settings are unchanged keep their
    scores. Inputs are never changed.

    Args:
        dataset, layout, images: As for `landsure.datasets.load`.
        out: A folder, which is made if need be.
        checker: The model; by default the bundled one.
        tolerance, threshold: As for `Checker.check`.
        fix: Also write fixed.csv, with better key points for flagged faces where there are any.
        shown: How many of the worst faces the report shows.
        threads: How many threads decode and score.
        scheduler: The address of a Dask scheduler, whose workers then do that.
        restart: Replace whatever audit `out` holds, instead of resuming or refusing.
        progress: Show a bar on stderr.

    Raises:
        InputError: The labels cannot be read, or `out` holds results that are edited or not this
            audit's.
    """
    checker = checker or Checker.default()
    checker.check_batch([], [], tolerance=tolerance, threshold=threshold)  # refuses a bad rule
    threshold = checker.threshold(tolerance) if threshold is None else threshold
    settings = Settings(checker, float(tolerance), float(threshold), fix)
    threads = whole_number(threads, "threads", 1, 1024)
    gallery = Gallery(whole_number(shown, "shown", 0, MAX_SHOWN))
    dataset, out = Path(dataset).absolute(), Path(out)

    labels = read_labels(dataset, layout, images, fix, progress)
    _check_folder(out, dataset, labels, restart)
    tasks, reasons = plan(labels, settings)
    scores = Scores(Scores.unscored(len(labels)).table, reasons)
    out.mkdir(parents=True, exist_ok=True)
    with open_journal(out / AUDIT_JOURNAL, dataset, restart) as journal:
        for path in (out / name for name in _OUTPUTS if fix or name != AUDIT_FIXED):
            if not restart and path.exists() and not journal.wrote(path):
                raise InputError(
                    f"{path} has been changed since the last audit: "
                    "rename it to keep it, or replace it with --restart"
                )
        _remove_partial_files(out)
        waiting = [task for task in tasks if not _resume(task, journal, scores)]
        remaining = sum(len(task.rows) for task in waiting)
        if waiting:
            with (
                on_dask(settings, scheduler, waiting[0].chunk.images[0][0])
                if scheduler
                else on_threads(settings, threads)
            ) as workers:
                faces = _score(waiting, workers, journal, gallery, scores)
                for _ in track(faces, "Scoring faces", progress, remaining):
                    pass
        journal.keep_only({task.key for task in tasks})

        notes = scores.table["note"]
        summary = Summary(
            faces=len(labels),
            flagged=int(np.count_nonzero(~scores.table["ok"])),
            unscored=len(scores.reasons),
            swapped=int(np.count_nonzero(notes == SWAPPED)),
            stored_frame=int(np.count_nonzero(notes == STORED_FRAME)),
            fixed=int(np.count_nonzero(has_fix(scores))) if fix else None,
            resumed=sum(len(task.rows) for task in tasks) - remaining,
            tolerance=settings.tolerance,
            threshold=settings.threshold,
            results=out / _RESULTS,
            report=out / _REPORT,
            fixed_labels=out / AUDIT_FIXED if fix else None,
        )
        with journal.writing(summary.results):
            write_results(summary.results, labels, scores)
        with journal.writing(summary.report):
            write_report(dataset, summary, labels, scores, gallery.pictures(labels, scores))
        if summary.fixed_labels:
            with journal.writing(summary.fixed_labels):
                write_fixed(summary.fixed_labels, labels, scores)
    return summary


def _check_folder(out: Path, dataset: Path, labels: Labels, restart: bool) -> None:
    """Refuse a folder where the audit would replace an input, or a file that no audit wrote."""
    if not out.exists():
        return
    if not out.is_dir():
        raise InputError(f"{out} is a file: name a folder for the results")
    if out.samefile(dataset):
        raise InputError(f"{out} is the data set: give the results a folder of their own")
    existing = [out / name for name in _OUTPUTS if (out / name).exists()]
    lists = {str(dataset)} | {
        source for source, line in zip(labels.sources, labels.lines, strict=True) if line
    }
    for path in existing:
        if any(map(path.samefile, lists)):
            raise InputError(f"{path} is an input: choose another folder for the results")
    if existing and not restart and not (out / AUDIT_JOURNAL).exists():
        raise InputError(
            f"{existing[0]} is not from an audit that can be resumed: "
            "choose another folder, or replace it with --restart"
        )


def _remove_partial_files(out: Path) -> None:
    """Remove what `atomic_write` had begun when an earlier run was killed."""
    for name in _OUTPUTS:
        for path in out.glob(f".{name}.*.partial"):
            path.unlink()


def _resume(task: Task, journal: Journal, scores: Scores) -> bool:
    found = journal.get(task.key)
    if found:
        _merge(task, found, scores)
    return bool(found)


def _merge(task: Task, part: Scores, scores: Scores) -> None:
    scores.table[task.rows] = part.table
    scores.reasons.update((int(task.rows[row]), why) for row, why in part.reasons.items())


def _score(
    tasks: list[Task], workers: Workers, journal: Journal, gallery: Gallery, scores: Scores
) -> Iterator[None]:
    """Keep the workers busy and record what they return. Yields once for each scored face."""
    waiting = iter(tasks)
    running: dict[Future[Scores], Task] = {}
    while True:
        for task in itertools.islice(waiting, workers.capacity - len(running)):
            running[workers.submit(task.chunk, gallery.wanted)] = task
        if not running:
            return
        for future in wait(running, return_when=FIRST_COMPLETED).done:
            task, part = running.pop(future), future.result()
            _merge(task, part, scores)
            for row, picture in part.pictures.items():
                gallery.offer(int(task.rows[row]), part.table["estimated_error"][row], picture)
            if part.lasting:
                journal.put(task.key, part)
            yield from itertools.repeat(None, len(task.rows))
