"""Loading of third-party models, so that an adapter holds only its settings.

Adapters are therefore small values that can be compared, pickled and shared between threads.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from landsure.errors import ModelError

_thread = threading.local()


def per_thread(load: Callable[..., Any], *arguments: object) -> Any:
    """Return this thread's own `load(*arguments)`, for detectors that keep state between calls."""
    if not hasattr(_thread, "loaded"):
        _thread.loaded = lru_cache(maxsize=16)(lambda function, *given: function(*given))
    return _thread.loaded(load, *arguments)


def model_file(path: str | os.PathLike[str], remedy: str) -> str:
    """Return the absolute path of a model file, or raise with the remedy if there is none."""
    if not os.path.isfile(path):
        raise ModelError(f"no model file at {os.fspath(path)}; {remedy}")
    return os.path.abspath(path)
