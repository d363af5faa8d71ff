"""Optimal design (Fedorov 1972; Cohn 1996): measure where the model's variance falls most."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Scorer, Scores, squared_distances, stack, take
from whichnext.errors import InputError, check_count, check_range, unknown
from whichnext.models.linear.leverage import Span
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.batch.shortlist import best, filled, reference, shortlist, weights_of
from whichnext.strategies.change.gradient_length import slopes
from whichnext.strategies.context import Context, Outcome
from whichnext.strategies.coverage.lcmd import LCMD

CRITERIA = ("integrated", "d-optimal")
MOST_PICKS = 400  # the work grows with their cube, so any more are spread by `LCMD`
MOST_JUDGED = 4000  # results; with more, `local` is left out
WORST = 10.0  # one error counts for at most this many typical ones
MOST_PENDING = 2000  # likewise, the design allows for the latest of these only


@dataclass(frozen=True)
class VarianceReduction(Strategy):
    """Greedy design. No answer is needed to know how a pick shrinks the variance, so each later
    pick allows exactly for the earlier ones.

    Args:
        criterion: "integrated" scores the fall in mean variance over the open rows; "d-optimal"
            scores the leverage h, since a pick multiplies det(FᵀF + ridge·I) by 1 + h.
        shortlist: the most rows to choose among, and to average over.
        local: in the mean, weigh each row by the leave-one-out errors of the results near it.
    """

    criterion: str = "integrated"
    ridge: float = 1e-6
    shortlist: int = 2048
    local: bool = False
    goals = ("regress", "optimise")

    def __post_init__(self) -> None:
        if self.criterion not in CRITERIA:
            raise unknown("criterion", self.criterion, CRITERIA)
        check_count("shortlist", self.shortlist)
        if not check_range("ridge", self.ridge):
            raise InputError("ridge must be above 0.")

    def select(self, context: Context, n: int) -> Selection:
        goals = [outcome for outcome in context.outcomes if outcome.is_goal]
        beliefs = [_Belief.of(outcome, self.ridge) for outcome in goals]
        # Several results count alike, whatever their units.
        shares = [belief.unit if len(beliefs) > 1 else 1.0 for belief in beliefs]
        designed = min(n, MOST_PICKS)
        listed = shortlist(context, beliefs[0].variance, max(self.shortlist, 2 * designed))
        rows, over = context.candidates[listed], None
        if self.criterion == "integrated":
            alone = len(listed) == len(context.candidates.population)
            over = rows if alone else reference(context, self.shortlist)
        pending = take(context.pending, slice(-MOST_PENDING, None))
        designs = [
            _Design(belief, rows, pending, over, _trouble(goal, over) if self.local else None)
            for belief, goal in zip(beliefs, goals, strict=True)
        ]
        weights = weights_of(context.among(listed))
        picks: list[int] = []
        scores = []
        for _ in range(designed):
            for design in designs if picks else ():
                design.measure(picks[-1])
            gains = weights * sum(
                d.gains() / share for d, share in zip(designs, shares, strict=True)
            )
            gains[picks] = -1
            picks.append(best(gains, context.rng))
            scores.append(gains[picks[-1]])
        return filled(context, Selection(listed[picks], np.array(scores)), LCMD(), n)


def _trouble(outcome: Outcome, rows: Features | None) -> Array | None:
    """The squared errors near each row, over their mean. A model's own variance ignores them."""
    model: Any = outcome.model
    if rows is None or not hasattr(model, "leave_one_out") or len(outcome.y) > MOST_JUDGED:
        return None
    errors = np.square(model.leave_one_out()[0][: len(outcome.y)] - outcome.y)  # no guesses
    errors = np.minimum(errors / (errors.mean() or 1), WORST)
    away = squared_distances(model.embed(rows), model.embed(outcome.labelled)) + 1e-9
    weights = (away.min(axis=1, keepdims=True) / away) ** 1.5
    return (weights @ errors + 1) / (weights.sum(axis=1) + 1)


@dataclass(frozen=True)
class _Belief:
    """A Gaussian process's own covariance; for any other model xᵀA⁻¹z, in units of the noise."""

    covariance: Callable[[Features, Features], Array]
    variance: Scorer
    noise: float
    unit: float = 1.0

    @classmethod
    def of(cls, outcome: Outcome, ridge: float) -> _Belief:
        model: Any = outcome.model
        if hasattr(model, "covariance"):
            quick = model.rough() if hasattr(model, "rough") else model
            unit = float(outcome.y.var()) or 1.0
            noise = max(model.noise_, 1e-10 * unit)
            return cls(model.covariance, lambda X: quick.predict(X, True)[1] ** 2, noise, unit)
        span = Span(slopes(model, outcome.labelled))
        return cls(
            lambda A, B: span.cross_leverage(slopes(model, A), slopes(model, B), ridge),
            lambda X: span.leverage(slopes(model, X), ridge),
            1.0,
        )


class _Design:
    """Covariances among the rows, and with the rows averaged `over`, as measurements are added."""

    def __init__(
        self,
        belief: _Belief,
        rows: Features,
        pending: Features,
        over: Features | None,
        importance: Array | None,
    ) -> None:
        count = rows.shape[0]
        self.noise = belief.noise
        both = stack([rows, pending])
        apart = over is not None and over is not rows
        self.matrix = belief.covariance(both, stack([both, over]) if apart else both)
        self.over = None if over is None else slice(both.shape[0], None) if apart else slice(count)
        self.importance = importance
        if both.shape[0] > count:
            known = self.matrix[count:]
            corner = known[:, count : both.shape[0]] + self.noise * np.eye(len(known))
            self.matrix = self.matrix[:count] - known[:, :count].T @ np.linalg.solve(corner, known)

    def gains(self) -> Scores:
        variance = np.maximum(self.matrix.diagonal(), 0)
        if self.over is None:
            return variance / self.noise
        cross = self.matrix[:, self.over]
        weighted = cross if self.importance is None else cross * self.importance
        return np.einsum("ij,ij->i", weighted, cross) / cross.shape[1] / (variance + self.noise)

    def measure(self, at: int) -> None:
        from scipy.linalg.blas import dger

        row = self.matrix[at] / np.sqrt(max(self.matrix[at, at], 0) + self.noise)
        self.matrix = dger(-1.0, row, row[: len(self.matrix)], a=self.matrix.T, overwrite_a=True).T
