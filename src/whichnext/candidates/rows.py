"""The candidates that a strategy sees during one ask."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features, Positions, Scorer, Scores, dense, take, top
from whichnext.blocks import map_blocks
from whichnext.errors import FitError

# Samples of a large pool come from the rows with the lowest lots, which can be found in blocks.
HAND = 20_000
PerCost = Callable[[Scores, Scores], Scores]  # of scores and prices


class Rows:
    """Features of the open candidates, at positions 0..len-1, gathered only when needed.

    `rows[positions]` gives a matrix, `rows[:]` all of them (a copy, so not for large pools),
    and `rows.map(f)` applies f block by block.
    """

    continuous = False  # true in a space, where `best` can make up points between the rows
    cheapness: Scorer | None = None  # there it stands in for `costs`, as new points have prices too

    def __init__(
        self,
        matrix: Features,
        index: Positions | None = None,
        everyone: Positions | None = None,
        salt: int | None = None,
        prices: Scores | None = None,
    ) -> None:
        self.matrix = matrix
        self.index = np.arange(matrix.shape[0]) if index is None else index
        self._everyone = everyone
        self.salt, self.prices = salt, prices  # a price for each row of the matrix

    @property
    def population(self) -> Rows:
        """Every open row, with the copies that are not on offer. Averages are taken over this."""
        index = self.index if self._everyone is None else self._everyone
        return Rows(self.matrix, index, None, self.salt, self.prices)

    @property
    def costs(self) -> Scores | None:
        """What scores are to be divided by."""
        return None if self.prices is None else self.prices[self.index]

    def price_of(self, positions: Positions) -> Scores | None:
        return None if self.prices is None else self.prices[self.index[positions]]

    @property
    def total(self) -> int:
        """How many rows these stand for: more than their number where the rest are on disk."""
        return len(self)

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, positions: Any) -> Features:
        return take(self.matrix, np.atleast_1d(self.index[positions]))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(dense(self[:]), dtype=dtype)

    def map(self, function: Callable[[Features], Array], rows: int = 0) -> Array:
        """`function(self[:])` in blocks on all cores, for a function that treats rows alone."""
        if len(self) > 0.9 * self.matrix.shape[0]:  # slices cost less than the few spare rows
            return map_blocks(function, self.matrix, rows)[self.index]
        return map_blocks(
            lambda index: function(take(self.matrix, index)), self.index, rows or 4096
        )

    def subset(self, positions: Positions) -> Rows:
        """Only these candidates, renumbered from 0. In a space they can no longer be refined."""
        return Rows(self.matrix, self.index[positions], self.population.index, None, self.prices)

    def sample(self, size: int, rng: np.random.Generator) -> Positions:
        """All positions if there are at most `size`; otherwise that many, drawn evenly."""
        if len(self) <= size:
            return np.arange(len(self))
        from_hand = self.salt is not None and size <= HAND < len(self)
        return np.sort(rng.choice(self._hand if from_hand else len(self), size, replace=False))

    def lots(self, positions: Positions | slice) -> Array:
        return seeds.lots(self.index[positions], self.salt or 0)

    @cached_property
    def _hand(self) -> Positions:
        return np.sort(np.argpartition(self.lots(slice(None)), HAND)[:HAND])

    def leaders(
        self, score: Scorer, size: int, rng: np.random.Generator, per_cost: PerCost | None = None
    ) -> tuple[Positions, Scores]:
        """The `size` best positions, best first, and their scores."""
        scores = checked(self.map(score))
        if per_cost is not None and (costs := self.costs) is not None:
            scores = per_cost(scores, costs)
        if self.salt is None:
            positions = top(scores, size, rng)
        else:
            size = min(size, len(scores))
            near = np.flatnonzero(scores >= np.partition(scores, -size)[-size])
            positions = near[np.argsort(-scores[near])]
            ordered = scores[positions]
            if (ordered[1:] == ordered[:-1]).any():  # sorting by two keys is ten times as slow
                positions = near[np.lexsort((self.lots(near), -scores[near]))[:size]]
        return positions, scores[positions]

    def best(self, score: Scorer, rng: np.random.Generator) -> tuple[int, float]:
        """The position with the highest score, and that score.

        A space searches between its rows and appends what it finds, so earlier positions hold.
        """
        positions, scores = self.leaders(score, 1, rng)
        return int(positions[0]), float(scores[0])


def checked(scores: Array) -> Scores:
    scores = np.asarray(scores, dtype=float)
    if np.isnan(scores).any():
        raise FitError("The strategy gave scores that are not numbers. Check the model's output.")
    return scores
