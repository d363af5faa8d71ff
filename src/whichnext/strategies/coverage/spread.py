"""The first picks, before a model can be fitted."""

from dataclasses import dataclass

import numpy as np

from whichnext.arrays import Array, Features, Positions, squared_distances, stack
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.batch.nearest import Centres
from whichnext.strategies.batch.shortlist import best, filled, reference, weights_of
from whichnext.strategies.context import Context
from whichnext.strategies.random import Random

OFFERED, COVERED = 1000, 500  # rows to choose among, and rows that stand for all
MOST_PICKS = 2000  # the work grows with their square, and so many cover well at random
EDGE = 6.0


@dataclass(frozen=True)
class Spread(Strategy):
    """Cover a pool with the centres of its clusters, and a space with an even design."""

    needs_model = False

    def select(self, context: Context, n: int) -> Selection:
        if n > MOST_PICKS:
            return filled(context, self.select(context, MOST_PICKS), Random(), n)
        offered = _offered(context, max(OFFERED, 2 * n))
        rows, seen = context.candidates[offered], stack([context.pending, context.tried])
        design = (_Projections if context.domain.is_space else _Medoids)(context, rows, seen)
        weights = weights_of(context.among(offered))
        picks: list[int] = []
        scores = []
        for _ in range(n):
            worth = np.maximum(design.gains, 1e-100) * weights
            worth[picks] = -1
            picks.append(best(worth, context.rng))
            scores.append(worth[picks[-1]])
            design.take(picks[-1])
        return Selection(offered[picks], np.array(scores))


class _Medoids:
    """A row gains by how much it shortens the squared distances to the nearest row taken."""

    def __init__(self, context: Context, rows: Features, seen: Features) -> None:
        covered = context.embed(reference(context, max(COVERED, rows.shape[0] // 2)))
        self.between = squared_distances(context.embed(rows), covered)  # (rows, covered)
        self.nearest = np.full(covered.shape[0], self.between.max() + 1e-12)
        if seen.shape[0]:
            self.nearest = Centres(context.embed(seen)).nearest(covered)
        self.gains = np.maximum(self.nearest - self.between, 0).mean(axis=1)

    def take(self, at: int) -> None:
        won = np.flatnonzero(self.between[at] < self.nearest)  # only these change any gain
        before, after = self.nearest[won], self.between[at, won]
        self.gains -= (before - self.between[:, won].clip(after, before)).sum(axis=1) / len(
            self.nearest
        )
        self.nearest[won] = after


class _Projections:
    """The centre, then maximum projection (Joseph et al. 2015), which spreads each input too.

    Cluster centres would huddle in the middle of a box of more than a few dimensions.
    """

    def __init__(self, context: Context, rows: Features, seen: Features) -> None:
        self.Z = context.domain.unit(rows)
        self.starts = [group.start for group in context.domain.groups]
        # Far from the middle, the edges cover less of the space.
        numbers = self.Z[:, context.domain.mask("number")] - 0.5
        self.inside = -EDGE * (numbers**2).sum(axis=1)
        self.crowding = np.full(len(self.Z), -np.inf)  # its logarithm
        self.gains = np.exp(self.inside / len(self.starts))
        for row in context.domain.unit(seen) if seen.shape[0] else ():
            self._add(row)

    def take(self, at: int) -> None:
        self._add(self.Z[at])

    def _add(self, row: Array) -> None:
        gaps = np.add.reduceat((self.Z - row) ** 2, self.starts, axis=1)
        self.crowding = np.logaddexp(self.crowding, -np.log(gaps.clip(max=1) + 0.01).sum(axis=1))
        self.gains = np.exp((self.inside - self.crowding) / len(self.starts))


def _offered(context: Context, size: int) -> Positions:
    """A sample of the candidates. A space lists its centre first, and that must not be missed."""
    if context.candidates.continuous:
        return np.arange(min(size, len(context.candidates)))
    return context.candidates.sample(size, context.rng)
