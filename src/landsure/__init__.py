"""landsure says how far to trust a facial landmark detector's points."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from landsure._core import isa
from landsure.align import Chip, Chips, align_face, align_faces
from landsure.arcface import arcface_crop, arcface_crops
from landsure.checker import Checker, check
from landsure.confidence import gaussian_confidence
from landsure.errors import InputError, LandsureError, MissingExtraError, ModelError
from landsure.layouts import KEY_POINTS, LAYOUTS, Layout
from landsure.report import BatchReport, Report

__version__ = "0.1.0"

__all__ = [
    "KEY_POINTS",
    "LAYOUTS",
    "BatchReport",
    "Checker",
    "Chip",
    "Chips",
    "InputError",
    "LandsureError",
    "Layout",
    "MissingExtraError",
    "ModelError",
    "Report",
    "align_face",
    "align_faces",
    "arcface_crop",
    "arcface_crops",
    "check",
    "gaussian_confidence",
    "get_include",
    "isa",
]


def get_include() -> str:
    """The folder of `landsure.h`, for compiling an extension against the C interface."""
    return os.path.join(os.path.dirname(__file__), "include")


# These load on first use, so that importing landsure loads NumPy and the extension alone.
_LAZY_MODULES = (
    "attributes",
    "audit",
    "compat",
    "datasets",
    "detectors",
    "drawing",
    "evaluation",
    "eyes",
    "fallback",
    "features",
    "geometry",
    "metrics",
    "model",
    "training",
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name == "detect":
            return import_module("landsure.fallback").detect
        if name in _LAZY_MODULES:
            return import_module(f"landsure.{name}")
        raise AttributeError(f"module 'landsure' has no attribute {name!r}")
