"""Models as data: stages of an alignment, descriptors and layers, and the file that holds them."""

from landsure.model.calibration import Calibration
from landsure.model.file import FORMAT, load_model, save_model
from landsure.model.graph import Model, Stage, compute_values
from landsure.model.steps import (
    Alignment,
    Apply,
    Blend,
    Cells,
    Dense,
    Descriptor,
    Distance,
    Hog,
    Layer,
    Lbp,
    Move,
    Rbf,
    Shape,
    Sift,
    quantise,
)

__all__ = [
    "FORMAT",
    "Alignment",
    "Apply",
    "Blend",
    "Calibration",
    "Cells",
    "Dense",
    "Descriptor",
    "Distance",
    "Hog",
    "Layer",
    "Lbp",
    "Model",
    "Move",
    "Rbf",
    "Shape",
    "Sift",
    "Stage",
    "compute_values",
    "load_model",
    "quantise",
    "save_model",
]
