"""The best rows of a folder, found block by block.

Rows are ordered by score, then by lot, and among copies the best stands for all.
None of that depends on how the rows are cut into blocks, so merging the blocks' shortlists in any
order gives the shortlist of the whole.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from whichnext import seeds
from whichnext.arrays import Array, Features, Positions, Scorer, Scores
from whichnext.blocks import map_blocks
from whichnext.candidates import allowing, copies
from whichnext.candidates.folder.files import Block, detached, inside
from whichnext.candidates.rows import PerCost, checked
from whichnext.candidates.source import Wanted
from whichnext.features.columns import numbers
from whichnext.features.containers import joined

ENCODED_CELLS = 2**20


@dataclass(frozen=True)
class Found:
    ids: Positions
    scores: Scores
    rows: pl.DataFrame

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, positions: Positions) -> Found:
        return Found(self.ids[positions], self.scores[positions], self.rows[positions])

    @classmethod
    def joined(cls, parts: Sequence[Found]) -> Found:
        return cls(
            np.concatenate([part.ids for part in parts]),
            np.concatenate([part.scores for part in parts]),
            pl.concat([part.rows for part in parts], how="vertical_relaxed", rechunk=True),
        )


@dataclass(frozen=True)
class Shortlist:
    """One pass over the folder. It travels to the workers of a cluster, so it holds little."""

    wanted: Wanted
    tried: pl.DataFrame  # the closed ids' rows
    where: pl.Expr | None
    ignore: Sequence[str]
    salt: int
    encode: Callable[[pl.DataFrame], Features]
    width: int  # of encoded rows
    size: int
    cost: str | None
    per_cost: PerCost | None = None
    score: Scorer | None = None  # with none, the lots decide, and copies are listed as well
    share: float = 1.0  # only this share of the rows, those with the lowest lots, is looked at

    def __call__(self, block: Block) -> Found:
        return self.of_rows(block.read(), block.first)

    def of_rows(self, frame: pl.DataFrame, first: int) -> Found:
        ids = first + np.arange(len(frame))
        allowed = np.ones(len(frame), dtype=bool)
        if self.share < 1:
            allowed = seeds.lots(ids, self.salt) < np.uint64(self.share * 2**64)
        allowed[inside(self.wanted.closed, first, len(frame))] = False
        for name, value in self.wanted.fixed.items():
            allowed &= allowing.holding(frame, name, value)
        if self.where is not None:
            allowed &= frame.select(self.where.fill_null(False)).to_series().to_numpy()
        if (prices := self.prices(frame)) is not None:
            allowed = allowing.affordable(allowed, prices, self.wanted.price_limit, first)
        if not allowed.all():
            ids, frame = ids[allowed], frame.filter(allowed)
        scores: Scores = np.zeros(len(ids))
        if self.score is not None and len(ids):
            rows = int(np.clip(ENCODED_CELLS // self.width, 1024, 2**17))
            scores = checked(map_blocks(self._scores, frame, rows))
            if self.per_cost is not None and prices is not None:
                scores = self.per_cost(scores, prices[allowed])
        kept = self._best(Found(ids, scores, frame))
        return Found(ids[kept], scores[kept], detached(frame, kept))

    def merge(self, parts: Iterable[Found]) -> Found:
        waiting: list[Found] = []
        for part in parts:
            waiting.append(part)
            if sum(map(len, waiting)) > 8 * self.size:
                waiting = [self._merged(waiting)]
        return self._merged(waiting)

    def prices(self, rows: pl.DataFrame) -> Scores | None:
        return None if self.cost is None else numbers(rows[self.cost])

    def keys(self, rows: pl.DataFrame) -> tuple[Array, Array]:
        """Fingerprints of these rows, and of the tried ones."""
        both = joined([rows, self.tried]).drop(self.ignore)
        keys = copies.fingerprints(both, both)
        return keys[: len(rows)], keys[len(rows) :]

    def _scores(self, rows: pl.DataFrame) -> Scores:
        assert self.score is not None
        return map_blocks(self.score, self.encode(rows))

    def _merged(self, parts: Sequence[Found]) -> Found:
        together = Found.joined(parts)
        return together[self._best(together)]

    def _best(self, found: Found) -> Positions:
        """Positions of the `size` best rows that are distinct and untried, best first."""
        reach = 2 * self.size
        while True:  # look further down only where copies crowd the top
            near = np.arange(len(found))
            if reach < len(found):
                near = np.flatnonzero(found.scores >= np.partition(found.scores, -reach)[-reach])
            lots = seeds.lots(found.ids[near], self.salt)
            by_lot = near[np.argsort(lots)]
            by_lot = (
                by_lot[np.argsort(-found.scores[by_lot], kind="stable")] if self.cost else by_lot
            )
            keys, tried = self.keys(found.rows[by_lot])
            fresh = np.unique(keys, return_index=True)[1]
            distinct = by_lot[np.sort(fresh[~np.isin(keys[fresh], tried)])]
            if len(distinct) >= self.size or len(near) == len(found):
                break
            reach *= 16
        best = distinct[np.argsort(-found.scores[distinct], kind="stable")[: self.size]]
        return best if self.score is not None else np.union1d(best, by_lot[: self.size])
