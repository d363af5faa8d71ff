"""Several goals at once: the expected gain in the volume that the Pareto front dominates."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from whichnext.arrays import Array, Features, Scorer, Scores
from whichnext.blocks import map_blocks
from whichnext.strategies.base import Scale
from whichnext.strategies.context import Context, Outcome
from whichnext.strategies.pareto import Gaps, front
from whichnext.strategies.pointwise import Pointwise
from whichnext.strategies.search.acquisition import (
    log_expected_approach,
    log_expected_improvement,
    merit,
)

MOST_BOXES = 600  # beyond them the smallest gaps in the front are left out
# By turns: how far below the front the reference lies, as a share of the results' range, and a
# factor on the deviations. Seven turns fill the front in; the eighth seeks its ends and new parts.
TURNS = ((0.02, 1.0),) * 7 + ((1.5, 3.0),)
TRIFLE = 3e-3  # a gain of this share of the front's extent does not count


@dataclass(frozen=True)
class Hypervolume(Pointwise):
    """Prefer the highest expected hypervolume improvement. The score is its logarithm.

    The space that is not yet dominated is cut into boxes. The goals' models are independent, so
    the expected volume gained in a box is a product of one closed form for each goal.
    """

    goals = ("several", "optimise")
    scale = Scale.LOGARITHMIC

    def scorer(self, context: Context) -> Scorer:
        goals = [outcome for outcome in context.outcomes if outcome.is_goal]
        margin, doubt = TURNS[0 if context.results is None else len(context.results) % len(TURNS)]
        gaps = _gaps(goals, context.results, margin)
        # Boxes share their edges, so each goal's closed form is needed at few levels.
        edges = [
            np.unique(np.stack([low, high]), return_inverse=True)
            for low, high in zip(gaps.low.T, gaps.high.T, strict=True)
        ]
        rows = max(256, 2**17 // len(gaps.low))
        return lambda X: map_blocks(partial(_log_gain, goals, edges, doubt), X, rows)


def _gaps(goals: list[Outcome], results: Array | None, margin: float) -> Gaps:
    seen = [merit(goal.y, goal.target) for goal in goals]
    ranges = np.array([np.ptp(values) or abs(values[0]) or 1.0 for values in seen])
    if results is None or not len(results):  # no row has every goal and meets every limit
        return Gaps(np.array([values.min() for values in seen]) - 0.1 * ranges)
    merits = np.column_stack([merit(y, g.target) for y, g in zip(results.T, goals, strict=True)])
    leaders = merits[front(merits)]
    gaps = Gaps(leaders.min(axis=0) - margin * ranges)
    ideal = leaders.max(axis=0) + 0.1 * ranges
    for point in leaders + TRIFLE * np.ptp(leaders, axis=0):
        gaps.add(point)
        if len(gaps.low) > MOST_BOXES:
            volumes = ((np.minimum(gaps.high, ideal) - gaps.low) / ranges).prod(axis=1)
            gaps.keep(np.argsort(-volumes, kind="stable")[:MOST_BOXES])
    return gaps


def _log_gain(
    goals: list[Outcome], edges: list[tuple[Array, Array]], doubt: float, X: Features
) -> Scores:
    """`edges` holds each goal's sorted levels, and (2, boxes) places of the low and high edges."""
    tables = [
        _log_excess(goal, levels, doubt, X) for goal, (levels, _) in zip(goals, edges, strict=True)
    ]
    shares = np.ones((edges[0][1].shape[1], X.shape[0]))  # of the gain over the reference
    for table, (_, (low, high)) in zip(tables, edges, strict=True):
        excess = np.exp(table - table[0])
        shares *= np.maximum(excess[low] - excess[high], 0)
    total = shares.sum(axis=0)
    scores = np.log(np.maximum(total, 1e-300)) + sum(table[0] for table in tables)
    if (far := total < 1e-280).any():  # there the nearest box is all that counts
        corners = [table[:, far][low] for table, (_, (low, _)) in zip(tables, edges, strict=True)]
        scores[far] = np.sum(corners, axis=0).max(axis=0)
    return scores


def _log_excess(goal: Outcome, levels: Array, doubt: float, X: Features) -> Array:
    """(levels, n) values of ln E[max(merit - level, 0)], floored so that they can be subtracted."""
    mean, deviation = goal.model.predict(X, return_std=True)
    deviation = np.maximum(doubt * deviation, 1e-9 * (goal.y.std() or abs(goal.y[0]) or 1.0))
    table = np.full((len(levels), len(mean)), -np.inf)
    reachable = levels < (np.inf if goal.target is None else 0)
    mean, deviation, bars = np.broadcast_arrays(mean, deviation, levels[reachable, None])
    if goal.target is None:
        table[reachable] = log_expected_improvement(mean, deviation, bars)
    else:
        table[reachable] = log_expected_approach(mean, deviation, goal.target, -bars)
    table[0] = table[0].clip(min=-1e200)
    return table
