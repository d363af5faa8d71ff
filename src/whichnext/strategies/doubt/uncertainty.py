"""Uncertainty sampling (Lewis and Gale 1994): label what the model is least sure of."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Scores
from whichnext.strategies.pointwise import Pointwise

CLASSES: tuple[str, ...] = ("classify", "find")


@dataclass(frozen=True)
class LeastConfidence(Pointwise):
    """Prefer rows whose likeliest class is least likely."""

    goals = CLASSES

    def score(self, model: Any, X: Features) -> Scores:
        return 1 - model.predict_proba(X).max(axis=1)


@dataclass(frozen=True)
class Margin(Pointwise):
    """Prefer rows whose two likeliest classes are closest."""

    goals = CLASSES

    def score(self, model: Any, X: Features) -> Scores:
        return margin(model.predict_proba(X))


@dataclass(frozen=True)
class Entropy(Pointwise):
    """Prefer rows whose probabilities are most evenly spread."""

    goals = CLASSES

    def score(self, model: Any, X: Features) -> Scores:
        return entropy(model.predict_proba(X))


def margin(p: Array) -> Scores:
    """1 - (p1 - p2) for (n, C) probabilities. A running top two beats sorting short rows."""
    if p.shape[1] == 2:
        return 1 - np.abs(p[:, 0] - p[:, 1])
    first, second = np.zeros((2, len(p)))
    for column in p.T:
        np.maximum(second, np.minimum(first, column), out=second)
        np.maximum(first, column, out=first)
    return 1 - (first - second)


def entropy(p: Array) -> Scores:
    """-Σ p ln p over the last axis, with 0 ln 0 = 0."""
    return np.abs(np.einsum("...c,...c->...", p, np.log(np.maximum(p, np.finfo(p.dtype).tiny))))
