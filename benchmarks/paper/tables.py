"""The results as Markdown tables, ours beside the paper's."""

from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean

from benchmarks.paper import published
from landsure import KEY_POINTS
from landsure.training import Trial, best_of_each_kind


def _table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, float):
            return "undefined" if value != value else f"{value:.2f}"
        return str(value)

    lines = [header, ["---"] * len(header), *rows]
    return f"### {title}\n\n" + "".join(f"| {' | '.join(map(cell, row))} |\n" for row in lines)


def _with_interval(scores: dict, name: str) -> str:
    return "{:.2f} ({:.2f} to {:.2f})".format(scores[name], *scores["intervals"][name])


def _svr(parameters: dict) -> str:
    return "{kernel}, {C:g}, {epsilon:g}".format(**parameters)


def _trials(results: dict, search: str) -> list[Trial]:
    return [Trial.from_dict(t) for t in results["models"]["individual"]["trials"][search]]


def _descriptors(results: dict, name: str) -> str:
    rows = []
    for k, point in enumerate(KEY_POINTS):
        best, row = best_of_each_kind(_trials(results, f"{point} descriptors")), [point]
        for kind, theirs in published.DESCRIPTORS[name].items():
            row += [f"`{best[kind].descriptors}`", f"{best[kind].tc95:.2f} / {theirs[k]:.2f}"]
        rows.append(row)
    header = ["Key point", "SIFT", "TC95", "HOG", "TC95", "LBP", "TC95"]
    return _table(
        "Each descriptor's best parameters (validation, ours / the paper's)", header, rows
    )


def _combinations(results: dict, name: str) -> str:
    rows = []
    for point, theirs in zip(KEY_POINTS, published.COMBINATIONS[name], strict=True):
        best = _trials(results, f"{point} combinations")[0]
        svr = _svr(results["models"]["individual"]["about"]["svr"][point])
        rows.append([point, f"`{best.descriptors}`", svr, best.r2, best.tc95, *theirs])
    header = ["Key point", "Ours", "Kernel, C, epsilon", "R²", "TC95", "Paper's", "R²", "TC95"]
    return _table("The best combinations (validation)", header, rows)


def _points(results: dict, name: str) -> str:
    rows = []
    for point, theirs in zip(KEY_POINTS, published.COMBINATIONS[name], strict=True):
        searched, default = (model[point] for model in results["points"].values())
        figures = (
            _with_interval(searched, "tc95"),
            searched["kept"],
            searched["r2"],
            searched["auc"],
        )
        rows.append([point, theirs[2], *figures, _with_interval(default, "tc95")])
    header = ["Key point", "Paper's TC95", "TC95", "Correct kept", "R²", "AUC", "TC95, defaults"]
    return _table("Individual SVRs (test)", header, rows)


def _faces(results: dict) -> str:
    rows = []
    for name, evaluation in results["faces"].items():
        scores, about = evaluation["face"], results["models"][name]["about"]
        points = "all seven" if len(about["descriptors"]) == 7 else ", ".join(about["descriptors"])
        figures = _with_interval(scores, "tc95"), scores["kept"], scores["r2"], scores["auc"]
        rows.append([name, points, f"{about['training_samples']:,}", *figures])
    header = ["Model", "Key points", "Samples", "TC95", "Correct kept", "R²", "AUC"]
    return _table("Errors of the whole face (test)", header, rows)


def _subsets(results: dict) -> str:
    sizes, rows = range(1, len(KEY_POINTS) + 1), []
    for title, fields in results["subsets"].items():
        trials = [Trial.from_dict(trial) for trial in fields]
        by_size = ([t.tc95 for t in trials if len(t.points) == size] for size in sizes)
        single = next(trial.points[0] for trial in trials if len(trial.points) == 1)
        rows.append([title, *(fmean(s) if s else "" for s in by_size), trials[0].tc95, single])
    header = ["Model, errors", *map(str, sizes), "Best subset", "Best single point"]
    return _table("Mean TC95 by the number of key points", header, rows)


def _scoreboard(results: dict) -> str:
    boards = results["scoreboard"]
    columns = list(next(iter(boards.values()))["strict"])
    rows = [
        [name, tolerance, *(board[tolerance][column][0] for column in columns)]
        for tolerance in ("strict", "default")
        for name, board in boards.items()
    ]
    return _table("The scoreboard (TC95)", ["Model", "Tolerance", *columns], rows)


def tables(results: dict, name: str) -> Iterator[str]:
    """`name` is "helen" or "aflw"."""
    yield from (table(results, name) for table in (_descriptors, _combinations, _points))
    yield from (_faces(results), _subsets(results))
    if "scoreboard" in results:
        yield _scoreboard(results)
