"""Finding faces with cheap detectors first, and dear ones only where the check fails."""

from landsure.fallback.ladders import default_ladder, detect, paper_ladder
from landsure.fallback.results import Detection
from landsure.fallback.stages import BestBox, Nearby, Stage, Sweep, Zoom
from landsure.fallback.tracker import Tracker

__all__ = [
    "BestBox",
    "Detection",
    "Nearby",
    "Stage",
    "Sweep",
    "Tracker",
    "Zoom",
    "default_ladder",
    "detect",
    "paper_ladder",
]
