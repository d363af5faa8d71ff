"""When a run has achieved what was asked. Each rule reads the history, so it survives a resume."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichnext import asking
from whichnext.answers import read_outcomes
from whichnext.arrays import Array, take
from whichnext.errors import InputError, unknown
from whichnext.evaluation.metrics import r_squared
from whichnext.fitted import Fitted, fit_fresh
from whichnext.learner import Learner

PROGRESS = 1e-3  # a smaller gain, as a share of the way from the median to the best, is none
HELD_OUT = 10  # at least this many of the newest results validate the model


@dataclass(frozen=True)
class Stop:
    reason: str  # budget, cost, time, target, quality, patience or exhausted
    message: str


class Rules:
    def __init__(
        self,
        learner: Learner,
        target: float | Mapping[str, float] | None,
        quality: float | None,
        validation: tuple[Any, Any] | None,
        patience: int | None,
    ) -> None:
        self._targets = _targets(learner, target)
        self._quality, self._validation, self._patience = quality, validation, patience
        self.score: float | None = None  # the latest validated quality
        self._best_score, self._best_at = -math.inf, 0
        self._validates = learner.task in ("regress", "classify") and bool(quality or patience)
        if quality is not None and learner.task not in ("regress", "classify"):
            raise InputError("A quality to reach needs the goal regress or classify.")
        if quality is not None and not 0 < quality <= 1:
            raise InputError(f"The quality is an R² or an accuracy up to 1, not {quality}.")
        if self._validates and learner.task == "classify" and validation is None:
            raise InputError(
                "The points that are chosen lie near the boundary and cannot measure accuracy. "
                "Give labelled rows to validate on."
            )
        if validation is not None:
            self._rows, self._truth = validation[0], _truth(learner, *validation)

    def check(self, learner: Learner, done: Sequence[int]) -> Stop | None:
        """`done` are the ids of the run's finished evaluations, oldest first."""
        if self._targets and _reached(learner, self._targets):
            return Stop("target", "The target is reached.")
        if self._validates and (score := self._validate(learner, done)) is not None:
            self.score = score
            if self._quality is not None and score >= self._quality:
                measure = "accuracy" if learner.task == "classify" else "R²"
                return Stop("quality", f"The validated {measure} is {score:.4f}.")
            if score > self._best_score + PROGRESS * (1 - score):
                self._best_score, self._best_at = score, len(done)
        if self._patience and len(done) > self._patience and self._stalled(learner, done):
            return Stop("patience", f"The last {self._patience} evaluations brought no progress.")
        return None

    def _stalled(self, learner: Learner, done: Sequence[int]) -> bool:
        recent = done[-(self._patience or 0) :]
        if self._validates:
            return self.score is not None and len(done) - self._best_at >= len(recent)
        goal, answers = learner.goals[0], learner.history.answers
        if goal.kind == "find":
            found = np.array([answers[i][goal.name] for i in recent if i in answers], dtype=object)
            return asking.class_code(found, goal.target) is None
        ids, results = asking.usable_results(learner.history, learner.goals)
        merit, is_new = asking.merits(results, learner.goals), np.isin(ids, recent)
        if is_new.all():  # nothing older to compare with, and perhaps nothing that meets the limits
            return False
        slack = PROGRESS * (merit.max(axis=0) - np.median(merit, axis=0))
        return all((merit[~is_new] + slack >= row).all(axis=1).any() for row in merit[is_new])

    def _validate(self, learner: Learner, done: Sequence[int]) -> float | None:
        """The worst goal's score, or None while there are too few results to tell."""
        names = [goal.name for goal in learner.goals if goal.kind != "limit"]
        if not all(len(learner.history.labelled(name)) for name in names):
            return None
        if self._validation is None:
            scores = [_on_newest(learner, learner.fitted(name), done) for name in names]
            return None if np.isnan(scores).any() else min(scores)
        guess = np.asarray(learner.predict(self._rows)).reshape(self._truth.shape)
        if learner.task == "classify":
            same = (guess == self._truth) | (guess.astype(str) == self._truth.astype(str))
            return float(same.mean())
        return min(map(r_squared, self._truth.T, guess.T, strict=True))


def _on_newest(learner: Learner, fitted: Fitted, done: Sequence[int]) -> float:
    """R² on the newest fifth of the results, for a model that has seen only the older ones.

    They were chosen for being hard to predict, so this errs on the side of caution. Errors are
    weighed against the variance of all the results.
    """
    count = max(HELD_OUT, len(fitted.ids) // 5)
    newest = np.isin(fitted.ids, np.array(done)[np.isin(done, fitted.ids)][-count:])
    if min(newest.sum(), (~newest).sum()) < HELD_OUT or not fitted.y.var():
        return math.nan
    old, new, noise = np.flatnonzero(~newest), np.flatnonzero(newest), fitted.setting.noise
    setting = replace(fitted.setting, noise=None if noise is None else noise[old], warm=None)
    model = fit_fresh(learner.model, setting, take(fitted.X, old), fitted.y[old])
    errors = model.predict(take(fitted.X, new)) - fitted.y[new]
    return float(1 - np.mean(errors**2) / fitted.y.var())


def _truth(learner: Learner, rows: Any, outcomes: Any) -> Array:
    """(rows, goals) answers, checked before any evaluation is paid for."""
    goals = [goal for goal in learner.goals if goal.kind != "limit"]
    ids = np.arange(learner.source.encode(rows).shape[0])
    columns, failed = read_outcomes(outcomes, ids, goals, ())
    cells = [columns.get(goal.name, [None]) for goal in goals]
    if len(ids) < 2 or any(failed) or any(None in column for column in cells):
        raise InputError("Give two or more rows to validate on, each with every goal's answer.")
    return np.array(cells, dtype=object if goals[0].has_classes else float).T


def _targets(learner: Learner, target: float | Mapping[str, float] | None) -> dict[int, float]:
    """The merit to reach, by the goal's place."""
    if target is None:
        return {}
    goals = {goal.name: goal for goal in learner.goals if goal.optimises}
    if not goals:
        raise InputError("A target needs the goal maximize, minimize or match.")
    if not isinstance(target, Mapping) and len(goals) > 1:
        raise InputError(f"With several goals, give each target by name: {', '.join(goals)}.")
    merits = {}
    for name, value in (
        target if isinstance(target, Mapping) else dict.fromkeys(goals, target)
    ).items():
        if name not in goals:
            raise unknown("goal", name, goals)
        if not isinstance(value, int | float | np.number) or not math.isfinite(value):
            raise InputError(f"The target for {name!r} is a number, not {value!r}.")
        merit = -abs(value) if goals[name].kind == "match" else goals[name].sign * value
        merits[list(goals).index(name)] = float(merit)
    return merits


def _reached(learner: Learner, targets: Mapping[int, float]) -> bool:
    merit = asking.merits(asking.usable_results(learner.history, learner.goals)[1], learner.goals)
    return bool((merit[:, list(targets)] >= list(targets.values())).all(axis=1).any())
