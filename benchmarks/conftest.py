"""The `race` fixture, which times landsure beside its peers, and the table of their ratios."""

import statistics
import time
from collections.abc import Callable, Iterator, Mapping

import pytest
from threadpoolctl import threadpool_limits

import landsure

Call = Callable[[], object]

ROUNDS = 9
SECONDS_A_ROUND = 0.02
_rows: list[tuple[str, ...]] = []


def _seconds(call: Call, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        call()
    return (time.perf_counter() - start) / repeats


def _repeats(call: Call) -> int:
    first = _seconds(call, 1)
    return 1 if first > 0.2 else max(1, int(SECONDS_A_ROUND / _seconds(call, 1)))


def _format(seconds: float) -> str:
    return f"{seconds * 1e6:,.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:,.2f} ms"


@pytest.fixture
def race(benchmark) -> Iterator[Callable[..., None]]:
    """`race(work, ours, {peer: (call, target)}, per=1, threads=1)` adds a row for each peer.

    The contestants take turns, so that a noisy moment slows them all, and a ratio is the median
    over rounds. Times are divided by `per`. OpenCV and BLAS get `threads` threads. A target may be
    None.
    """
    import cv2

    def run(
        work: str,
        ours: Call,
        peers: Mapping[str, tuple[Call, float | None]],
        per: int = 1,
        threads: int = 1,
    ) -> None:
        cv2.setNumThreads(threads)
        with threadpool_limits(threads):
            calls = [ours, *(call for call, _ in peers.values())]
            repeats = [_repeats(call) for call in calls]
            rounds: list[list[float]] = []
            deadline = time.perf_counter() + 3
            while len(rounds) < 3 or (len(rounds) < ROUNDS and time.perf_counter() < deadline):
                rounds.append(list(map(_seconds, calls, repeats)))
            benchmark.pedantic(ours, rounds=3, iterations=repeats[0])
        times = [_format(statistics.median(column) / per) for column in zip(*rounds, strict=True)]
        for i, (peer, (_, target)) in enumerate(peers.items(), start=1):
            ratio = statistics.median(row[i] / row[0] for row in rounds)
            goal = "" if target is None else f"{target:g}x{'' if ratio >= target else ', missed'}"
            benchmark.extra_info[peer] = ratio
            _rows.append((work, times[0], peer, times[i], f"{ratio:.2f}x", goal))

    before = cv2.getNumThreads()
    yield run
    cv2.setNumThreads(before)


def pytest_terminal_summary(terminalreporter) -> None:
    if _rows:
        terminalreporter.section(f"landsure ({landsure.isa()}) against its peers")
        header = ("Work", "landsure", "Peer", "Peer's time", "Ratio", "Target")
        for row in (header, ("---",) * len(header), *_rows):
            terminalreporter.write_line(f"| {' | '.join(row)} |")
