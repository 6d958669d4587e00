"""What all plots share. They need the `plots` extra.

pyplot is not used, so nothing opens and no global setting changes.
"""

import os
from typing import Any

from landsure.errors import InputError
from landsure.extras import require
from landsure.files import PathLike, atomic_write

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
"""Okabe and Ito's, which stay distinct with colour blindness."""

_FORMATS = ("png", "svg", "pdf")


def new_figure(width: float, height: float, dpi: int = 100) -> Any:
    """An empty matplotlib figure of this size in inches."""
    figure = require("matplotlib.figure").Figure
    return figure(figsize=(width, height), dpi=dpi, layout="constrained")


def figure_format(path: PathLike) -> str:
    """The format that a file's suffix names. Raises if matplotlib is missing or cannot write it."""
    require("matplotlib")
    suffix = os.path.splitext(path)[1].lower().lstrip(".")
    if suffix not in _FORMATS:
        raise InputError(f"{os.fspath(path)} must end in .png, .svg or .pdf")
    return suffix


def save_figure(figure: Any, path: PathLike) -> None:
    """Write a .png, .svg or .pdf, whole or not at all."""
    with atomic_write(path) as file:
        figure.savefig(file, format=figure_format(path), dpi="figure")
