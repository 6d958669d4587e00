"""Face detectors and landmark detectors behind two small protocols."""

from landsure.detectors.dlib import DlibHog, DlibPredictor
from landsure.detectors.locator import Locator
from landsure.detectors.mediapipe import mediapipe_points
from landsure.detectors.opencv import Haar, YuNet
from landsure.detectors.protocols import BoxDetector, PointDetector

__all__ = [
    "BoxDetector",
    "DlibHog",
    "DlibPredictor",
    "Haar",
    "Locator",
    "PointDetector",
    "YuNet",
    "mediapipe_points",
]
