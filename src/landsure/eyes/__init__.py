"""Estimate eyes from face boxes, and compare face detectors by those eyes."""

from landsure.eyes.asef import ASEF
from landsure.eyes.estimator import EyeEstimator, Spread, coefficient_spread, convert_boxes
from landsure.eyes.presets import PRESETS
from landsure.eyes.protocol import Evaluation, Rates, eye_error
from landsure.eyes.shapes import circles_to_boxes, ellipses_to_boxes

__all__ = [
    "ASEF",
    "PRESETS",
    "Evaluation",
    "EyeEstimator",
    "Rates",
    "Spread",
    "circles_to_boxes",
    "coefficient_spread",
    "convert_boxes",
    "ellipses_to_boxes",
    "eye_error",
]
