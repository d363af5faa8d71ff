"""A scikit-learn classifier as a model."""

from functools import partial
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features
from whichnext.errors import FitError
from whichnext.models.base import Setting, prepared
from whichnext.models.linear.logistic import class_penalty, linear_logits, softmax
from whichnext.models.scikit import introspect, shortcuts
from whichnext.models.scikit.adapter import Adapter


class Classifier(Adapter):
    task = "classify"

    def fit(
        self,
        X: Features,
        y: Array,
        setting: Setting | None = None,
        sample_weight: Array | None = None,
    ) -> Self:
        X, y, setting = prepared(X, y, setting)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self._names = _labels(self.classes_ if setting.classes is None else setting.classes)
        self._fit(X, codes, setting, sample_weight)
        ways = ("predict_proba", "decision_function")
        self._has_scores = any(hasattr(self.estimator_, way) for way in ways)
        self._softmax = introspect.softmax_weights(self.estimator_)
        return self

    def _fit_estimator(self, X: Features, y: Array, seed: int, weights: Array | None) -> None:
        super()._fit_estimator(X, y, seed, weights)
        if len(y) <= 2 * len(self._names):  # a variance may have come out 0
            with np.errstate(all="ignore"):
                if np.isnan(_probabilities(self.estimator_, self._given(X))).any():
                    raise FitError(f"{self!r} gives probabilities that are not numbers.")

    def predict(self, X: Features, return_std: bool = False) -> Any:
        if hasattr(self.estimator_, "predict"):
            guesses = np.ravel(self._ask(self.estimator_.predict, X))
            if np.isin(guesses, self._names).all():  # a frozen estimator may know further classes
                return self.classes_[np.searchsorted(self._names, guesses)]
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Features) -> Array:
        if (W := self._softmax) is not None:  # the same numbers, in half the time
            return softmax(linear_logits(W[:, :-1], W[:, -1:], self._given(X))).T
        if self._has_scores:
            return self._in_our_order(self._ask(partial(_probabilities, self.estimator_), X))
        if introspect.has_members(self._final):
            return np.average(self.predict_members(X), axis=0, weights=self.member_weights_)
        return np.eye(len(self._names))[np.searchsorted(self.classes_, self.predict(X))]

    def logistic_form(self) -> tuple[Array, float] | None:
        """As `Logistic.logistic_form`, if the estimator is plain ridge logistic regression."""
        if self._softmax is None or not (ridge := introspect.plain_ridge(self._final)):
            return None
        return self._softmax, class_penalty(1 / ridge, len(self._softmax))

    def _ask_members(self, Z: Features) -> Array:
        known = self._final.classes_
        # Most ensembles give their members class codes, but AdaBoost gives the names.
        named = type(self._final).__name__.startswith("AdaBoost")

        def ask(member: Any, Z: Features, **unchecked: bool) -> Array:
            p = member.predict_proba(Z, **unchecked) if unchecked else _probabilities(member, Z)
            if p.shape[1] < len(known):
                columns = np.searchsorted(known, member.classes_) if named else member.classes_
                p = p @ np.eye(len(known))[columns.astype(int)]
            return self._in_our_order(p)

        return introspect.ask_members(self._final, Z, ask)

    def _target(self, y: Array) -> Array:
        return self._names[y]

    def _in_our_order(self, p: Array) -> Array:
        known = np.asarray(getattr(self.estimator_, "classes_", self._names))
        if known.tolist() == self._names.tolist():
            return p
        p = p @ (known[:, None] == self._names) + 1e-300
        return p / p.sum(axis=1, keepdims=True)


def _labels(names: Array) -> Array:
    """The user's class names, so that parameters can refer to them; codes where sklearn balks."""
    if names.dtype.kind == "f":
        usable = bool((names == names.round()).all())
    else:
        usable = names.dtype != object or all(isinstance(name, str) for name in names)
    return names if usable else np.arange(len(names))


def _probabilities(estimator: Any, X: Features) -> Array:
    """Its own, or else the softmax of its decision values, or else its vote."""
    if (quick := shortcuts.quick_probabilities(estimator, X)) is not None:
        return quick
    if (own := getattr(estimator, "predict_proba", None)) is not None:
        return np.asarray(own(X), dtype=float)
    if not hasattr(estimator, "decision_function"):
        return (estimator.predict(X)[:, None] == estimator.classes_).astype(float)
    if (values := shortcuts.quick_values(estimator, X)) is None:
        values = estimator.decision_function(X)
    values = np.array(values, dtype=float).reshape(X.shape[0], -1)
    return softmax(np.hstack([0 * values, values]) if values.shape[1] == 1 else values, axis=1)
