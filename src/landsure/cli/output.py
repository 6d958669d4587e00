"""What the commands share in writing their results."""

import json
import math
import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from landsure.errors import InputError
from landsure.files import PathLike


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def print_json(value: Any) -> None:
    """Print strict JSON: arrays become lists, and NaN and infinity become null."""
    print(json.dumps(_plain(value), indent=2))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Print rows of cells in left-aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def refuse_overwrite(output: PathLike, *inputs: PathLike | None) -> None:
    """Raise if writing `output` would destroy one of the command's inputs."""
    existing = [path for path in inputs if path and os.path.exists(path)]
    if os.path.exists(output) and any(os.path.samefile(output, path) for path in existing):
        raise InputError(f"{os.fspath(output)} is an input: choose another output name")
