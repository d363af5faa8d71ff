"""A pool of rows. An id is a row's position, for ever; added rows take the next ids."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from whichnext import seeds
from whichnext.arrays import Array, Features, Packed, Positions, Scores, is_sparse, stack
from whichnext.candidates import allowing, copies
from whichnext.candidates.aligning import align
from whichnext.candidates.places import Places
from whichnext.candidates.rows import Rows
from whichnext.candidates.source import Wanted
from whichnext.errors import InputError
from whichnext.features import containers
from whichnext.features.columns import numbers
from whichnext.features.containers import Plain, Table, joined
from whichnext.features.domain import SAMPLE_ROWS, Domain, column_range, sample_positions
from whichnext.features.encoder import Encoder
from whichnext.features.encoding import Encoding

_OF_ALL_ROWS = (
    "encoder", "domain", "_extra_table", "_extra_matrix", "_whole_matrix",
    "_keys", "_copy_groups", "_prices",
)  # fmt: skip


class Pool:
    """A `Source`. The user's rows are never copied; added and changed rows are kept beside them."""

    def __init__(
        self, rows: Any, encoding: Encoding | None = None, costs: Any = None, raw: bool = False
    ) -> None:
        """`costs` names a column or prices each row. `raw` leaves encoding to the model."""
        rows = containers.snapshot(rows)
        self._table = containers.as_table(rows)
        self._original = self._table if isinstance(rows, Mapping | pl.LazyFrame) else rows
        self._is_frame = isinstance(self._table, pl.DataFrame)
        self._raw = raw and not is_sparse(self._table)
        self._extra: list[Table] = []
        self._places = Places(self._table.shape[0])
        self._encoded: tuple[Encoder, Features] | None = None
        self.encoding = encoding or Encoding()
        if is_sparse(self._table) and self.encoding.names_columns:
            raise InputError("A sparse matrix is used as it is. Leave the encoding's columns out.")
        self._costs = costs
        if isinstance(costs, str):
            allowing.column(self._table, costs)
            self.encoding = replace(self.encoding, ignore=(*self.encoding.ignore, costs))
        elif costs is not None and np.shape(costs) != (len(self),):
            raise InputError(f"Give one cost for each of the {len(self)} candidates.")
        if not self._table.shape[1]:
            raise InputError("There is no input column to learn from.")

    def __len__(self) -> int:
        return len(self._places)

    @cached_property
    def encoder(self) -> Encoder:
        gaps = not self._is_frame and not np.isfinite(self._keys).all()
        if gaps and is_sparse(self._table):
            raise InputError("The sparse matrix holds NaN or infinity. Replace those entries.")
        return Encoder.fit([self._table, *self._extra], self.encoding, gaps)

    @cached_property
    def domain(self) -> Domain:
        def find_range() -> tuple[Array, Array]:
            ranges = [column_range(X) for X in (self._matrix, self._extra_matrix) if X.shape[0]]
            return np.min(ranges, axis=(0, 1)), np.max(ranges, axis=(0, 1))

        def draw_sample() -> Features:
            if (
                len(self) <= SAMPLE_ROWS
                and not self._extra
                and isinstance(self._matrix, np.ndarray)
            ):
                return np.broadcast_to(self._matrix, self._matrix.shape)  # read-only, and no copy
            return self._matrix_of(sample_positions(len(self)))

        encode = (lambda rows: self.encoder.encode(self._aligned(rows))) if self._raw else None
        return Domain(self.encoder.groups, find_range, draw_sample, encode=encode)

    def encode(self, rows: Any) -> Features:
        table = self._aligned(rows)
        return self._for_pipeline(table) if self._raw else self.encoder.encode(table)

    def features(self, ids: Positions) -> Features:
        if not self._raw:
            return self._matrix_of(ids)
        if (
            hasattr(self._original, "iloc")
            and self._original.ndim == 2
            and self._places.are_own(ids)
        ):
            used = [str(label) not in self.encoding.ignore for label in self._original.columns]
            return self._original.iloc[ids, used]
        return self._for_pipeline(self.table(ids))

    def table(self, ids: Positions) -> Table:
        return self._places.gather(self._table, self._extra_table, ids)

    def rows(self, ids: Positions) -> Any:
        if self._places.are_own(ids):
            return containers.take_original(self._original, ids)
        return containers.like(self._original, self.table(ids))

    def plain(self, rows: Any, ids: Positions | None = None) -> Plain:
        table = self._aligned(rows, None if ids is None else self.table(ids))
        if not self._is_frame and np.isinf(table.data if is_sparse(table) else table).any():
            raise InputError("These rows hold infinity. Give finite numbers.")
        if is_sparse(table) and np.isnan(table.data).any():
            raise InputError("The sparse matrix holds NaN. Replace those entries.")
        return containers.to_plain(table)

    def append(self, rows: Plain) -> None:
        self._places.add(self._store(rows))

    def replace(self, ids: Positions, rows: Plain | None) -> None:
        if rows is not None:
            self._store(rows)
            self._places.change(ids)
        elif self._places.restore(ids):
            self._forget()

    def offer(self, wanted: Wanted, rng: np.random.Generator) -> Rows:
        allowed = np.ones(len(self), dtype=bool)
        allowed[wanted.closed] = False
        prices = self._prices
        if prices is not None:
            allowed = allowing.affordable(allowed, prices, wanted.price_limit)
        for name, value in wanted.fixed.items():
            allowed &= allowing.holding(self.table(np.arange(len(self))), name, value)
        everyone = np.flatnonzero(allowed)
        ids: Positions = everyone
        salt = seeds.salt(rng)
        if self._copy_groups is not None and len(ids):
            lots = seeds.lots(everyone, salt)
            ids = copies.distinct_first(
                self._copy_groups, everyone, wanted.closed, wanted.n, prices, lots
            )
        beyond = len(everyone) and everyone[-1] >= self._places.given
        if self._raw and (beyond or self._is_frame):
            matrix = self.features(np.arange(len(self)))
        elif beyond:
            matrix = self._whole_matrix
        else:
            matrix = self._table if self._raw else self._matrix
        return Rows(matrix, ids, everyone, salt, prices)

    def costs(self, ids: Positions) -> Scores | None:
        return None if self._prices is None else self._prices[ids]

    def claim(self, offer: Rows, positions: Positions) -> tuple[Positions, Plain | None]:
        return offer.index[positions], None

    @property
    def _matrix(self) -> Features:
        """Outlives added rows that leave the encoder as it was."""
        if self._encoded is None or (
            self._encoded[0] is not self.encoder and self._encoded[0] != self.encoder
        ):
            self._encoded = self.encoder, self.encoder.compact(self._table)
        return self._encoded[1]

    @cached_property
    def _extra_table(self) -> Table:
        return joined(self._extra or [self._table[:0]])

    @cached_property
    def _extra_matrix(self) -> Features:
        return self.encoder.transform(self._extra_table) if self._extra else self._matrix[:0]

    @cached_property
    def _whole_matrix(self) -> Features:
        """A row for each id. It is a copy, so only for where added rows are on offer."""
        own, extra, ids = self._matrix, self._extra_matrix, np.arange(len(self))
        if isinstance(own, Packed):
            return Packed(self._places.gather(own.cells, type(own.cells)(extra), ids))
        return self._places.gather(own, extra, ids)

    @cached_property
    def _own_keys(self) -> Array:
        return copies.fingerprints(self._inputs(self._table), self._table)

    @cached_property
    def _keys(self) -> Array:
        """Of the user's rows, then of the extra ones."""
        if not self._extra:
            return self._own_keys
        if self._is_frame:  # hashes depend on the column types, which added rows may widen
            both = joined([self._table, self._extra_table])
            return copies.fingerprints(self._inputs(both), both)
        return np.append(self._own_keys, copies.fingerprints(self._extra_table, self._table))

    @cached_property
    def _copy_groups(self) -> Positions | None:
        keys = self._keys
        if not self._is_frame and self.encoder.codecs:  # NaN equals nothing, so use the filled rows
            own = getattr(self._matrix, "cells", self._matrix)
            keys = copies.fingerprints(stack([own, self._extra_matrix]), own)
        return copies.copy_groups(
            keys[self._places.of(np.arange(len(self)))] if self._extra else keys
        )

    @cached_property
    def _prices(self) -> Scores | None:
        if isinstance(self._costs, str):
            return numbers(self.table(np.arange(len(self)))[self._costs])
        if self._costs is None:
            return None
        given = np.asarray(self._costs, dtype=float)
        # An added row costs what a copy of it does, if there is one, and otherwise the average.
        groups = np.arange(len(self)) if self._copy_groups is None else self._copy_groups
        by_group = np.full(len(self), np.nanmean(given))
        by_group[groups[: len(given)]] = given
        return np.append(given, by_group[groups[len(given) :]])

    def _store(self, rows: Plain) -> int:
        """Keeps them as extra rows, and gives their number."""
        self._extra.append(self._aligned(containers.from_plain(rows)))
        self._forget()
        return int(self._extra[-1].shape[0])

    def _forget(self) -> None:
        for name in _OF_ALL_ROWS:
            self.__dict__.pop(name, None)

    def _matrix_of(self, ids: Positions) -> Features:
        return self._places.gather(self._matrix, self._extra_matrix, ids)

    def _aligned(self, rows: Any, defaults: Table = None) -> Table:
        return align(rows, self._table, self.encoding, defaults)

    def _inputs(self, table: Table) -> Table:
        return table.drop(self.encoding.ignore, strict=False) if self._is_frame else table

    def _for_pipeline(self, table: Table) -> Features:
        if not self._is_frame:
            return table
        if self._extra:  # any two parts must stack, and added rows may have widened a column
            table = joined([self._table[:0], self._extra_table[:0], table])
        rows = containers.like(self._original, self._inputs(table))
        return rows if getattr(rows, "ndim", 1) == 2 else self._inputs(table)
