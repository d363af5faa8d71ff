"""How far a model can be trusted, and which results look wrong. Both need only a learner."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Positions, take
from whichnext.blocks import one_blas_thread
from whichnext.candidates import copies
from whichnext.features.containers import as_table
from whichnext.fitted import Fitted
from whichnext.goals import Goal
from whichnext.learner import Learner

FEWEST_ROWS = 4
FOLDS = 5
ENOUGH_ROWS = 1000  # cross-validation stops once it has predicted this many
# A result is doubted if it is WILD times further from the median than the rest, or if its held-out
# error is large beside both the others' errors and the results' deviation. It is then suspect if
# it misses a fit without it by FAR_FROM_FIT of that fit's deviations.
WILD, FAR_FOR_ERRORS, FAR_FOR_RESULTS, FAR_FROM_FIT = 3.0, 3.5, 2.0, 5.5
_ONE_DEVIATION = 0.6827  # the probability within one deviation of a normal's mean


@dataclass(frozen=True)
class HeldOut:
    """Answered rows, each predicted by a model that has not seen it. In the user's units."""

    goal: Goal
    method: str  # "leave-one-out" or "cross-validation"
    ids: Positions
    measured: Array
    predicted: Array
    deviation: Array | None = None  # of a new measurement, for a number
    probabilities: Array | None = None  # (rows, classes), in the order of `learner.classes_`

    @property
    def error(self) -> float:
        """The root mean squared error, or the share of wrong classes."""
        if self.goal.has_classes:
            return float(np.mean(self.predicted != self.measured))
        return float(np.sqrt(np.mean((self.predicted - self.measured) ** 2)))

    @property
    def baseline(self) -> float:
        """The error of always guessing the mean, or the commonest class."""
        if self.goal.has_classes:
            counts = np.unique(self.measured.astype(str), return_counts=True)[1]
            return float(1 - counts.max() / counts.sum())
        return float(self.measured.std(ddof=1))

    def __str__(self) -> str:
        count = f"over {len(self.ids):,} rows"
        if self.goal.has_classes:
            return (
                f"{self.method} accuracy {1 - self.error:.0%} {count}; guessing the commonest "
                f"class gives {1 - self.baseline:.0%}"
            )
        if np.ptp(self.measured) == 0:
            return f"all {len(self.ids):,} results are equal, so there is nothing to learn yet"
        ratio = self.error / self.baseline
        verdict = "good" if ratio < 0.5 else "rough" if ratio < 0.85 else "little better so far"
        error, baseline = (float(f"{value:.3g}") for value in (self.error, self.baseline))
        return (
            f"{self.method} error {error:g} {count}, against {baseline:g} for guessing the mean "
            f"({verdict})"
        )


@dataclass(frozen=True)
class Suspect:
    id: int
    goal: str
    measured: Any
    expected: Any  # what the other rows imply

    def __str__(self) -> str:
        if isinstance(self.measured, float):
            return (
                f"{self.goal} is {self.measured:g}, far from the {self.expected:.4g} that the "
                "other rows imply"
            )
        return f"{self.goal} is {self.measured!r}, but the other rows imply {self.expected!r}"


def held_out(learner: Learner, goal: str | None = None) -> HeldOut | None:
    """For one goal, by default the first. None while there are too few answers or one class."""
    name = goal or learner.goals[0].name
    if len(learner.history.labelled(name)) < FEWEST_ROWS:
        return None
    fit = learner.fitted(name)
    if fit.model is None:
        return None
    at: Positions
    method, at, groups = "leave-one-out", np.arange(len(fit.y)), _replicates(fit)
    with one_blas_thread():
        if groups is None and hasattr(fit.model, "leave_one_out"):
            found = fit.model.leave_one_out()
        elif hasattr(fit.model, "leave_copies_out"):
            found = fit.model.leave_copies_out(groups)
        else:
            method, (at, found) = "cross-validation", _cross_validate(learner, fit, groups)
    known = (fit.goal, method, fit.ids[at], fit.values[at])
    if fit.goal.has_classes:
        return HeldOut(*known, fit.classes[found.argmax(axis=1)], probabilities=found)
    return HeldOut(*known, fit.goal.sign * found[0], deviation=found[1])


