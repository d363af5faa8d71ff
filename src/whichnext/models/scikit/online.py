"""Probabilities of scikit-learn's two usual online classifiers, from their public attributes.

On a stream's single row, their own `predict_proba` spends nine tenths of its time checking input.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import SGDClassifier
from sklearn.naive_bayes import GaussianNB

from whichnext.arrays import Array, Features
from whichnext.models.linear.logistic import softmax

CELLS = 2**16  # of classes x rows x features; past this the checks no longer matter


def quick_probabilities(estimator: Any, X: Features) -> Array | None:
    """The same numbers as `estimator.predict_proba(X)`, or None where it must be asked itself."""
    if not isinstance(X, np.ndarray):
        return None
    kind = type(estimator)  # never a subclass, which may predict in its own way
    if kind is SGDClassifier and estimator.loss == "log_loss":
        p = expit(X @ estimator.coef_.T + estimator.intercept_).T.astype(float, copy=False)
        if len(p) == 1:
            return np.concatenate([1 - p, p]).T
        total = p.sum(axis=0)  # each class against the rest; all of them may underflow
        return (p / total).T if total.all() else None
    if kind is GaussianNB and estimator.var_.size * len(X) <= CELLS and estimator.var_.all():
        variances = estimator.var_  # (C, d)
        misfit = (X - estimator.theta_[:, None]) ** 2 @ (1 / variances[:, :, None])  # (C, n, 1)
        level = np.log(estimator.class_prior_) - np.log(variances).sum(axis=1) / 2
        return softmax(level[:, None] - misfit[:, :, 0].astype(float, copy=False) / 2).T
    return None
