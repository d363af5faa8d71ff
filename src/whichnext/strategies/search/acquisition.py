"""Scores from a predicted mean and deviation: PI, UCB, EI and the largest variance."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Scorer, Scores
from whichnext.errors import check_range, unknown
from whichnext.strategies.base import Scale
from whichnext.strategies.context import Context
from whichnext.strategies.pointwise import Pointwise

INCUMBENTS = ("observed", "mean")
Predictor = Callable[[Features], tuple[Array, Array]]  # means and deviations
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def probability_of_improvement(mean: Array, deviation: Array, best: float) -> Scores:
    """Φ((μ - best) / σ); where σ = 0, whether μ is above `best`."""
    from scipy.special import ndtr

    return ndtr(_standardised(mean - best, deviation))


def log_expected_improvement(mean: Array, deviation: Array, best: float | Array) -> Scores:
    """ln E[max(f - best, 0)], exact far into the tail, where the value itself would be 0."""
    from scipy.special import erfcx

    gain = mean - best
    z = np.abs(_standardised(gain, deviation))
    with np.errstate(all="ignore"):
        # φ(z) - zΦ(-z) = φ(z)(1 - z·Mills' ratio). The bracket cancels, and tends to 1/z².
        bracket = np.where(
            z < 1e4, 1 - z * math.sqrt(math.pi / 2) * erfcx(z / math.sqrt(2)), 1 / z**2
        )
        tail = np.log(deviation * bracket) - 0.5 * z**2 - _LOG_ROOT_TWO_PI
        above = gain > 0  # there E[max(f, 0)] = E[f] + E[max(-f, 0)]
        tail[above] = np.log(gain[above] + np.exp(tail[above]))
    return tail


def log_expected_approach(
    mean: Array, deviation: Array, target: float, gap: float | Array
) -> Scores:
    """ln E[max(gap - |f - target|, 0)]: the expected improvement in matching a value."""
    # A tent is three hinges. On the side away from the mean each is small, so little cancels.
    away = -np.abs(mean - target)
    near, middle, far = (log_expected_improvement(away, deviation, at) for at in (-gap, 0, gap))
    with np.errstate(all="ignore"):
        exact = near + np.log1p((np.exp(far - near) - 2 * np.exp(middle - near)).clip(min=-1))
        narrow = np.log(gap**2 / deviation) - 0.5 * (away / deviation) ** 2 - _LOG_ROOT_TWO_PI
    scores = np.where(gap * (deviation - away) < 1e-3 * deviation**2, narrow, exact)
    return np.where(np.isnan(scores), -np.inf, scores)


def _standardised(gain: Array, deviation: Array) -> Array:
    limit = np.where(gain > 0, np.inf, -np.inf)
    with np.errstate(over="ignore"):
        return np.divide(gain, deviation, out=limit, where=deviation > 0)


def merit(values: Array, target: float | None) -> Array:
    """Higher is better: the values themselves, or minus their distance from a value to match."""
    return values if target is None else -np.abs(values - target)


@dataclass(frozen=True)
class Improvement(Pointwise):
    """A score of beating the incumbent.

    Args:
        xi: the least gain that counts, in the goal's units. By default 1% of the results'
            standard deviation.
        incumbent: "observed" is the best result; "mean", the best predicted mean on the measured
            rows, suits noisy results.
    """

    xi: float | None = None
    incumbent: str = "observed"
    goals = ("optimise",)

    def __post_init__(self) -> None:
        if self.incumbent not in INCUMBENTS:
            raise unknown("incumbent", self.incumbent, INCUMBENTS)
        if self.xi is not None:
            check_range("xi", self.xi)

    def beating(self, mean: Array, deviation: Array, best: float) -> Scores:
        raise NotImplementedError

    def nearing(self, mean: Array, deviation: Array, target: float, gap: float) -> Scores:
        """The score of landing within `gap` of a value to match."""
        raise NotImplementedError

    def scorer(self, context: Context) -> Scorer:
        predict, judge = self.predictor(context), self.judge(context)
        return lambda X: judge(*predict(X))

    def judge(self, context: Context) -> Callable[[Array, Array], Scores]:
        """(means, deviations) -> scores."""
        target, spread = context.outcomes[0].target, float(context.y.std())
        bar = self.best(context) + (0.01 * spread if self.xi is None else self.xi)

        def score(mean: Array, deviation: Array) -> Scores:
            if target is None:
                return self.beating(mean, deviation, bar)
            # Once the value has been hit nothing can improve on it, so look for other hits.
            gap = max(-bar, 1e-6 * (spread or abs(target) or 1.0))
            return self.nearing(mean, deviation, target, gap)

        return score

    def predictor(self, context: Context) -> Predictor:
        return partial(context.model.predict, return_std=True)

    def best(self, context: Context) -> float:
        """The merit to beat."""
        target = context.outcomes[0].target
        if context.results is not None and not len(context.results):
            return float(merit(context.y, target).min())  # no row meets every limit yet
        values = context.y if context.results is None else context.results[:, 0]
        if self.incumbent == "mean":
            means = context.model.predict(context.labelled)[np.isin(context.y, values)]
            values = np.append(means, values[~np.isin(values, context.y)])  # and pending guesses
        return float(merit(values, target).max())


@dataclass(frozen=True)
class PI(Improvement):
    """Prefer the highest chance of beating the incumbent."""

    def beating(self, mean: Array, deviation: Array, best: float) -> Scores:
        return probability_of_improvement(mean, deviation, best)

    def nearing(self, mean: Array, deviation: Array, target: float, gap: float) -> Scores:
        away = -np.abs(mean - target)
        return self.beating(away, deviation, -gap) - self.beating(away, deviation, gap)


@dataclass(frozen=True)
class EI(Improvement):
    """Prefer the highest expected gain over the incumbent. The score is its logarithm."""

    scale = Scale.LOGARITHMIC
    falls = True

    def beating(self, mean: Array, deviation: Array, best: float) -> Scores:
        return log_expected_improvement(mean, deviation, best)

    def nearing(self, mean: Array, deviation: Array, target: float, gap: float) -> Scores:
        return log_expected_approach(mean, deviation, target, gap)


@dataclass(frozen=True)
class UCB(Pointwise):
    """Prefer the best optimistic guess: the mean and `kappa` deviations."""

    kappa: float = 2.0
    goals = ("optimise",)
    scale = Scale.SIGNED
    falls = True

    def __post_init__(self) -> None:
        check_range("kappa", self.kappa)

    def score(self, model: Any, X: Features, target: float | None = None) -> Scores:
        mean, deviation = model.predict(X, return_std=True)
        return merit(mean, target) + self.kappa * deviation

    def scorer(self, context: Context) -> Scorer:
        return partial(self.score, context.model, target=context.outcomes[0].target)


@dataclass(frozen=True)
class MaxVariance(Pointwise):
    """Prefer the row that the model is least sure of. The score is its deviation."""

    goals = ("regress", "optimise")
    falls = True

    def score(self, model: Any, X: Features) -> Scores:
        return model.predict(X, return_std=True)[1]

    def scorer(self, context: Context) -> Scorer:
        goals = [(o.model, o.y.std() or 1.0) for o in context.outcomes if o.is_goal]
        if len(goals) == 1:
            return super().scorer(context)
        # Several results count alike, whatever their units.
        return lambda X: np.linalg.norm([self.score(m, X) / unit for m, unit in goals], axis=0)
