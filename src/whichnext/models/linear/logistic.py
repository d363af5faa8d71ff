"""Logistic regression on NumPy and SciPy, quick to fit and quick over many rows."""

from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features, is_sparse
from whichnext.errors import FitError, InputError
from whichnext.models.base import Model, Setting, prepared
from whichnext.models.scaling import Standard


class Logistic(Model):
    """Minimises C × log-loss + ‖w‖²/2 on standardised inputs; the intercept is free.

    Two classes share one weight vector, and more have one each, as in scikit-learn.
    """

    task = "classify"

    def __init__(self, C: float = 1.0) -> None:
        if not C > 0:
            raise InputError(f"C must be above 0, not {C!r}.")
        self.C = C

    def fit(
        self,
        X: Features,
        y: Array,
        setting: Setting | None = None,
        sample_weight: Array | None = None,
    ) -> Self:
        X, y, setting = prepared(X, y, setting)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.domain_, self._standard = setting.domain, Standard.of(setting.domain)
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        Z = self._standard(X)
        used = np.unique(Z.indices) if is_sparse(Z) else np.arange(Z.shape[1])  # the rest stay 0
        self._weights = np.zeros((len(self.classes_), Z.shape[1] + 1))
        self._weights[:, np.r_[used, -1]] = _minimise(Z[:, used], codes, weights, self.C)
        # With the scaling folded in, predicting is one product with the rows as they are.
        self._slopes = self._weights[:, :-1] / self._standard.scale
        self._offsets = self._weights[:, -1:] - self._slopes @ self._standard.centre[:, None]
        return self

    def predict_proba(self, X: Features) -> Array:
        return softmax(self._logits(X)).T

    def predict(self, X: Features, return_std: bool = False) -> Any:
        return self.classes_[self._logits(X).argmax(axis=0)]

    def embed(self, X: Features) -> Features:
        return self._standard(X)

    def logistic_form(self) -> tuple[Array, float]:
        """(classes, features + 1) weights on `embed`, and the penalty on each ‖w‖²/2."""
        return self._weights, class_penalty(self.C, len(self.classes_))

    def to_arrays(self) -> dict[str, Array]:
        return {"classes": self.classes_, "slopes": self._slopes, "offsets": self._offsets}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> Self:
        """A model that only predicts."""
        model = cls()
        model.classes_ = arrays["classes"]
        model._slopes, model._offsets = arrays["slopes"], arrays["offsets"]
        return model

    def _logits(self, X: Features) -> Array:
        return linear_logits(self._slopes, self._offsets, X)


def linear_logits(slopes: Array, offsets: Array, X: Features) -> Array:
    """(classes, n): with classes first, sums over them run along whole rows."""
    logits = np.ascontiguousarray((X @ slopes.T).T) if is_sparse(X) else slopes @ np.asarray(X).T
    logits += offsets
    return logits


def class_penalty(C: float, classes: int) -> float:
    """One vector w for two classes is the pair ±w/2, whose squared lengths add up to half."""
    return (2 if classes == 2 else 1) / C


def softmax(logits: Array, axis: int = 0) -> Array:
    """Overwrites `logits` with probabilities."""
    logits -= logits.max(axis=axis, keepdims=True)
    np.exp(logits, out=logits)
    logits /= logits.sum(axis=axis, keepdims=True)
    return logits


def _minimise(Z: Features, codes: Array, weights: Array, C: float) -> Array:
    from scipy.optimize import minimize

    classes, rows = int(codes.max()) + 1, np.arange(len(codes))
    penalty, total = class_penalty(C, classes), weights.sum()

    def loss(flat: Array) -> tuple[float, Array]:
        W = flat.reshape(classes, -1)
        slopes = W[:, :-1]
        errors = softmax(linear_logits(slopes, W[:, -1:], Z))  # (classes, n)
        value = penalty / 2 * (slopes**2).sum() - weights @ np.log(errors[codes, rows] + 1e-300)
        errors[codes, rows] -= 1
        errors *= weights
        gradient = np.column_stack([errors @ Z + penalty * slopes, errors.sum(axis=1)])
        return value / total, gradient.ravel() / total

    start = np.zeros(classes * (Z.shape[1] + 1))
    options = {"gtol": 1e-6, "ftol": 1e-14, "maxiter": 5000}
    result = minimize(loss, start, jac=True, method="L-BFGS-B", options=options)
    if not np.abs(result.jac).max() < 1e-3:
        raise FitError("Logistic regression did not converge. Lower C, as in logistic:C=0.1.")
    return result.x.reshape(classes, -1)
