"""One goal's fitted model, speaking in the user's signs and class names."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions
from whichnext.blocks import map_blocks, one_blas_thread
from whichnext.errors import FitError, InputError, WhichnextError
from whichnext.goals import Goal
from whichnext.models import Model, Setting


@dataclass(frozen=True)
class Fitted:
    goal: Goal
    model: Any  # None while only one class has been seen
    ids: Positions  # of the rows it was fitted on
    X: Features
    y: Array  # as the model sees them: class codes, or values negated to minimise
    setting: Setting

    @classmethod
    def on(
        cls,
        model: Model,
        goal: Goal,
        ids: Positions,
        X: Features,
        values: list[Any],
        setting: Setting,
    ) -> Fitted:
        if not goal.has_classes:
            y = goal.sign * np.array(values, dtype=float)
            setting = replace(setting, sign=goal.sign)
            return cls(goal, fit_fresh(model, setting, X, y), ids, X, y, setting)
        names = sorted(set(values), key=lambda name: (isinstance(name, str), name))
        codes = {name: code for code, name in enumerate(names)}
        y = np.array([codes[value] for value in values])
        setting = replace(setting, classes=class_array(names))
        fitted = fit_fresh(model, setting, X, y) if len(names) > 1 else None
        return cls(goal, fitted, ids, X, y, setting)

    @property
    def classes(self) -> Array:
        if self.setting.classes is None:
            raise InputError(f"{self.goal.name!r} is a number, so it has no classes.")
        return self.setting.classes

    @property
    def values(self) -> Array:
        """The answers, as the user gave them."""
        return self.classes[self.y] if self.goal.has_classes else self.goal.sign * self.y

    def predict(self, X: Features, return_std: bool = False) -> Any:
        if self.goal.has_classes:
            if return_std:
                raise InputError("A class has no deviation. Use predict_proba.")
            if self.model is None or not X.shape[0]:
                return np.repeat(self.classes[:1], X.shape[0])
            return self.classes[map_blocks(self.model.predict, X)]
        if not return_std:
            return self.goal.sign * map_blocks(self.model.predict, X) if X.shape[0] else np.empty(0)
        mean, deviation = self._pair(lambda block: self.model.predict(block, return_std=True), X)
        return self.goal.sign * mean, deviation

    def predict_proba(self, X: Features) -> Array:
        if len(self.classes) == 1 or not X.shape[0]:
            return np.ones((X.shape[0], len(self.classes)))
        return map_blocks(self.model.predict_proba, X)

    def predict_interval(self, X: Features, level: float = 0.9) -> tuple[Array, Array]:
        if self.goal.has_classes:
            raise InputError("A class has no interval. Use predict_proba.")
        if not 0 < level < 1:
            raise InputError(f"The level is a probability such as 0.9, not {level!r}.")
        low, high = self._pair(lambda block: self.model.predict_interval(block, level), X)
        return (low, high) if self.goal.sign > 0 else (-high, -low)

    def interval(self, mean: Array, deviation: Array, level: float = 0.9) -> tuple[Array, Array]:
        """`predict_interval`, for one who has the prediction already."""
        low, high = self.model.interval(self.goal.sign * mean, deviation, level)
        return (low, high) if self.goal.sign > 0 else (-high, -low)

    @staticmethod
    def _pair(predict: Any, X: Features) -> Array:
        if not X.shape[0]:
            return np.empty((2, 0))
        return map_blocks(lambda block: np.column_stack(predict(block)), X).T


def class_array(names: list[Any]) -> Array:
    return np.array(names, dtype=object if any(isinstance(name, str) for name in names) else None)


def side_by_side(parts: list[Any]) -> Any:
    """Several goals' predictions, or pairs of them, with a column for each goal."""
    if len(parts) == 1:
        return parts[0]
    if isinstance(parts[0], tuple):
        return tuple(np.column_stack(side) for side in zip(*parts, strict=True))
    return np.column_stack(parts)


def fit_fresh(model: Model, setting: Setting, X: Features, y: Array) -> Any:
    """A fitted copy. A failure is an error, never a quiet fall back on something else."""
    try:
        with one_blas_thread():
            return model.fresh().fit(X, y, setting)
    except WhichnextError:
        raise
    except Exception as error:
        raise FitError(f"{model!r} could not be fitted on {len(y)} rows: {error}") from error
