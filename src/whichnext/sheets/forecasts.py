"""What a learner expects of some rows, goal by goal."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features
from whichnext.asking import class_code
from whichnext.errors import InputError
from whichnext.fitted import Fitted
from whichnext.goals import Goal
from whichnext.learner import Learner

_SCORES = np.array([0.01, 0.6, 1.2, 1.8, 2.5, 3.3, 4.5])  # normal scores at which to take intervals


@dataclass(frozen=True)
class Forecast:
    """A value for each row. What does not apply to the goal is None."""

    goal: Goal
    predicted: Array
    deviation: Array | None = None  # of the true value, without noise
    interval: tuple[Array, Array] | None = None  # for a new measurement
    chance: Array | None = None  # that a new measurement beats the best so far; or is the class
    within: Array | None = None  # the chance that it meets the goal's limits
    classes: list[Any] | None = None
    probabilities: Array | None = None  # (rows, classes)


def forecast(
    learner: Learner,
    X: Features,
    level: float = 0.9,
    chances: bool = True,
    known: Mapping[str, Array] | None = None,
) -> list[Forecast]:
    """For encoded rows, as from `learner.source.features(ids)`, and each goal that has answers.

    `known` has the rows' values for the goals that need no predicting.
    """
    if not 0 < level < 1:
        raise InputError(f"--level is a probability such as 0.9, not {level:g}.")
    goals = [goal for goal in learner.goals if len(learner.history.labelled(goal.name))]
    found = [
        _certain(goal, known[goal.name])
        if known and goal.name in known
        else _classes(learner.fitted(goal.name), X)
        if goal.has_classes
        else _numbers(learner, learner.fitted(goal.name), X, level, chances)
        for goal in goals
    ]
    limits = [other.within for other in found[1:] if other.within is not None]
    if limits and found[0].chance is not None:  # a row is the best only if it meets them too
        found[0] = replace(found[0], chance=found[0].chance * np.prod(limits, axis=0))
    return found


def predictions(
    learner: Learner, X: Features, level: float = 0.9, known: Mapping[str, Array] | None = None
) -> list[Forecast]:
    """`forecast` for many rows: without the chances, and an error if there is no model."""
    learner.fitted()
    return forecast(learner, X, level, chances=False, known=known)


def _certain(goal: Goal, values: Array) -> Forecast:
    within = 1.0 * ((values >= goal.low) & (values <= goal.high)) if goal.limited else None
    return Forecast(goal, values, np.zeros(len(values)), (values, values), within=within)


def _classes(fit: Fitted, X: Features) -> Forecast:
    classes = fit.classes.tolist()
    if fit.model is None:  # with one class seen, "certain" would be a lie
        return Forecast(fit.goal, fit.predict(X), classes=classes)
    chances = fit.predict_proba(X)
    code = class_code(fit.classes, fit.goal.target) if fit.goal.kind == "find" else None
    return Forecast(
        fit.goal,
        fit.classes[chances.argmax(axis=1)],
        chance=None if code is None else chances[:, code],
        classes=classes,
        probabilities=chances,
    )


def _numbers(learner: Learner, fit: Fitted, X: Features, level: float, chances: bool) -> Forecast:
    goal, chance, within = fit.goal, None, None
    mean, deviation = fit.predict(X, return_std=True)
    if chances and (goal.optimises or goal.limited):
        quantiles = _quantiles(fit, mean, deviation)
        if goal.limited:
            within = _between(quantiles, goal.low, goal.high)
        if goal.optimises and learner.task == "optimise" and len(best := learner.best()):
            chance = _between(
                quantiles, *_better(goal, learner.history.answers[best[0]][goal.name])
            )
    return Forecast(goal, mean, deviation, fit.interval(mean, deviation, level), chance, within)


def _better(goal: Goal, best: float) -> tuple[float, float]:
    """The range of results that beat the best."""
    if goal.kind == "match":
        return goal.target - abs(best - goal.target), goal.target + abs(best - goal.target)
    return (best, goal.high) if goal.kind == "maximize" else (goal.low, best)


def _quantiles(fit: Fitted, mean: Array, deviation: Array) -> Array:
    """(rows, scores), from the model's own intervals: a skewed one must agree with the chances."""
    ends = [fit.interval(mean, deviation, 2 * NormalDist().cdf(z) - 1) for z in _SCORES]
    return np.sort(np.column_stack([side for pair in ends for side in pair]), axis=1)


def _between(quantiles: Array, low: float, high: float) -> Array:
    scores, cdf = np.concatenate([-_SCORES[::-1], _SCORES]), NormalDist().cdf
    ends = (np.interp([low, high], row, scores) for row in quantiles)
    return np.array([max(0.0, cdf(above) - cdf(below)) for below, above in ends])
