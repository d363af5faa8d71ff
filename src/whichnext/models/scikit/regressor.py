"""A scikit-learn regressor as a model."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features
from whichnext.models.base import Setting, prepared
from whichnext.models.ensemble import members
from whichnext.models.scikit import introspect, shortcuts
from whichnext.models.scikit.adapter import Adapter


class Regressor(Adapter):
    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, y, setting)
        # The user's estimator sees the user's own values: it may take their logarithm.
        self._level, self._unit = 0.0, setting.sign
        if self.standardise:
            self._level, self._unit = float(y.mean()), float(y.std()) or 1.0
        self._fit(X, y, setting)
        self._has_deviation = introspect.accepts(self._final.predict, "return_std")
        self._own_noise = (
            introspect.noise_in_deviation(self._final) if self._has_deviation else None
        )
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        if return_std and self._has_deviation:
            mean, deviation = self._ask(self._with_deviation, X).T
            variance = np.maximum(deviation**2 - (self._own_noise or 0), 0)
            return self._ours(mean), abs(self._unit) * np.sqrt(variance)
        if return_std and introspect.is_forest(self._final) and introspect.has_members(self._final):
            each = self.predict_members(X)
            return each.mean(axis=0), members.spread(each)
        mean = self._ours(np.ravel(self._ask(self._values, X)))
        return (mean, members.spread(self.predict_members(X))) if return_std else mean

    @cached_property
    def noise_(self) -> float:  # type: ignore[override]
        if self._own_noise is not None:
            return self._own_noise * self._unit**2
        # Bagging every fold again would take fifty fits.
        bagged = not (self._has_deviation or introspect.has_members(self._final))
        return members.held_out_noise(
            self, *self._data, lambda fold, X: (self if bagged else fold).predict(X, True)[1]
        )

    def _values(self, Z: Features) -> Array:
        quick = shortcuts.quick_values(self.estimator_, Z)
        return self.estimator_.predict(Z) if quick is None else quick

    def _with_deviation(self, Z: Features) -> Array:
        return np.column_stack(self._final.predict(self._through_steps(Z), return_std=True))

    def _ask_members(self, Z: Features) -> Array:
        return self._ours(
            introspect.ask_members(self._final, Z, lambda one, Z, **how: one.predict(Z, **how))
        )

    def _target(self, y: Array) -> Array:
        return (y - self._level) / self._unit

    def _ours(self, values: Array) -> Array:
        return self._level + self._unit * values
