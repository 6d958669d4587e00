import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

from benchmarks.data import DATA
from landsure import _core

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[
        HealthCheck.function_scoped_fixture,
        HealthCheck.too_slow,
        HealthCheck.differing_executors,
    ],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real faces."""
    if not DATA.is_dir():
        pytest.skip("no data folder: set LANDSURE_DATA")
    return DATA


@pytest.fixture(scope="session")
def dlib_predictor():
    """dlib's 68-point predictor, with the model of Debian's libdlib-data."""
    pytest.importorskip("dlib")
    from landsure.detectors.dlib import DEBIAN_MODEL, DlibPredictor

    if not os.path.exists(DEBIAN_MODEL):
        pytest.skip("no 68-point model for dlib: apt install libdlib-data")
    return DlibPredictor()


@pytest.fixture(params=_core.available_isas())
def isa(request):
    """Runs the test once on each instruction set."""
    before = _core.isa()
    _core.select_isa(request.param)
    yield request.param
    _core.select_isa(before)


@pytest.fixture(scope="session")
def astronaut():
    """A public-domain RGB photo of one face, 512 x 512, read-only."""
    image = pytest.importorskip("skimage.data").astronaut()
    image.flags.writeable = False
    return image


@pytest.fixture
def astronaut_points():
    """Its seven key points, model-labelled."""
    return np.array(
        [
            [203.4, 101],
            [246.9, 103.6],
            [224.5, 127],
            [201.5, 140],
            [223, 146],
            [245, 142],
            [221, 176],
        ]
    )


@pytest.fixture(scope="session")
def helen(data):
    """120 of HELEN's annotated training faces as `Samples`, with their pixels in memory."""
    from landsure import datasets
    from landsure.evaluation import Samples

    return Samples.of(datasets.load(data / "helen" / "trainset")[:120]).preload()


@pytest.fixture
def toy_cascades(monkeypatch):
    """Lets a test of mechanics train a cascade on too few faces for it to be of any use."""
    monkeypatch.setattr("landsure.training.fitting.MAX_GROSS_PASSED", 1)


def pytest_sessionfinish(session):
    """With LANDSURE_NO_SKIPS set, as in CI, a skipped test fails the run."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if os.environ.get("LANDSURE_NO_SKIPS") and reporter.stats.get("skipped"):
        reporter.write_line("\nLANDSURE_NO_SKIPS is set, but tests were skipped", red=True)
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
