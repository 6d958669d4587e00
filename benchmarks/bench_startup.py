"""How long a fresh process takes to import landsure, and to run `landsure check`."""

import statistics
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image

from landsure.geometry import MEAN_FACE

RUNS = 7
IMPORT = """
import time, numpy
start = time.perf_counter()
import landsure
print(time.perf_counter() - start)
"""


@pytest.fixture
def report(benchmark, capsys, monkeypatch):
    """Prints the median of what `measure` returns, after one run that fills the caches."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # an installed copy has bytecode

    def run(work, measure, target):
        benchmark.pedantic(measure, rounds=1)
        seconds = benchmark.extra_info["seconds"] = statistics.median(
            measure() for _ in range(RUNS)
        )
        verdict = "" if seconds < target else ", missed"
        with capsys.disabled():
            print(f"\n{work}: {seconds * 1e3:.0f} ms (target: under {target * 1e3:.0f}{verdict})")

    return run


def test_import(report):
    def measure():
        return float(subprocess.check_output([sys.executable, "-c", IMPORT]))

    report("`import landsure`, after NumPy", measure, 0.03)


@pytest.mark.parametrize("size", [(512, 512), (4000, 3000)])
def test_check_command(report, tmp_path, size):
    photo, points = tmp_path / "photo.jpg", tmp_path / "photo.pts"
    Image.fromarray(pytest.importorskip("skimage.data").astronaut()).resize(size).save(photo)
    np.savetxt(points, (MEAN_FACE * 109 + (225, 102)) * np.divide(size, 512))

    def measure():
        command = [sys.executable, "-m", "landsure", "check", photo, points]
        start = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - start
        assert "confidence" in done.stdout, done.stderr
        return seconds

    report(f"`landsure check`, a JPEG of {size[0]} x {size[1]}", measure, 0.5)
