"""A formula of the user's own, fitted by nonlinear least squares."""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features, dense
from whichnext.errors import FitError, InputError
from whichnext.models.base import Model, Setting, prepared
from whichnext.models.linear.leverage import Span

RIDGE = 1e-6


class LeastSquares(Model):
    """Fits `function(X, parameters)` from `start`. Its doubt comes from linearising at the fit.

    X is an (n, features) array in the user's units; the result has a value for each row.
    """

    def __init__(self, function: Callable[[Array, Array], Array], start: Sequence[float]) -> None:
        if not callable(function) or np.ndim(start) != 1 or not len(start):
            raise InputError("Give a function(X, parameters) and a list of starting parameters.")
        self.function, self.start = function, start

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        from scipy.optimize import least_squares

        X, y, setting = prepared(X, y, setting)
        self.domain_, self._sign = setting.domain, setting.sign
        start = np.array(self.start, dtype=float)
        result = least_squares(
            lambda at: self._values(X, at) - y, start, max_nfev=1000 * len(start)
        )
        spare = len(y) - len(start)
        if not result.success and spare > 0:
            raise FitError("The least-squares fit did not converge. Start nearer the answer.")
        self.parameters_ = result.x
        # With no rows to spare the fit is exact, which says nothing of the noise.
        self.noise_ = 2 * result.cost / spare if spare > 0 else float(y.var()) or 1.0
        self._rows = self.jacobian(X)
        self._span = Span(self._rows)
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        mean = self._values(X, self.parameters_)
        if not return_std:
            return mean
        return mean, np.sqrt(self.noise_ * self._span.leverage(self.jacobian(X), RIDGE))

    def jacobian(self, X: Features) -> Array:
        """(n, parameters) gradients of the prediction, by central differences."""
        at = self.parameters_
        sizes = np.maximum(np.abs(at), np.abs(self.start))
        steps = np.diag(1e-5 * np.where(sizes > 0, sizes, 1))
        return np.column_stack(
            [(self._values(X, at + h) - self._values(X, at - h)) / (2 * h.sum()) for h in steps]
        )

    def condition(self, X: Features, y: Array | None = None) -> Self:
        """Only the doubt changes, unless y is given: then one Gauss-Newton step follows it."""
        seen, rows = copy.copy(self), self.jacobian(X)
        seen._rows = np.vstack([self._rows, rows])
        seen._span = Span(seen._rows)
        if y is not None:
            gain = seen._span.cross_leverage(np.eye(rows.shape[1]), rows, RIDGE)
            seen.parameters_ = self.parameters_ + gain @ (y - self.predict(X))
        return seen

    def _values(self, X: Features, parameters: Array) -> Array:
        return self._sign * np.ravel(self.function(dense(X).astype(float), parameters))

    def __repr__(self) -> str:
        name = getattr(self.function, "__name__", "function")
        return f"LeastSquares({name}, {list(self.start)})"
