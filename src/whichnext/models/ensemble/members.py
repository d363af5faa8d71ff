"""Making a committee's members from one model: bagging and boosting."""

import inspect
import itertools
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions, take
from whichnext.errors import FitError, TooFewAnswersError
from whichnext.models.base import Model, Setting
from whichnext.seeds import draw_seed, generator

SIZE = 10
_fitting = threading.RLock()


@dataclass(frozen=True)
class Member:
    """A model fitted on some rows. It answers for every class, also those that its rows lack."""

    model: Any  # None if its rows hold one class
    seen: Array | None = None  # class codes
    classes: int = 0

    @classmethod
    def on(
        cls, model: Model, X: Features, y: Array, setting: Setting, rows: Positions, **extra: Any
    ) -> Member:
        X = take(X, rows)
        setting = replace(setting, noise=None if setting.noise is None else setting.noise[rows])
        if model.task == "regress":
            return cls(model.fresh().fit(X, y[rows], setting))
        seen, codes = np.unique(y[rows], return_inverse=True)
        setting = replace(
            setting, classes=seen if setting.classes is None else setting.classes[seen]
        )
        fitted = model.fresh().fit(X, codes, setting, **extra) if len(seen) > 1 else None
        return cls(fitted, seen, int(y.max()) + 1)

    def __call__(self, X: Features) -> Array:
        """(n,) values or (n, C) probabilities."""
        if self.seen is None:
            return self.model.predict(X)
        if len(self.seen) == self.classes:
            return self.model.predict_proba(X)
        p = np.zeros((X.shape[0], self.classes))
        p[:, self.seen] = 1 if self.model is None else self.model.predict_proba(X)
        return p


def ask_all(members: Sequence[Member], X: Features) -> Array:
    return np.stack([member(X) for member in members])


def bag(model: Model, X: Features, y: Array, setting: Setting, size: int = SIZE) -> list[Member]:
    """Each member is fitted on as many rows as there are, drawn with replacement."""
    rng = generator(setting.seed, "bagging")
    members: list[Member] = []
    for tried in itertools.count(1):
        seeded = replace(setting, seed=draw_seed(rng))
        try:
            members.append(Member.on(model, X, y, seeded, rng.choice(len(y), len(y))))
        except TooFewAnswersError:  # this draw left a class too thin for the estimator
            if tried >= 3 * size:
                raise
        if len(members) == size:
            break
    return members


class Bag:
    """Bagged members that are fitted once, when first asked, by whichever thread comes first."""

    def __init__(self, model: Model, X: Features, y: Array, setting: Setting) -> None:
        self._recipe = model, X, y, setting
        self._members: list[Member] = []

    def __call__(self, X: Features) -> Array:
        with _fitting:
            try:
                self._members = self._members or bag(*self._recipe)
            except FitError:
                raise
            except Exception as error:
                raise FitError(
                    f"{self._recipe[0]!r} could not be fitted on resampled rows: {error}"
                ) from error
        return ask_all(self._members, X)


def boost(
    model: Model, X: Features, y: Array, setting: Setting, size: int = SIZE
) -> tuple[list[Member], Array | None]:
    """SAMME: members and the weights of their votes. Bags if a round is perfect or useless."""
    rng, count, classes = generator(setting.seed, "boosting"), len(y), int(y.max()) + 1
    weights = np.full(count, 1 / count)
    members, votes = [], []
    for _ in range(size):
        seeded = replace(setting, seed=draw_seed(rng))
        if _takes_weights(model):
            rows, extra = np.arange(count), {"sample_weight": count * weights}
        else:
            rows, extra = rng.choice(count, count, p=weights), {}
        members.append(Member.on(model, X, y, seeded, rows, **extra))
        wrong = members[-1](X).argmax(axis=1) != y
        error = weights[wrong].sum()
        if not 0 < error < 1 - 1 / classes - 1e-12:
            return bag(model, X, y, setting, size), None
        votes.append(np.log((1 - error) / error) + np.log(classes - 1))
        weights[wrong] *= np.exp(votes[-1])
        weights /= weights.sum()
    return members, np.array(votes)


def held_out_noise(model: Model, X: Features, y: Array, setting: Setting, doubt: Any) -> float:
    """The part of the squared error, over five folds, that the model's own doubt leaves over.

    `doubt(fitted, rows)` is the deviation to credit a fold's model with.
    """
    if len(y) < 3:
        return float(y.var())
    folds = generator(setting.seed, "folds").permutation(len(y)) % 5
    errors = doubts = 0.0
    for fold in np.unique(folds):
        fitted = Member.on(model, X, y, setting, np.flatnonzero(folds != fold)).model
        out = np.flatnonzero(folds == fold)
        errors += float(((fitted.predict(take(X, out)) - y[out]) ** 2).sum())
        doubts += float((doubt(fitted, take(X, out)) ** 2).sum())
    return max(errors - doubts, 0.1 * errors) / len(y)


def spread(members: Array) -> Array:
    """The deviation of (M, n) predictions."""
    return members.std(axis=0, ddof=1)


def _takes_weights(model: Model) -> bool:
    return getattr(
        model, "takes_weights", "sample_weight" in inspect.signature(model.fit).parameters
    )
