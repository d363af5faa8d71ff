"""The variables side by side, and the three forms of a matrix of points.

V holds codes (see `variables`), U the same scaled to 0..1 after any logarithm, and X features.
"""

import math
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import numpy as np

from whichnext.arrays import Array
from whichnext.candidates.space.variables import Choice, Real, Variable
from whichnext.features.domain import Group

SAME = 1e-7  # points this close in U count as one
HAIR = 1e-11  # a point this close to a bound, in U, lies exactly on it


class Axes:
    def __init__(self, variables: Mapping[str, Variable]) -> None:
        self.variables = variables
        kinds = list(variables.values())
        self.low, self.high, self.step, self._decimal = np.array([_grid(v) for v in kinds]).T
        self.log = np.array([isinstance(v, Real) and v.log for v in kinds])
        self.unordered = np.array([isinstance(v, Choice) and not v.ordered for v in kinds])
        self.levels = {
            at: np.sort(np.array(v.values, dtype=float))
            for at, v in enumerate(kinds)
            if isinstance(v, Choice) and v.is_numeric
        }
        self._stepped = np.flatnonzero(self.step)
        self._logs = np.flatnonzero(self.log)
        self.counts = np.full(len(kinds), np.inf)  # how many values each can take
        self.counts[self._stepped] = (
            np.rint((self.high - self.low)[self._stepped] / self.step[self._stepped]) + 1
        )
        self.counts[list(self.levels)] = [len(levels) for levels in self.levels.values()]
        self.counts[self.low == self.high] = 1
        self.discrete = np.isfinite(self.counts)
        self._origin, top = self._warp(np.array([self.low, self.high]))
        self.span = np.where(top > self._origin, top - self._origin, 1.0)
        widths = np.where(self.unordered, self.counts, 1).astype(int)
        self.starts = np.cumsum(widths) - widths  # each variable's first column in X
        self._owner = np.repeat(np.arange(len(kinds)), widths)
        self.width = len(self._owner)
        self._hot = np.flatnonzero(self.unordered[self._owner])
        self._hot_code = self._hot - self.starts[self._owner[self._hot]]
        self._salt = np.random.default_rng(0).integers(2**62, size=len(kinds)) * 2 + 1

    def __len__(self) -> int:
        return len(self.low)

    def groups(self) -> tuple[Group, ...]:
        stops = [*self.starts[1:], self.width]
        return tuple(
            Group(name, "category" if hot else "number", int(start), int(stop))
            for name, hot, start, stop in zip(
                self.variables, self.unordered, self.starts, stops, strict=True
            )
        )

    def feature_range(self) -> tuple[Array, Array]:
        low, high = self.features(np.array([self.low, self.high]))
        low[self._hot], high[self._hot] = 0, 1
        return low, high

    def features(self, V: Array) -> Array:
        X = self._warp(V)
        if len(self._hot):
            X = X[:, self._owner]
            X[:, self._hot] = np.rint(X[:, self._hot]) == self._hot_code
        return X

    def from_features(self, X: Array) -> Array:
        V = X[:, self.starts]
        for at in np.flatnonzero(self.unordered):
            V[:, at] = X[:, self._owner == at].argmax(axis=1)
        return self._unwarp(V)

    def unit(self, V: Array) -> Array:
        return (self._warp(V) - self._origin) / self.span

    def from_unit(self, U: Array) -> Array:
        V = self._unwarp(U * self.span + self._origin)
        return np.where(U <= HAIR, self.low, np.where(U >= 1 - HAIR, self.high, V))

    def snap(self, V: Array) -> Array:
        """The nearest values that can be set, for V within the bounds."""
        V = V.copy()
        if len(at := self._stepped):
            low, step, decimal = self.low[at], self.step[at], self._decimal[at]
            values = low + np.rint((V[:, at] - low) / step) * step
            tidy = np.rint(values * decimal) / np.maximum(decimal, 1)  # 8.3, not 8.299999999999999
            V[:, at] = np.minimum(np.where(decimal, tidy, values), self.high[at]) + 0.0
        for column, levels in self.levels.items():
            V[:, column] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, V[:, column])]
        return V

    def spread(self, Q: Array) -> Array:
        """Points from quantiles in 0..1. Each step or choice is as likely as its neighbours."""
        V = self.from_unit(Q)
        if len(at := self._stepped):
            low, high, half = self.low[at], self.high[at], self.step[at] / 2
            even = low - half + Q[:, at] * (high - low + 2 * half)
            V[:, at] = np.where(self.log[at], V[:, at], even)
        for column, levels in self.levels.items():
            V[:, column] = levels[
                (Q[:, column] * len(levels)).astype(int).clip(max=len(levels) - 1)
            ]
        return self.snap(V.clip(self.low, self.high))

    def notch(self, V: Array, up: Array) -> Array:
        """Every discrete value moved to the next one up or down, where there is one."""
        moved = V + np.where(up, self.step, -self.step)
        for at, levels in self.levels.items():
            places = np.searchsorted(levels, V[:, at]) + np.where(up[:, at], 1, -1)
            moved[:, at] = levels[places.clip(0, len(levels) - 1)]
        return moved.clip(self.low, self.high)

    def values_of(self, at: int) -> Array:
        """Every code of one discrete variable, which `snap` has yet to tidy."""
        return self.levels.get(at, self.low[at] + self.step[at] * np.arange(self.counts[at]))

    def keys(self, V: Array) -> Array:
        """An integer for each point, the same for points that no one could tell apart."""
        cells = np.rint(self.unit(V).clip(-1e6, 1e6) / SAME).astype(np.int64)
        return cells @ self._salt

    def distinct(self, V: Array) -> Array:
        return V[np.sort(np.unique(self.keys(V), return_index=True)[1])]

    def rows(self, V: Array) -> list[dict[str, Any]]:
        items = self.variables.items()
        return [
            {name: variable.value(code) for (name, variable), code in zip(items, row, strict=True)}
            for row in V.tolist()
        ]

    def _warp(self, V: Array) -> Array:
        V = V.copy()
        if len(self._logs):
            V[:, self._logs] = np.log(V[:, self._logs])
        return V

    def _unwarp(self, W: Array) -> Array:
        if len(self._logs):
            W[:, self._logs] = np.exp(W[:, self._logs])
        return W


def _grid(variable: Variable) -> tuple[float, float, float, float]:
    """The lowest and highest code, the step, and the power of ten that makes steps whole, or 0."""
    if isinstance(variable, Choice):
        if variable.is_numeric:
            return float(min(variable.values)), float(max(variable.values)), 0.0, 0.0
        return 0.0, len(variable.values) - 1.0, 1.0, 1.0
    if variable.step is None:
        return variable.low, variable.high, 0.0, 0.0
    low, high, step = (Decimal(repr(x)) for x in (variable.low, variable.high, variable.step))
    top = min(low + step * math.floor((high - low) / step + Decimal("1e-9")), high)
    places = max(0, *(-int(x.normalize().as_tuple().exponent) for x in (low, step)))
    exact = places <= 22 and max(abs(low), abs(top)) * 10**places < 2**50
    return float(low), float(top), float(step), 10.0**places if exact else 0.0
