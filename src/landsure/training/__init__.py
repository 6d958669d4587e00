"""Training confidence models: the paper's SVRs here, and the bundled network in `.network`."""

from landsure.evaluation.samples import Samples, generate_errors
from landsure.training.descriptors import PAPER_DESCRIPTORS
from landsure.training.journal import Trial
from landsure.training.searches import Search, best_of_each_kind
from landsure.training.svr import PAPER_PARAMETERS, SvrParameters, search_svr
from landsure.training.trainers import CascadedSVR, IndividualSVR, JointSVR, SvrTrainer
from landsure.training.transformers import HogTransformer, LbpTransformer, SiftTransformer

__all__ = [
    "PAPER_DESCRIPTORS",
    "PAPER_PARAMETERS",
    "CascadedSVR",
    "HogTransformer",
    "IndividualSVR",
    "JointSVR",
    "LbpTransformer",
    "Samples",
    "Search",
    "SiftTransformer",
    "SvrParameters",
    "SvrTrainer",
    "Trial",
    "best_of_each_kind",
    "generate_errors",
    "search_svr",
]
