"""Greedy k-center (Sener and Savarese 2018): cover the pool with the smallest radius."""

from dataclasses import dataclass, replace

import numpy as np

from whichnext.arrays import Features, Positions, Scores, stack, top
from whichnext.strategies.base import Selection, Strategy
from whichnext.strategies.batch.nearest import Centres, covered
from whichnext.strategies.batch.shortlist import best, weights_of
from whichnext.strategies.context import Context

WATCHED = 1024  # rows whose distances are kept up to date after every pick


@dataclass(frozen=True)
class CoreSet(Strategy):
    """Take the row farthest from every labelled or chosen one. Its score is that distance.

    Distances are the model's own. Without `uses_model` each input counts by its range.
    """

    uses_model: bool = True
    goals = ("classify", "find", "regress", "optimise", "several")
    needs_model = False
    only_distances = True

    def for_default_model(self) -> Strategy:
        """The default models shrink the inputs that seem idle, and these would go uncovered."""
        return replace(self, uses_model=False)

    def select(self, context: Context, n: int) -> Selection:
        search = _Search(context if self.uses_model else replace(context, outcomes=()))
        while len(search.picks) < n:
            search.advance(n)
        return Selection(np.array(search.picks), np.array(search.scores))


class _Search:
    """Exact without a pass for each pick: distances only shrink, so old ones are upper bounds."""

    def __init__(self, context: Context) -> None:
        self.context, self.weights = context, weights_of(context)
        self.picks: list[int] = []
        self.scores: list[float] = []
        self.centres = covered(context)
        if self.centres is None:
            self.picks.append(
                best(context.rng.random(len(self.weights)) * self.weights, context.rng)
            )
            self.centres = self._embedded(np.array(self.picks))
        rough = Centres(self.centres, np.float32)
        squared = context.candidates.map(lambda X: rough.nearest(context.embed(X), at_most=True))
        self.bounds = np.sqrt(squared, dtype=float) * self.weights
        if self.picks:  # a random start is scored by the radius that it leaves
            self.scores.append(self.bounds.max())
            self.bounds[self.picks] = -1

    def advance(self, n: int, refreshed: bool = False) -> None:
        """Pick among the rows with the highest bounds, while no other row can beat them."""
        leaders = top(self.bounds, WATCHED + 1, self.context.rng)
        bar = self.bounds[leaders[WATCHED]] if len(leaders) > WATCHED else 0
        watched = np.sort(leaders[:WATCHED])
        watched = watched[self.bounds[watched] >= 0]
        Z, weights = self._embedded(watched), self.weights[watched]
        gains = self._exact(Z) * weights
        if gains.max() < bar and not refreshed:
            self._refresh(np.flatnonzero(self.bounds > gains.max()))
            self.advance(n, refreshed=True)
            return
        bar = min(bar, gains.max())  # after a refresh, only rounding can put the bar higher
        among, chosen = Centres(Z), []
        while len(self.picks) < n and gains.max() >= max(bar, 0):
            chosen.append(at := best(gains, self.context.rng))
            self.picks.append(watched[at])
            self.scores.append(gains[at])
            np.minimum(gains, np.sqrt(among.squared(Z[at : at + 1])[:, 0]) * weights, out=gains)
            gains[at] = -1
        self.bounds[watched] = gains
        self.centres = stack([self.centres, Z[chosen]])

    def _refresh(self, stale: Positions) -> None:
        rows = self.context.candidates.subset(stale)
        exact = rows.map(lambda X: self._exact(self.context.embed(X)))
        self.bounds[stale] = exact * self.weights[stale]

    def _exact(self, Z: Features) -> Scores:
        return np.sqrt(Centres(self.centres).nearest(Z))

    def _embedded(self, positions: Positions) -> Features:
        return self.context.embed(self.context.candidates[positions])
