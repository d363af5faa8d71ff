"""Measures of quality: of a model on held-out rows, and of what a search has found."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from whichnext.arrays import Array
from whichnext.errors import unknown

TOP_SHARE = 0.05


@dataclass(frozen=True)
class Exam:
    """A learner's answers on held-out rows. Each kind of prediction is made at most once."""

    learner: Any
    rows: Any
    truth: Array  # (rows,) classes, or (rows, goals) numbers

    @cached_property
    def guess(self) -> Array:
        guess = np.asarray(self.learner.predict(self.rows)).reshape(self.truth.shape)
        return guess.astype(self.truth.dtype)


@dataclass(frozen=True)
class Search:
    """Results in the order found. A merit is higher when better; NaN if failed or off limits."""

    found: Array  # (labels, goals) merits
    known: Array  # (rows, goals): the pool's, or in a space all that any replay found
    ideal: float  # the best merit of the first goal
    sign: float  # turns that merit back into the user's value


@dataclass(frozen=True)
class Metric:
    name: str
    title: str
    measure: Callable[[Any], Any]  # an Exam to a number, or a Search to a curve
    sign: float = 1.0  # -1 where lower is better


def confusion(truth: Array, guess: Array, classes: Sequence[Any]) -> Array:
    """(C, C) counts, a row for each true class."""
    codes = {name: code for code, name in enumerate(classes)}
    cells = [
        codes[true] * len(codes) + codes[said] for true, said in zip(truth, guess, strict=True)
    ]
    return np.bincount(cells, minlength=len(codes) ** 2).reshape(len(codes), -1)


def r_squared(truth: Array, guess: Array) -> float:
    """The mean over columns. A constant column counts as 0."""
    errors, spread = np.mean((truth - guess) ** 2, axis=0), truth.var(axis=0)
    return float(np.mean(np.where(spread > 0, 1 - errors / np.where(spread > 0, spread, 1), 0)))


def rmse(truth: Array, guess: Array) -> float:
    return float(np.sqrt(np.mean((truth - guess) ** 2)))


def _macro_f1(exam: Exam) -> float:
    counts = confusion(exam.truth, exam.guess, list(dict.fromkeys([*exam.truth, *exam.guess])))
    return float(np.mean(2 * counts.diagonal() / (counts.sum(axis=0) + counts.sum(axis=1))))


def _average_precision(exam: Exam) -> float:
    """Of the rarer of two classes; the mean over classes where there are more."""
    from sklearn.metrics import average_precision_score

    chances = dict(zip(exam.learner.classes_, exam.learner.predict_proba(exam.rows).T, strict=True))
    classes = sorted(set(exam.truth), key=lambda name: (np.sum(exam.truth == name), str(name)))
    unseen = np.zeros(len(exam.truth))
    scores = [
        average_precision_score(exam.truth == name, chances.get(name, unseen))
        for name in (classes if len(classes) > 2 else classes[:1])
    ]
    return float(np.mean(scores))


def _best_merit(search: Search) -> Array:
    """Until a run succeeds within the limits, the worst that is known."""
    found, worst = search.found[:, 0], np.nanmin(search.known[:, 0])
    return np.fmax.accumulate(np.fmax(found, worst))


def _share_found(found: Array, known: Array) -> Array:
    return np.cumsum(found) / known.sum()


def _top_found(search: Search) -> Array:
    """Rows that tie with the last of the top 5% count too, but never for more than its size."""
    merits = np.sort(search.known[~np.isnan(search.known)])[::-1]
    size = min(math.ceil(TOP_SHARE * len(search.known)), len(merits))
    cut = merits[size - 1]
    tied = np.minimum(np.cumsum(search.found[:, 0] == cut), size - np.sum(merits > cut))
    return (np.cumsum(search.found[:, 0] > cut) + tied) / size


def _hypervolume(search: Search) -> Array:
    """As a share of the known front's, from a corner just below the worst of each goal."""
    from whichnext.strategies.pareto import front, hypervolume

    known = search.known[~np.isnan(search.known).any(axis=1)]
    low, span = known.min(axis=0), np.where(np.ptp(known, axis=0) > 0, np.ptp(known, axis=0), 1)
    corner = np.full(len(low), -0.01)
    kept, volume, volumes = known[:0], 0.0, []
    for point in (search.found - low) / span:
        if not np.isnan(point).any() and not (kept >= point).all(axis=1).any():
            kept = np.vstack([kept[~(kept <= point).all(axis=1)], point])
            volume = hypervolume(kept, corner)
        volumes.append(volume)
    return np.array(volumes) / hypervolume((known[front(known)] - low) / span, corner)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("accuracy", "accuracy", lambda exam: np.mean(exam.guess == exam.truth)),
        Metric("macro-f1", "macro-F1", _macro_f1),
        Metric("average-precision", "average precision", _average_precision),
        Metric("rmse", "root mean squared error", lambda e: rmse(e.truth, e.guess), -1),
        Metric("r2", "R²", lambda exam: r_squared(exam.truth, exam.guess)),
        Metric("best", "best so far", lambda search: search.sign * _best_merit(search)),
        Metric("regret", "regret", lambda search: search.ideal - _best_merit(search), -1),
        Metric("top-found", "share of the top 5% found", _top_found),
        Metric("hypervolume", "share of the best hypervolume", _hypervolume),
        Metric("found", "share of the class found", lambda s: _share_found(s.found, s.known)),
    )
}
_SLOW = "average-precision"  # needs a second prediction at every step, so only on request
_BY_TASK = {
    "classify": ("accuracy", "macro-f1", _SLOW),
    "regress": ("rmse", "r2"),
    "optimise": ("best", "regret", "top-found"),
    "several": ("hypervolume",),
    "find": ("found",),
}


def choose(task: str, wanted: str | Sequence[str] | None, unfit: Sequence[str]) -> list[Metric]:
    """The metrics to record; the first is judged. `unfit` ones mean nothing for this problem."""
    names = [name for name in _BY_TASK[task] if name not in unfit]
    chosen = [wanted] if isinstance(wanted, str) else list(wanted or ())
    for name in chosen:
        if name not in names:
            raise unknown("metric", name, names, "a comparison with this goal")
    return [METRICS[name] for name in dict.fromkeys(chosen or [n for n in names if n != _SLOW])]
