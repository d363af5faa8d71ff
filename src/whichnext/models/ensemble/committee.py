"""Committees: several models, or several fits of one, whose disagreement is their doubt."""

from functools import cached_property
from typing import Any, Self

import numpy as np

from whichnext import models
from whichnext.arrays import Array, Features
from whichnext.errors import InputError, unknown
from whichnext.models.adapt import adapt, task_of
from whichnext.models.base import Model, Setting, prepared
from whichnext.models.ensemble import members as making

KINDS = ("bagging", "boosting")


class Committee(Model):
    """Predicts its members' mean.

    Args:
        base: a model to bag or boost, or a list of different models, each fitted on every row.
        kind: "bagging", or for classes "boosting".
        size: how many members to make of one model.
        task: "classify" or "regress", needed only where the models are given by name.
    """

    def __init__(
        self, base: Any, kind: str = "bagging", size: int = making.SIZE, task: str | None = None
    ) -> None:
        listed = list(base) if isinstance(base, list | tuple) else [base]
        count = len(listed) if isinstance(base, list | tuple) else size
        if not isinstance(count, int) or count < 2:
            raise InputError(f"A committee needs 2 members or more, not {count!r}.")
        if kind not in KINDS:
            raise unknown("kind of committee", kind, KINDS)
        self.base, self.kind, self.size = base, kind, size
        self.task = task or task_of(listed[0])
        self._models = [
            models.named(one, self.task) if isinstance(one, str) else adapt(one, self.task)
            for one in listed
        ]
        if any(model.task != self.task for model in self._models):
            raise InputError(f"Every member of this committee must be a model to {self.task} with.")
        if kind == "boosting" and (self.task != "classify" or len(listed) > 1):
            raise InputError("Boosting takes one classifier. Use kind='bagging'.")
        if len({model.takes_raw_rows for model in self._models}) > 1:
            raise InputError("Either every member encodes the rows in its own pipeline, or none.")
        self.takes_raw_rows = self._models[0].takes_raw_rows

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, y, setting)
        if self.task == "classify":
            self.classes_, y = np.unique(y, return_inverse=True)
        self.domain_, self._data = setting.domain, (X, y, setting)
        self.__dict__.pop("noise_", None)
        self.member_weights_: Array | None = None
        first, everyone = self._models[0], np.arange(len(y))
        if len(self._models) > 1:
            self.members_ = [making.Member.on(m, X, y, setting, everyone) for m in self._models]
        elif self.kind == "boosting":
            self.members_, self.member_weights_ = making.boost(first, X, y, setting, self.size)
        else:
            self.members_ = making.bag(first, X, y, setting, self.size)
        return self

    def predict_members(self, X: Features) -> Array:
        return making.ask_all(self.members_, X)

    def predict_proba(self, X: Features) -> Array:
        return np.average(self.predict_members(X), axis=0, weights=self.member_weights_)

    def predict(self, X: Features, return_std: bool = False) -> Any:
        each = self.predict_members(X)
        if self.task == "regress":
            return (each.mean(axis=0), making.spread(each)) if return_std else each.mean(axis=0)
        if self.member_weights_ is not None:  # boosting counts votes
            each = each == each.max(axis=2, keepdims=True)
        return self.classes_[np.average(each, axis=0, weights=self.member_weights_).argmax(axis=1)]

    def embed(self, X: Features) -> Features:
        first = next((m.model for m in self.members_ if m.model is not None), None)
        return self.domain_.unit(X) if first is None else first.embed(X)

    @cached_property
    def noise_(self) -> float:  # type: ignore[override]
        return making.held_out_noise(self, *self._data, lambda fold, X: fold.predict(X, True)[1])


class WithMembers(Model):
    """A model that predicts as ever, and is bagged for a strategy that needs members."""

    # Conditioning and the like would return the model without its members. So does `rough`,
    # which is for a first pass that needs none.
    _SHARED = ("predict_proba", "leave_one_out", "rough", "noise_", "domain_", "classes_")

    def __init__(self, model: Any) -> None:
        self.model, self.task, self.takes_raw_rows = model, model.task, model.takes_raw_rows

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        X, y, setting = prepared(X, y, setting)
        self.model = self.model.fresh().fit(X, y, setting)
        self._bag = making.Bag(self.model, X, y, setting)
        return self

    def predict_members(self, X: Features) -> Array:
        return self._bag(X)

    def predict(self, X: Features, return_std: bool = False) -> Any:
        return self.model.predict(X, return_std)

    def interval(self, mean: Array, deviation: Array, level: float = 0.9) -> tuple[Array, Array]:
        return self.model.interval(mean, deviation, level)

    def embed(self, X: Features) -> Features:
        return self.model.embed(X)

    def __getattr__(self, name: str) -> Any:
        if name not in self._SHARED:
            raise AttributeError(name)
        return getattr(self.model, name)


def of_classifiers(base: str = "logistic", kind: str = "bagging", size: int = 10) -> Committee:
    """`base` is a model's name, or several joined by "+"."""
    return Committee(_names(base), kind, size, "classify")


def of_regressors(base: str = "linear", kind: str = "bagging", size: int = 10) -> Committee:
    return Committee(_names(base), kind, size, "regress")


def _names(base: str) -> str | list[str]:
    names = str(base).split("+")
    if any(name.strip().lower().startswith("committee") for name in names):
        raise InputError("A committee cannot be a member of itself.")
    return names if len(names) > 1 else str(base)
