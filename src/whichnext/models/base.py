"""The model contract: scikit-learn's conventions, without the second it takes to import them.

Inside a learner a classifier is fitted on class codes 0..C-1, all present, C >= 2. A regressor
is fitted on one or more values, negated where the goal is to minimise.

Besides what `Model` defines, a model has the methods that it can honour, and strategies ask for
them by name in `needs`:

    predict(X, return_std=False)    means or classes; any regressor gives a deviation, without noise
    predict_proba(X)                (n, C)
    predict_members(X)              (M, n) or (M, n, C): a committee's members or posterior draws
    condition(X, y=None)            a new model that has also seen X; y defaults to its own guess
    sample(X, draws, rng)           (draws, n) joint posterior draws
    leave_one_out()                 (mean, deviation with noise) or (n, C) for the fitted rows
    leave_copies_out(groups)        the same, where the rows of a group leave together
    covariance(A, B), jacobian(X)   of the posterior; of the prediction by the parameters
    gradient_lengths(X)             (n, C) or (n,): how far each answer would move the parameters
    rough()                         a quicker, less precise copy for a first pass over many rows
    warm_state()                    plain data that lets the next fit start where this one ended
    to_arrays(), from_arrays(d)     the fitted model as a dict of numeric arrays, and back
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from whichnext.arrays import Array, Features, is_sparse
from whichnext.errors import unknown
from whichnext.features.domain import Domain


@dataclass(frozen=True)
class Setting:
    """What a learner knows beyond X and y."""

    domain: Domain
    seed: int = 0
    noise: Array | None = None  # each row's known standard deviation; NaN where unknown
    classes: Array | None = None  # the user's name for each class code
    sign: float = 1.0  # -1 where y is the user's values negated
    warm: Any = None  # an earlier fit's `warm_state()`; it may be for other columns


def prepared(X: Features, y: Array, setting: Setting | None) -> tuple[Features, Array, Setting]:
    """What a fit does first. Outside a learner, the rows themselves stand for the pool."""
    if setting is None:
        X = X.tocsr() if is_sparse(X) else np.asarray(X, dtype=float)
        setting = Setting(Domain.of(X))
    return X, np.asarray(y), setting


class Model:
    """Base of the built-in models, and of the adapters around users' own."""

    task: str = "regress"  # or "classify"
    takes_raw_rows: bool = False  # true for a pipeline that encodes a frame or texts itself
    domain_: Domain
    noise_: float  # a regressor's measurement variance, in the target's units

    def fit(self, X: Features, y: Array, setting: Setting | None = None) -> Self:
        raise NotImplementedError

    def predict(self, X: Features, return_std: bool = False) -> Any:
        raise NotImplementedError

    def predict_interval(self, X: Features, level: float = 0.9) -> tuple[Array, Array]:
        """(low, high) that hold a new measurement with this probability."""
        mean, deviation = self.predict(X, return_std=True)
        return self.interval(mean, deviation, level)

    def interval(self, mean: Array, deviation: Array, level: float = 0.9) -> tuple[Array, Array]:
        """`predict_interval`, for one who has the prediction already."""
        reach = NormalDist().inv_cdf(0.5 + level / 2) * np.sqrt(deviation**2 + self.noise_)
        return mean - reach, mean + reach

    def embed(self, X: Features) -> Features:
        """X in the space where this model measures distances."""
        return self.domain_.unit(X)

    def fixed_embedding(self, domain: Domain) -> Callable[[Features], Features] | None:
        """`embed`, where it is known without a fit."""
        return None

    def fresh(self) -> Self:
        """An unfitted copy."""
        return type(self)(**self.get_params())

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _parameters(type(self))}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                raise unknown("parameter", name, self.get_params(), type(self).__name__)
            setattr(self, name, value)
        return self

    def score(self, X: Features, y: Array) -> float:
        """Accuracy or R², as scikit-learn's model selection expects."""
        from sklearn.metrics import accuracy_score, r2_score

        return float((accuracy_score if self.task == "classify" else r2_score)(y, self.predict(X)))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags

        if self.task == "classify":
            return Tags("classifier", TargetTags(True), classifier_tags=ClassifierTags())
        return Tags("regressor", TargetTags(True), regressor_tags=RegressorTags())

    def __repr__(self) -> str:
        defaults = _parameters(type(self))
        changed = (
            f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(defaults[name].default)
        )
        return f"{type(self).__name__}({', '.join(changed)})"


_parameters: Callable[[type], Mapping[str, inspect.Parameter]] = cache(
    lambda kind: inspect.signature(kind).parameters
)
