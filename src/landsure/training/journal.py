"""The record of a search, from which it resumes after an interruption."""

from __future__ import annotations

import hashlib
import json
import math
import os
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from landsure import __version__
from landsure.errors import InputError
from landsure.evaluation.samples import Samples
from landsure.files import PathLike, atomic_write
from landsure.images import as_array
from landsure.training.svr import SvrParameters

_MARK = "landsure search"


@dataclass(frozen=True)
class Trial:
    """One candidate of a search, with its scores on held-out faces. An undefined one is NaN."""

    points: tuple[str, ...]
    descriptors: str
    svr: SvrParameters
    r2: float = math.nan
    tc95: float = math.nan
    auc: float = math.nan

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON, without the undefined ones."""
        defined = {k: v for k, v in vars(self).items() if not (isinstance(v, float) and v != v)}
        return defined | {"svr": vars(self.svr)}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Trial:
        rebuilt: dict[str, Any] = {
            "points": tuple(fields["points"]),
            "svr": SvrParameters(**fields["svr"]),
        }
        return cls(**fields | rebuilt)


def fingerprint(*parts: object) -> str:
    """A digest of settings and `Samples`, pixels included, and of landsure's version."""
    digest = hashlib.sha256(__version__.encode())
    for part in parts:
        if not isinstance(part, Samples):
            digest.update(repr(part).encode())
            continue
        for array in (part.points, part.truth, np.unique(part.groups, return_inverse=True)[1]):
            digest.update(array.tobytes())
        for image in {id(image): image for image in part.images}.values():
            if isinstance(image, str | os.PathLike):
                with open(image, "rb") as file:
                    digest.update(file.read())
            else:
                digest.update(np.ascontiguousarray(as_array(image)).data)
    return digest.hexdigest()[:24]


class Journal:
    """Finished trials by key, in a JSON file or, without a path, in memory.

    A key holds the fingerprint of all that the trials depend on, so a search on other data or with
    other settings finds nothing to reuse. Threads may share a journal.
    """

    def __init__(self, path: PathLike | None) -> None:
        self._path = path
        self._lock = threading.Lock()
        self._trials: dict[str, list[Trial]] = {}
        if path is not None and os.path.exists(path):
            self._read(path)
        self._lines = [self._line(key) for key in self._trials]
        self._write()  # a path that cannot be written fails before the search

    def __contains__(self, key: str) -> bool:
        return key in self._trials

    def recall(self, key: str, run: Callable[[], list[Trial]]) -> list[Trial]:
        """The trials under `key`. If there are none, `run` makes them and they are recorded."""
        if key not in self._trials:
            trials = run()
            with self._lock:
                self._trials[key] = trials
                self._lines.append(self._line(key))
                self._write()
        return self._trials[key]

    def _line(self, key: str) -> str:
        trials = [trial.to_dict() for trial in self._trials[key]]
        return f"{json.dumps(key)}: {json.dumps(trials, default=float)}"

    def _read(self, path: PathLike) -> None:
        try:
            with open(path, "rb") as file:
                for key, trials in json.load(file)[_MARK].items():
                    self._trials[key] = [Trial.from_dict(trial) for trial in trials]
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{os.fspath(path)} is damaged, or is not the checkpoint of a search: "
                "delete it, or choose another path"
            ) from error

    def _write(self) -> None:
        if self._path is not None:
            lines = ",\n".join(self._lines)
            with atomic_write(self._path) as file:
                file.write(f'{{"{_MARK}": {{\n{lines}\n}}}}\n'.encode())
