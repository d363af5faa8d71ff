"""What the set strategies share: a shortlist of a large pool, and choosing the best row."""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scorer, Scores
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.context import Context
from whichnext.strategies.pointwise import Pointwise


@dataclass(frozen=True)
class Scored(Pointwise):
    """A score that is already bound to its model."""

    function: Scorer

    def scorer(self, context: Context) -> Scorer:
        return self.function


def shortlist(context: Context, promise: Scorer, size: int) -> Positions:
    """Every candidate if at most `size`; else half by weighted `promise` and half at random.

    The leaders alone may all be outliers, or all neighbours.
    """
    if len(context.candidates) <= size:
        return np.arange(len(context.candidates))
    leaders, _ = Scored(promise).leaders(context, max(size // 2, 1))
    others = context.candidates.sample(size, context.rng)
    others = context.rng.permutation(others[~np.isin(others, leaders)])
    return np.append(leaders, others[: size - len(leaders)])


def filled(context: Context, first: Selection, cheaper: Strategy, n: int) -> Selection:
    """`first`, made up to n picks by a cheaper strategy. Those repeat the last score."""
    if not (missing := n - len(first.positions)):
        return first
    rest = np.delete(np.arange(len(context.candidates)), first.positions)
    left = context.also_pending(context.candidates[first.positions]).among(rest)
    more = rest[Selection.of(cheaper.select(left, missing)).positions]
    return Selection(np.append(first.positions, more), np.pad(first.scores, (0, len(more)), "edge"))


def reference(context: Context, size: int) -> Features:
    """The open rows, copies included, or a sample that stands for them."""
    population = context.candidates.population
    return population[population.sample(size, context.rng)]


def weights_of(context: Context) -> Scores:
    weights = context.weights()
    return np.ones(len(context.candidates)) if weights is None else weights


def best(scores: Array, rng: np.random.Generator) -> int:
    """The highest score's position. Scores equal but for rounding are a tie, for `rng` to break."""
    most = scores.max()
    tied = np.flatnonzero(scores >= most - 1e-9 * abs(most))
    return int(tied[rng.integers(len(tied))] if len(tied) > 1 else tied[0])
