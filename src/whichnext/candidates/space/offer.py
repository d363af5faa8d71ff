"""The candidates of a space during one ask: a sample, and the search between its points."""

from collections.abc import Callable

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scorer, Scores, squared_norms, stack, top
from whichnext.blocks import map_blocks
from whichnext.candidates.rows import Rows, checked
from whichnext.candidates.space.climbing import Climb
from whichnext.candidates.space.region import Region

STARTS = 4
APART = 0.1  # in U; starts closer than this would climb the same hill


class SpaceRows(Rows):
    """The first `even` rows fill the space evenly; the rest lie near the best results so far."""

    def __init__(
        self,
        region: Region,
        points: Array,
        even: int,
        show: Callable[[Array], Features],
        is_open: Callable[[Array], Array],
        price: Callable[[Array], Scores] | None,
    ) -> None:
        """`show` makes what a model takes; `is_open` finds untried, affordable points."""
        super().__init__(show(points))
        self.points, self.continuous = points, not region.is_small
        self._region, self._even, self._show, self._is_open = region, even, show, is_open
        self._price = price
        if price is not None and not self.continuous:
            self.prices = price(points)
        self._taken: list[int] = []  # positions that `best` has returned

    @property
    def population(self) -> Rows:
        return Rows(self.matrix, self.index[: self._even]) if self.continuous else self

    def price_of(self, positions: Positions) -> Scores | None:
        return None if self._price is None else self._price(self.points[positions])

    def best(self, score: Scorer, rng: np.random.Generator) -> tuple[int, float]:
        """Climb from the best rows. No position is returned twice while there are others."""
        if not self.continuous:
            return super().best(score, rng)
        region, axes = self._region, self._region.axes
        taken = axes.keys(self.points[self._taken])

        def value(V: Array) -> Scores:
            X = self._show(V)  # most calls are too small to repay setting up the blocks
            return checked(score(X) if len(V) <= 1024 else map_blocks(score, X))

        def usable(V: Array) -> Array:
            fresh = self._is_open(V) & region.allows(V)
            return fresh & ~np.isin(axes.keys(V), taken) if len(taken) else fresh

        V = np.delete(self.points, self._taken, axis=0) if len(taken) < len(self) else self.points
        values = value(V)
        starts = _leaders(axes.unit(V), values, rng)
        point, best = Climb(region, value, usable).run(V[starts], values[starts], rng)
        self._taken.append(self._position(point))
        return self._taken[-1], best

    def _position(self, point: Array) -> int:
        keys = self._region.axes.keys
        for same in np.flatnonzero(keys(self.points) == keys(point[None])):
            return int(same)
        self.points = np.vstack([self.points, point])
        self.matrix = stack([self.matrix, self._show(point[None])])
        self.index = np.arange(len(self.points))
        return len(self) - 1


def _leaders(U: Array, values: Scores, rng: np.random.Generator) -> Array:
    """Positions of the best points that lie apart."""
    order = top(values, 128, rng)
    U, apart = U[order], np.ones(len(order), dtype=bool)
    picks: list[int] = []
    while apart.any() and len(picks) < STARTS:
        picks.append(int(apart.argmax()))
        apart &= squared_norms(U - U[picks[-1]]) > APART**2
    return order[picks]