def suspects(learner: Learner, held: HeldOut | None) -> list[Suspect]:
    """Results far from what the others imply, worst first. They stay in the model."""
    if held is None:
        return []
    if held.probabilities is not None:
        return _mislabelled(learner, held, held.probabilities)
    fit = learner.fitted(held.goal.name)
    wild = _wild(fit.values)
    doubted = wild if len(wild) else _badly_predicted(fit, held)
    if not len(doubted):
        return []
    # A wild result drags the fit towards itself, so it is judged by a fit that never saw it.
    expected, deviation = _numbers(without(learner, fit, doubted), take(fit.X, doubted))
    values = fit.values[doubted]
    miss = np.abs(values - expected)
    reach = FAR_FROM_FIT * (1 + 8 / len(fit.y)) * deviation  # a fit on few rows is overconfident
    return [
        Suspect(int(fit.ids[doubted[at]]), held.goal.name, float(values[at]), float(expected[at]))
        for at in np.argsort(-miss)
        if miss[at] > reach[at]
    ]


def _wild(values: Array) -> Positions:
    """The few results, if any, that are several times further from the median than all others."""
    distance = np.abs(values - np.median(values))
    order = np.argsort(-distance, kind="stable")[: _few(len(values)) + 1]
    gaps = np.flatnonzero(distance[order[:-1]] > WILD * distance[order[1:]])
    return order[: gaps[-1] + 1 if len(gaps) and distance[order[-1]] else 0]


def _badly_predicted(fit: Fitted, held: HeldOut) -> Positions:
    """Rows that are missed by far more than the others are, and by enough to do harm."""
    miss = np.abs(held.measured - held.predicted)
    others = np.sqrt((np.sum(miss**2) - miss**2).clip(min=0) / (len(miss) - 1))
    bad = (miss > FAR_FOR_ERRORS * others) & (miss > FAR_FOR_RESULTS * held.baseline)
    worst = np.argsort(-miss, kind="stable")
    return np.searchsorted(fit.ids, held.ids[worst[bad[worst]][: _few(len(miss))]])


def _few(count: int) -> int:
    return min(10, max(1, count // 5))


def _mislabelled(learner: Learner, held: HeldOut, chances: Array) -> list[Suspect]:
    codes = {name: code for code, name in enumerate(learner.classes_.tolist())}
    given = np.array([codes[name] for name in held.measured.tolist()])
    own = chances[np.arange(len(given)), given]
    # A class with few examples is unlikely wherever it appears, so its rows are not doubted.
    wrong = (own < 0.02) & (chances.max(axis=1) > 0.9) & (np.bincount(given)[given] >= 10)
    measured, predicted = held.measured.tolist(), held.predicted.tolist()
    return [
        Suspect(int(held.ids[at]), held.goal.name, measured[at], predicted[at])
        for at in np.argsort(own, kind="stable")
        if wrong[at]
    ]


def _replicates(fit: Fitted) -> Positions | None:
    """A group for each row, if many repeat: predicted from its twins, a row shows only noise."""
    table = as_table(fit.X)
    groups = copies.copy_groups(copies.fingerprints(table, table))
    if groups is None or groups.max() + 1 < FEWEST_ROWS:
        return None
    return groups if np.mean(np.bincount(groups)[groups] > 1) > 0.2 else None


def _cross_validate(
    learner: Learner, fit: Fitted, groups: Positions | None
) -> tuple[Positions, Array]:
    """Positions, and what `leave_one_out` would give for them."""
    groups = np.arange(len(fit.y)) if groups is None else groups
    order = seeds.generator(learner.seed, "folds").permutation(groups.max() + 1)
    places, parts = [], []
    for part in np.array_split(order, min(FOLDS, len(order))):
        fold = np.flatnonzero(np.isin(groups, part))
        other, X = without(learner, fit, fold), take(fit.X, fold)
        if fit.goal.has_classes:
            parts.append(np.zeros((len(fold), len(fit.classes))))
            parts[-1][:, np.unique(np.delete(fit.y, fold))] = other.predict_proba(X)
        else:
            mean, deviation = _numbers(other, X)
            parts.append(np.column_stack([fit.goal.sign * mean, deviation]))
        places.append(fold)
        if sum(map(len, places)) >= ENOUGH_ROWS:
            break
    at = np.concatenate(places)
    found = np.concatenate(parts)[np.argsort(at)]
    return np.sort(at), found if fit.goal.has_classes else found.T


def without(learner: Learner, fit: Fitted, left_out: Positions) -> Fitted:
    """The same model, fitted without the rows at these positions."""
    kept = np.delete(np.arange(len(fit.y)), left_out)
    noise = None if fit.setting.noise is None else fit.setting.noise[kept]
    setting = replace(fit.setting, noise=noise, warm=None)
    values = fit.values[kept].tolist()
    return Fitted.on(learner.model, fit.goal, fit.ids[kept], take(fit.X, kept), values, setting)


def _numbers(fit: Fitted, X: Any) -> tuple[Array, Array]:
    """The mean, and the deviation of a new measurement."""
    mean, deviation = fit.predict(X, return_std=True)
    low, high = fit.interval(mean, deviation, _ONE_DEVIATION)
    return mean, (high - low) / 2
