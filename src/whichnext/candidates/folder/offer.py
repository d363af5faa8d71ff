"""A folder's candidates as a strategy sees them: a random hand, and the leaders on request."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whichnext import seeds
from whichnext.arrays import Array, Features, Positions, Scorer, Scores, stack
from whichnext.candidates import copies
from whichnext.candidates.folder.shortlist import Found, Shortlist
from whichnext.candidates.rows import PerCost, Rows


class Listed(Rows):
    """Rows that know their ids, which their places in the matrix are not."""

    def __init__(
        self, matrix: Features, index: Positions, found: Found, shortlist: Shortlist, total: int
    ) -> None:
        super().__init__(matrix, index, None, shortlist.salt, shortlist.prices(found.rows))
        self.found = found  # a row for each of the matrix's
        self._total = total

    @property
    def total(self) -> int:
        return self._total

    def lots(self, positions: Positions | slice) -> Array:
        return seeds.lots(self.found.ids[self.index[positions]], self.salt or 0)


class FolderRows(Listed):
    """It starts as the open rows with the lowest lots, which a pool in memory samples from too."""

    # Makes a pass over the folder. None where every distinct row is here already.
    run: Callable[[Shortlist], Found] | None = None
    searched = False

    def __init__(self, drawn: Found, shortlist: Shortlist, total: int) -> None:
        drawn = drawn[np.argsort(drawn.ids)]
        index: Positions = np.arange(len(drawn))
        keys = np.concatenate(shortlist.keys(drawn.rows))
        if len(drawn) and (groups := copies.copy_groups(keys)) is not None:
            tried = np.arange(len(drawn), len(keys))
            lots = seeds.lots(drawn.ids, shortlist.salt)
            n, prices = shortlist.wanted.n, shortlist.prices(drawn.rows)
            index = copies.distinct_first(groups, index, tried, n, prices, lots)
        super().__init__(shortlist.encode(drawn.rows), index, drawn, shortlist, total)
        self._drawn, self._shortlist = len(drawn), shortlist

    @property
    def population(self) -> Rows:
        index = np.arange(self._drawn)
        return Listed(self.matrix, index, self.found, self._shortlist, self.total)

    def leaders(
        self, score: Scorer, size: int, rng: np.random.Generator, per_cost: PerCost | None = None
    ) -> tuple[Positions, Scores]:
        """Rows found on disk are appended, so earlier positions hold."""
        if self.run is None:
            return super().leaders(score, size, rng, per_cost)
        self.searched = True
        best = self.run(replace(self._shortlist, size=size, score=score, per_cost=per_cost))
        new = best[np.flatnonzero(~np.isin(best.ids, self.found.ids[self.index]))]
        if len(new):
            self.index = np.append(self.index, len(self.found) + np.arange(len(new)))
            self.matrix = stack([self.matrix, self._shortlist.encode(new.rows)])
            self.found = Found.joined([self.found, new])
            self.prices = self._shortlist.prices(self.found.rows)
        ids = self.found.ids[self.index]
        order = np.argsort(ids)
        return order[np.searchsorted(ids, best.ids, sorter=order)], best.scores
