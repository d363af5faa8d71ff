"""Bayesian neural networks: a mixture of linearised Laplace posteriors, one for each of 5 modes."""

from whichnext.models.neural.bnn.classifier import BayesianClassifier
from whichnext.models.neural.bnn.regressor import BayesianRegressor

__all__ = ["BayesianClassifier", "BayesianRegressor"]
