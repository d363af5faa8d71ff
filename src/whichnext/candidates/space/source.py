"""A space as a learner's source. Ids count the points that have been asked for or added."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Features, Positions, Scores
from whichnext.candidates.rows import Rows
from whichnext.candidates.source import Wanted
from whichnext.candidates.space.offer import SpaceRows
from whichnext.candidates.space.reading import codes_of, read_columns
from whichnext.candidates.space.region import Region
from whichnext.features.containers import Plain, as_table
from whichnext.features.domain import Domain
from whichnext.seeds import generator

if TYPE_CHECKING:
    from whichnext.candidates.space.definition import Space

EVEN, EVEN_BESIDE_NEAR, NEAR = 999, 512, 256  # points in an offer


class SpaceSource:
    """A `Source`."""

    def __init__(self, space: Space, price: Callable[[Array], Scores] | None, raw: bool) -> None:
        self.space, self._axes, self._price, self._raw = space, space.axes, price, raw
        self._given: list[dict[str, Any]] = []
        self._used: dict[int, dict[str, Any]] = {}  # where the inputs really used differ
        self._codes = np.empty((16, len(self._axes)))  # of the inputs used, with room to grow

    def __len__(self) -> int:
        return len(self._given)

    @cached_property
    def domain(self) -> Domain:
        axes = self._axes

        def draw_sample() -> Features:
            return axes.features(self.space.points(2 * EVEN, generator(0, "sample")))

        encode = (lambda rows: axes.features(self._read(rows))) if self._raw else None
        return Domain(axes.groups(), axes.feature_range, draw_sample, True, encode)

    def encode(self, rows: Any) -> Features:
        if self._raw:
            return as_table(read_columns(rows, self.space.variables))
        return self._axes.features(self._read(rows))

    def features(self, ids: Positions) -> Features:
        return self._frame(self.rows(ids)) if self._raw else self._axes.features(self._codes[ids])

    def rows(self, ids: Positions) -> list[dict[str, Any]]:
        return [dict(self._used.get(i, self._given[i])) for i in map(int, ids)]

    def table(self, ids: Positions) -> pl.DataFrame:
        return self._frame(self.rows(ids))

    def plain(self, rows: Any, ids: Positions | None = None) -> Plain:
        defaults = None if ids is None else self.rows(ids)
        return {"columns": read_columns(rows, self.space.variables, defaults)}

    def append(self, rows: Plain) -> None:
        first = len(self)
        self._given.extend(_dicts(rows))
        if len(self) > len(self._codes):
            self._codes = np.resize(self._codes, (2 * len(self), len(self._axes)))
        self._recode(np.arange(first, len(self)))

    def replace(self, ids: Positions, rows: Plain | None) -> None:
        for i in ids.tolist():
            self._used.pop(i, None)
        if rows is not None:
            self._used.update(zip(ids.tolist(), _dicts(rows), strict=True))
        self._recode(ids)

    def offer(self, wanted: Wanted, rng: np.random.Generator) -> Rows:
        n, closed, promising = wanted.n, wanted.closed, wanted.promising
        region, keys = self.space.region(wanted.fixed), self._axes.keys
        tried = np.sort(keys(self._codes[closed]))

        def is_open(V: Array) -> Array:
            marks = keys(V)
            fresh = np.searchsorted(tried, marks) == np.searchsorted(tried, marks, "right")
            if self._price is not None and wanted.price_limit < np.inf:
                fresh &= self._price(V) <= wanted.price_limit
            return fresh

        if region.is_small:
            points = region.everything()
            points = even = points[is_open(points)]
        else:
            size = max(EVEN_BESIDE_NEAR if len(promising) else EVEN, 2 * n)
            points = even = self._fill(region, size, n, closed, is_open, rng)
            if len(promising):
                centres = self._codes[rng.choice(promising, NEAR)].clip(region.lower, region.upper)
                near = region.keep(region.near(centres, rng))
                points = self._axes.distinct(np.vstack([even, near[is_open(near)]]))
        offer = SpaceRows(region, points, len(even), self._show, is_open, self._price)
        if (price := self._price) is not None and offer.continuous:
            offer.cheapness = lambda X: 1 / price(self._read(X) if self._raw else self._unshow(X))
        return offer

    def costs(self, ids: Positions) -> Scores | None:
        return None if self._price is None else self._price(self._codes[ids])

    def claim(self, offer: Rows, positions: Positions) -> tuple[Positions, Plain | None]:
        assert isinstance(offer, SpaceRows)
        rows = self._axes.rows(offer.points[positions])
        return len(self) + np.arange(len(rows)), {"columns": self._columns(rows)}

    def _fill(
        self,
        region: Region,
        size: int,
        n: int,
        closed: Positions,
        is_open: Callable[[Array], Array],
        rng: np.random.Generator,
    ) -> Array:
        """About `size` open points, the centre first. The search goes on while there are few."""
        points = self._codes[:0]
        known = np.vstack([self._codes[closed], self.space.example]).clip(
            region.lower, region.upper
        )
        for lots, found in enumerate(region.search(size, known, rng)):
            if not lots:
                found = np.vstack([region.centre(found), found])
            points = self._axes.distinct(np.vstack([points, found[is_open(found)]]))
            if len(points) >= max(n, size // 4 if lots < 3 else 1):
                break
        return points[: size + 1]

    def _show(self, V: Array) -> Features:
        if self._raw:
            return self._frame(self._axes.rows(self._axes.snap(V)))
        return self._axes.features(V)

    def _unshow(self, X: Features) -> Array:
        return self._axes.from_features(X).clip(self._axes.low, self._axes.high)

    def _read(self, rows: Any) -> Array:
        return codes_of(read_columns(rows, self.space.variables), self.space.variables)

    def _columns(self, rows: list[dict[str, Any]]) -> dict[str, list[Any]]:
        return {name: [row[name] for row in rows] for name in self.space.variables}

    def _frame(self, rows: list[dict[str, Any]]) -> pl.DataFrame:
        if not rows:  # keeps the columns' types
            return self._frame(self._axes.rows(self.space.example))[:0]
        return as_table(self._columns(rows))

    def _recode(self, ids: Positions) -> None:
        self._codes[ids] = codes_of(self._columns(self.rows(ids)), self.space.variables)


def _dicts(rows: Plain) -> list[dict[str, Any]]:
    columns = rows["columns"]
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
