"""Bayesian linear regression."""

import copy
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features, stack
from whichnext.errors import InputError
from whichnext.models.base import Model, Setting, prepared
from whichnext.models.linear.leverage import Span
from whichnext.models.scaling import Standard, with_constant

LEVEL = 10.0  # the intercept's column; so large a constant leaves it almost unpenalised
RIDGES = np.logspace(-6, 4, 41)


class Linear(Model):
    """A plane through standardised inputs. By default the evidence chooses the ridge penalty."""

    def __init__(self, ridge: float | None = None) -> None:
        if ridge is not None and not (isinstance(ridge, int | float) and ridge > 0):
            raise InputError(f"The ridge penalty must be a number above 0, not {ridge!r}.")
        self.ridge = ridge

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, y, setting)
        self.domain_, self._standard = setting.domain, Standard.of(setting.domain)
        self._level = float(y.mean())
        self._take(self._design(X), y - self._level)
        ridges = RIDGES if self.ridge is None else np.array([self.ridge])
        sizes, count = self._span.sizes, len(y)
        # The variance is integrated out under a weak prior, so an exact fit keeps some doubt.
        spread = float(y.var()) or 1.0
        explained = (self._moments**2 / (sizes + ridges[:, None])).sum(axis=1)
        squares = np.maximum(self._y @ self._y - explained, 0) + 1e-3 * spread
        evidence = -count * np.log(squares) - np.log1p(sizes / ridges[:, None]).sum(axis=1)
        best = int(np.argmax(evidence))
        self.ridge_, self.noise_ = float(ridges[best]), float(squares[best] / max(count - 2, 1))
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        F = self._design(X)
        mean = self._level + self._span(F) @ self._weights
        if not return_std:
            return mean
        return mean, np.sqrt(self.noise_ * self._span.leverage(F, self.ridge_))

    def embed(self, X: Features) -> Features:
        return self._standard(X)

    def condition(self, X: Features, y: Array | None = None) -> Self:
        values = self.predict(X) if y is None else np.asarray(y, dtype=float)
        seen = copy.copy(self)
        seen._take(stack([self._F, self._design(X)]), np.append(self._y, values - self._level))
        return seen

    def leave_one_out(self) -> tuple[Array, Array]:
        kept = np.maximum(1 - self._span.leverage(self._F, self.ridge_), 1e-12)
        residuals = self._y - self._span(self._F) @ self._weights
        return self._level + self._y - residuals / kept, np.sqrt(self.noise_ / kept)

    @property
    def _weights(self) -> Array:
        return self._moments / (self._span.sizes + self.ridge_)

    def _design(self, X: Features) -> Features:
        return with_constant(self._standard(X), LEVEL)

    def _take(self, F: Features, y: Array) -> None:
        self._F, self._y, self._span = F, y, Span(F)
        self._moments = self._span(F).T @ y
