import numpy as np
import pytest

from benchmarks.scans import turn


@pytest.fixture
def portrait(astronaut, astronaut_points):
    """`portrait(degrees)`: a small photo of one face, turned, and its key points."""
    return lambda degrees=0: turn(astronaut[20:220, 120:340], astronaut_points - (120, 20), degrees)


@pytest.fixture
def spy():
    """Wraps a detector in a plain function, which lists the arguments of its calls in `.calls`."""

    def wrap(detector):
        def wrapped(*arguments):
            wrapped.calls.append(tuple(map(np.array, arguments)))
            return detector(*arguments)

        wrapped.calls = []
        return wrapped

    return wrap
