"""Training the bundled kind of model: three looks and a judge, all scikit-learn perceptrons."""

from landsure.training.network.recipe import train_network

__all__ = ["train_network"]
