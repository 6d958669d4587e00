"""Estimate eyes from face boxes, and compare face detectors by those eyes."""

from landsure.eyes.asef import ASEF
from landsure.eyes.comparison import Result, compare, pair_boxes
from landsure.eyes.corpus import Corpus
from landsure.eyes.detections import Detections, read_detections, run_detector
from landsure.eyes.estimator import EyeEstimator, Spread, coefficient_spread, convert_boxes
from landsure.eyes.located import LocatedEyes
from landsure.eyes.presets import PRESETS
from landsure.eyes.protocol import Evaluation, Rates, eye_error
from landsure.eyes.shapes import circles_to_boxes, ellipses_to_boxes

__all__ = [
    "ASEF",
    "PRESETS",
    "Corpus",
    "Detections",
    "Evaluation",
    "EyeEstimator",
    "LocatedEyes",
    "Rates",
    "Result",
    "Spread",
    "circles_to_boxes",
    "coefficient_spread",
    "compare",
    "convert_boxes",
    "ellipses_to_boxes",
    "eye_error",
    "pair_boxes",
    "read_detections",
    "run_detector",
]
