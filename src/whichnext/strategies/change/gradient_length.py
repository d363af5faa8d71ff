"""Expected gradient length (Settles et al. 2008): label what would move the weights most."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Features, Scores, squared_norms
from whichnext.models.scaling import with_constant
from whichnext.strategies.doubt.uncertainty import CLASSES
from whichnext.strategies.pointwise import Pointwise


@dataclass(frozen=True)
class GradientLength(Pointwise):
    """The length of the loss's gradient, averaged over the answers that the model expects."""

    goals = (*CLASSES, "regress")
    falls = True  # only regressors are conditioned, and there the error is in step with σ
    first_pass = 20_000

    def score(self, model: Any, X: Features) -> Scores:
        if not hasattr(model, "gradient_lengths"):  # a network knows its own, over all its weights
            return _expected_error(model, X) * np.sqrt(squared_norms(slopes(model, X)))
        if model.task == "regress":
            return _expected_error(model, X) * model.gradient_lengths(X)
        return np.einsum("nc,nc->n", model.predict_proba(X), model.gradient_lengths(X))


def slopes(model: Any, X: Features) -> Features:
    """A prediction's gradient in the weights: the model's own, or a linear layer's on `embed`."""
    if hasattr(model, "jacobian"):
        return model.jacobian(X)
    Z = model.embed(X)
    return with_constant(Z) if getattr(model, "fit_intercept", True) else Z


def _expected_error(model: Any, X: Features) -> Scores:
    """E‖p - onehot(y)‖ under log-loss, and E|mean - f| under squared loss."""
    if model.task == "regress":
        return math.sqrt(2 / math.pi) * model.predict(X, return_std=True)[1]
    p = model.predict_proba(X)
    if p.shape[1] == 2:  # one weight vector
        return 2 * p[:, 0] * p[:, 1]
    squares = squared_norms(p)[:, None] - 2 * p + 1
    return np.einsum("nc,nc->n", p, np.sqrt(np.maximum(squares, 0)))
