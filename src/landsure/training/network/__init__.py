"""Training the bundled kind of model: two looks and a judge, all scikit-learn perceptrons."""

from landsure.training.network.recipe import train_network

__all__ = ["train_network"]
