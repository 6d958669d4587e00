"""A pytest plugin for `make bench`, which skips the benchmarks whose input this machine lacks."""

import os

import pytest

from benchmarks.data import DATA
from landsure.detectors.dlib import DEBIAN_MODEL


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """A benchmark needs each of these paths that its module holds."""
    remedies = {
        str(DATA): "no data folder: set LANDSURE_DATA (see docs/development.md)",
        str(DEBIAN_MODEL): "no 68-point model for dlib: apt install libdlib-data",
    }
    for item in items:
        held = {str(v) for v in vars(item.module).values() if isinstance(v, str | os.PathLike)}
        for path, remedy in remedies.items():
            if path in held and not os.path.exists(path):
                item.add_marker(pytest.mark.skip(reason=remedy))
