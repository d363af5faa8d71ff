"""Any scikit-learn estimator or pipeline as a `Model`. Its own predictions stay its own."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features, dense, is_sparse, stack, take
from whichnext.blocks import map_blocks
from whichnext.errors import FitError, TooFewAnswersError
from whichnext.models.base import Model, Setting, prepared
from whichnext.models.ensemble import members
from whichnext.models.linear.logistic import class_penalty, linear_logits, softmax
from whichnext.models.scaling import Standard
from whichnext.models.scikit import introspect, online

DENSE_CELLS = 2**22
FEW = 100  # answers; with these many, a failed fit is never put down to their number


class Adapter(Model):
    """The estimator gets numbers in the user's units, unless told to `standardise`."""

    def __init__(self, estimator: Any, standardise: bool = False) -> None:
        self.estimator, self.standardise = estimator, standardise
        self.takes_raw_rows = introspect.encodes_rows(estimator)
        self._dense_only, self.refuses_negatives = introspect.input_limits(estimator)
        self.takes_weights = introspect.weight_option(estimator) is not None

    def embed(self, X: Features) -> Features:
        Z = X if self._dense_only and is_sparse(X) and not self._steps else self._transformed(X)
        if not (self._steps or self.standardise) and introspect.ignores_units(self._final):
            return self.domain_.unit(X)
        if self.takes_raw_rows and not self._steps:  # its encoder is out of reach
            return self.domain_.unit(X)
        return Z.tocsr().astype(float, copy=False) if is_sparse(Z) else np.asarray(Z, dtype=float)

    def predict_members(self, X: Features) -> Array:
        """An ensemble's own members; for any other estimator, bagged copies."""
        if introspect.has_members(self._final):
            return self._ask_members(self._transformed(X))
        return self._bag(X)

    @property
    def member_weights_(self) -> Array | None:
        return (
            introspect.member_weights(self._final) if introspect.has_members(self._final) else None
        )

    @property
    def fit_intercept(self) -> bool:
        return bool(getattr(self._final, "fit_intercept", True))

    def partial_fit(
        self, X: Features, y: Array, recent: tuple[Features, Array] | None = None
    ) -> None:
        """Go on learning. Bagged members and the noise need rows, so they move to `recent`."""
        self.estimator_.partial_fit(self._given(X), self._target(y))
        if recent is not None:
            self._keep(*recent, self._data[2])

    def __repr__(self) -> str:
        return " ".join(repr(self.estimator).split())

    def _keep(self, X: Features, y: Array, setting: Setting) -> None:
        self.__dict__.pop("noise_", None)
        self._bag = members.Bag(self, X, y, setting)
        self.domain_, self._data = setting.domain, (X, y, setting)

    def _fit(self, X: Features, y: Array, setting: Setting, weights: Array | None = None) -> None:
        self._keep(X, y, setting)
        self._standard = Standard.of(setting.domain) if self.standardise else None
        try:
            self._fit_estimator(X, y, setting.seed, weights)
        except Exception as error:
            if not self._needs_more_rows(X, y, setting):
                raise
            raise TooFewAnswersError(
                f"{self!r} needs more answers than these {len(y)} to be fitted: {error}"
            ) from error

    def _fit_estimator(self, X: Features, y: Array, seed: int, weights: Array | None) -> None:
        target = self._target(y)
        classes = np.unique(target) if self.task == "classify" else None
        groups = np.zeros(len(y), dtype=int) if classes is None else y
        rows = introspect.enough_for_folds(self.estimator, groups)
        self.estimator_ = introspect.fresh_copy(self.estimator, seed, len(y), classes)
        option = introspect.weight_option(self.estimator)
        extra = {option: weights[rows]} if option and weights is not None else {}
        self.estimator_.fit(self._given(take(X, rows)), target[rows], **extra)
        self._steps, self._final = introspect.parts(self.estimator_)
        if classes is not None and len(y) <= 2 * len(classes):  # a variance may have come out 0
            with np.errstate(all="ignore"):
                if np.isnan(_probabilities(self.estimator_, self._given(X))).any():
                    raise FitError(f"{self!r} gives probabilities that are not numbers.")

    def _needs_more_rows(self, X: Features, y: Array, setting: Setting) -> bool:
        """Whether a failed fit succeeds once more rows, with made-up answers, join these.

        A wrong option, or a row or an answer that the estimator cannot take, fails again.
        """
        kinds = np.unique(y)
        if len(y) >= FEW:
            return False
        count = min(max(FEW, 2 * setting.domain.width * len(kinds)), 1000)
        others = X if self.takes_raw_rows else setting.domain.sample
        more = take(others, np.arange(count) % others.shape[0])
        trial = copy.copy(self)
        try:
            with warnings.catch_warnings(action="ignore"):
                trial._fit_estimator(
                    stack([X, more]), np.append(y, np.resize(kinds, count)), 0, None
                )
        except Exception:
            return False
        return True

    def _given(self, X: Features) -> Features:
        if self._standard is not None:
            return self._standard(X)
        if self._dense_only and is_sparse(X):
            return dense(X)
        first = (introspect.parts(self.estimator)[0] or [None])[0]
        if hasattr(first, "build_analyzer") and getattr(X, "shape", ())[1:] == (1,):
            return np.asarray(X).ravel()  # a vectoriser takes texts, not a table of one column
        return X

    def _ask(self, question: Callable[[Features], Array], X: Features) -> Array:
        """`question` of the rows as the estimator takes them, made dense a few at a time."""
        if not (self._dense_only and is_sparse(X)):
            return question(self._given(X))
        rows = max(DENSE_CELLS // X.shape[1], 1)
        return map_blocks(lambda block: question(self._given(block)), X, rows)

    def _transformed(self, X: Features) -> Features:
        return self._through_steps(self._given(X))

    def _through_steps(self, Z: Features) -> Features:
        for step in self._steps:
            Z = step.transform(Z)
        return Z

    def _target(self, y: Array) -> Array:
        """y as the estimator is to see it."""
        raise NotImplementedError

    def _ask_members(self, Z: Features) -> Array:
        raise NotImplementedError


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
        self._softmax = introspect.softmax_weights(self.estimator_)
        return self

    def predict(self, X: Features, return_std: bool = False) -> Any:
        if hasattr(self.estimator_, "predict"):
            guesses = np.ravel(self._ask(self.estimator_.predict, X))
            if np.isin(guesses, self._names).all():  # a frozen estimator may know further classes
                return self.classes_[np.searchsorted(self._names, guesses)]
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Features) -> Array:
        if (W := self._softmax) is not None:  # the same numbers, in half the time
            return softmax(linear_logits(W[:, :-1], W[:, -1:], self._given(X))).T
        if hasattr(self.estimator_, "predict_proba") or hasattr(
            self.estimator_, "decision_function"
        ):
            return self._in_our_order(self._ask(partial(_probabilities, self.estimator_), X))
        if introspect.has_members(self._final):
            return np.average(self.predict_members(X), axis=0, weights=self.member_weights_)
        return np.eye(len(self._names))[np.searchsorted(self.classes_, self.predict(X))]

    def logistic_form(self) -> tuple[Array, float] | None:
        """As `Logistic.logistic_form`, if the estimator is plain ridge logistic regression."""
        if self._softmax is None or not introspect.is_plain_ridge(self._final):
            return None
        return self._softmax, class_penalty(self._final.C, len(self._softmax))

    def _ask_members(self, Z: Features) -> Array:
        known = self._final.classes_

        def ask(member: Any, Z: Features) -> Array:
            # Most ensembles give their members class codes, but AdaBoost gives the names.
            named = type(self._final).__name__.startswith("AdaBoost")
            columns = np.searchsorted(known, member.classes_) if named else member.classes_
            p = np.zeros((Z.shape[0], len(known)))
            p[:, columns.astype(int)] = _probabilities(member, Z)
            return self._in_our_order(p)

        return introspect.ask_members(self._final, Z, ask)

    def _target(self, y: Array) -> Array:
        return self._names[y]

    def _in_our_order(self, p: Array) -> Array:
        known = np.asarray(getattr(self.estimator_, "classes_", self._names))
        if np.array_equal(known, self._names):
            return p
        p = p @ (known[:, None] == self._names) + 1e-300
        return p / p.sum(axis=1, keepdims=True)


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
        mean = self._ours(np.ravel(self._ask(self.estimator_.predict, X)))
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

    def _with_deviation(self, Z: Features) -> Array:
        return np.column_stack(self._final.predict(self._through_steps(Z), return_std=True))

    def _ask_members(self, Z: Features) -> Array:
        return self._ours(introspect.ask_members(self._final, Z, lambda one, Z: one.predict(Z)))

    def _target(self, y: Array) -> Array:
        return (y - self._level) / self._unit

    def _ours(self, values: Array) -> Array:
        return self._level + self._unit * values


def _labels(names: Array) -> Array:
    """The user's class names, so that parameters can refer to them; codes where sklearn balks."""
    if names.dtype.kind == "f":
        usable = (names == names.round()).all()
    else:
        usable = names.dtype != object or all(isinstance(name, str) for name in names)
    return names if usable else np.arange(len(names))


def _probabilities(estimator: Any, X: Features) -> Array:
    """Its own, or else the softmax of its decision values, or else its vote."""
    if (quick := online.quick_probabilities(estimator, X)) is not None:
        return quick
    if hasattr(estimator, "predict_proba"):
        return np.asarray(estimator.predict_proba(X), dtype=float)
    if not hasattr(estimator, "decision_function"):
        return (estimator.predict(X)[:, None] == estimator.classes_).astype(float)
    values = np.array(estimator.decision_function(X), dtype=float).reshape(X.shape[0], -1)
    return softmax(np.hstack([0 * values, values]) if values.shape[1] == 1 else values, axis=1)
