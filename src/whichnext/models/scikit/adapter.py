"""Any scikit-learn estimator or pipeline as a `Model`. Its own predictions stay its own."""

import copy
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, dense, is_sparse, stack, take
from whichnext.blocks import map_blocks
from whichnext.errors import TooFewAnswersError
from whichnext.features.domain import Domain
from whichnext.models.base import Model, Setting
from whichnext.models.ensemble import members
from whichnext.models.scaling import Standard
from whichnext.models.scikit import introspect

DENSE_CELLS = 2**22
FEW = 100  # answers; with these many, a failed fit is never put down to their number


class Adapter(Model):
    """The estimator gets numbers in the user's units, unless told to `standardise`."""

    def __init__(self, estimator: Any, standardise: bool = False) -> None:
        self.estimator, self.standardise = estimator, standardise
        self.takes_raw_rows = introspect.encodes_rows(estimator)
        self._dense_only, self.refuses_negatives = introspect.input_limits(estimator)
        first = (introspect.parts(estimator)[0] or [None])[0]
        self._takes_texts = hasattr(first, "build_analyzer")
        self.takes_weights = introspect.weight_option(estimator) is not None

    def embed(self, X: Features) -> Features:
        Z = X if self._dense_only and is_sparse(X) and not self._steps else self._transformed(X)
        if not (self._steps or self.standardise) and introspect.ignores_units(self._final):
            return self.domain_.unit(X)
        if self.takes_raw_rows and not self._steps:  # its encoder is out of reach
            return self.domain_.unit(X)
        return _floats(Z)

    def fixed_embedding(self, domain: Domain) -> Callable[[Features], Features] | None:
        if self.takes_raw_rows or not introspect.is_bare(self.estimator):
            return None
        if not introspect.has_valid_options(self.estimator):  # so that a fit reports them
            return None
        if self.standardise:
            return Standard.of(domain)
        return domain.unit if introspect.ignores_units(self.estimator) else _floats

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
        if self._takes_texts and getattr(X, "shape", ())[1:] == (1,):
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


def _floats(Z: Features) -> Features:
    return Z.tocsr().astype(float, copy=False) if is_sparse(Z) else np.asarray(Z, dtype=float)
