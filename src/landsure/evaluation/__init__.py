"""Measuring how well a model finds failures, on generated errors or on a detector's output.

The figures are in `landsure.evaluation.plots`, which needs matplotlib.
"""

from landsure.evaluation.detections import load_detections, match_detections
from landsure.evaluation.models import Evaluation, evaluate, evaluate_points
from landsure.evaluation.samples import Samples, assign_folds, generate_errors
from landsure.evaluation.scores import OperatingPoint, Scores, operating_point, score

__all__ = [
    "Evaluation",
    "OperatingPoint",
    "Samples",
    "Scores",
    "assign_folds",
    "evaluate",
    "evaluate_points",
    "generate_errors",
    "load_detections",
    "match_detections",
    "operating_point",
    "score",
]
