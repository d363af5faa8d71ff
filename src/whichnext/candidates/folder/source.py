"""A folder as a learner's source of rows."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from operator import methodcaller
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext import seeds
from whichnext.arrays import Features, Positions, Scores
from whichnext.candidates import allowing
from whichnext.candidates.aligning import align
from whichnext.candidates.folder import survey
from whichnext.candidates.folder.files import Files
from whichnext.candidates.folder.offer import FolderRows, Listed
from whichnext.candidates.folder.shortlist import Found, Shortlist
from whichnext.candidates.rows import HAND, Rows
from whichnext.candidates.source import Wanted
from whichnext.errors import IncompatibleError
from whichnext.features import containers
from whichnext.features.columns import Category, Number, numbers
from whichnext.features.containers import Plain, joined
from whichnext.features.domain import Domain, column_range, sample_positions
from whichnext.features.encoder import Encoder
from whichnext.features.encoding import Encoding


class Folder:
    """Candidates in Parquet files. With a Dask `scheduler`, its workers read and score them.

    Only rows that meet `where`, such as `pl.col("price") < 5`, are offered.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Files,
        scheduler: Any = None,
        *,
        where: pl.Expr | None = None,
    ) -> None:
        self.where = where
        self.files = path if isinstance(path, Files) else Files.open(Path(path), scheduler)

    def __len__(self) -> int:
        return len(self.files)

    def as_source(self, encoding: Encoding | None, costs: Any, raw: bool) -> FolderSource:
        if not isinstance(costs, str | None):
            raise IncompatibleError("Give the costs of a folder's rows as the name of a column.")
        return FolderSource(self.files, encoding or Encoding(), raw, self.where, costs)


class FolderSource:
    """A `Source`. Only rows that were asked for, answered or added stay in memory."""

    on_disk = True  # so nothing should ask for all its rows

    def __init__(
        self, files: Files, encoding: Encoding, raw: bool, where: pl.Expr | None, cost: str | None
    ) -> None:
        self.encoding, self._files, self._raw, self._where = encoding, files, raw, where
        self._layout = files.take(np.empty(0, dtype=np.intp))
        self._count, self._cost = len(files), cost
        if cost is not None:
            allowing.column(self._layout, cost)
            self.encoding = replace(encoding, ignore=(*encoding.ignore, cost))
        self._kept = self._layout
        self._places: dict[int, int] = {}  # in `_kept`, of rows as they were given
        self._changed: dict[int, int] = {}  # likewise, of the inputs that were really used
        self._witnesses: dict[Any, pl.DataFrame] = {}
        self.notes: list[str] = []  # what the user should know of the last batch

    def __len__(self) -> int:
        return self._count

    @cached_property
    def encoder(self) -> Encoder:
        """As if fitted on every row, though kinds, medians and words come from the sample."""
        rough = self._rough_encoder
        full = Encoder.fit([self._sample, self._witnessed], self.encoding)
        codecs = tuple(
            replace(codec, median=first.median)
            if isinstance(codec, Number) and isinstance(first, Number)
            else codec
            for codec, first in zip(full.codecs, rough.codecs, strict=True)
        )
        return replace(full, codecs=codecs)

    @cached_property
    def domain(self) -> Domain:
        # Worked out now, so that a model takes arrays to a cluster and not this source.
        transform = self.encoder.transform
        limits, sample = column_range(transform(self.telling)), transform(self._sample)
        encode = transform if self._raw else None
        return Domain(self.encoder.groups, lambda: limits, lambda: sample, encode=encode)

    def encode(self, rows: Any) -> Features:
        return self._show(align(rows, self._layout, self.encoding))

    def features(self, ids: Positions) -> Features:
        return self._show(self.rows(ids))

    def rows(self, ids: Positions) -> pl.DataFrame:
        listed = np.asarray(ids).tolist()
        if missing := [i for i in listed if i not in self._places]:
            self._keep(missing, self._files.take(np.array(missing)), self._places)
        return self._kept[np.array([self._changed.get(i, self._places[i]) for i in listed], int)]

    table = rows

    def plain(self, rows: Any, ids: Positions | None = None) -> Plain:
        defaults = None if ids is None else self.rows(ids)
        return containers.to_plain(align(rows, self._layout, self.encoding, defaults))

    def append(self, rows: Plain) -> None:
        table = align(containers.from_plain(rows), self._layout, self.encoding)
        self._keep(range(self._count, self._count + len(table)), table, self._places)
        self._count += len(table)
        self._forget()

    def replace(self, ids: Positions, rows: Plain | None) -> None:
        if rows is not None:
            table = align(containers.from_plain(rows), self._layout, self.encoding)
            self._keep(ids.tolist(), table, self._changed)
            self._forget()
        elif [self._changed.pop(i) for i in ids.tolist() if i in self._changed]:
            self._forget()

    def offer(self, wanted: Wanted, rng: np.random.Generator) -> Rows:
        for name in wanted.fixed:
            allowing.column(self._layout, name)
        size = max(HAND + 1, 16 * wanted.n)
        shortlist = Shortlist(
            wanted,
            self.rows(wanted.closed),
            self._where,
            self.encoding.ignore,
            seeds.salt(rng),
            self._show,
            self.domain.width,
            size,
            self._cost,
        )
        # A small share of the lots is enough, unless most rows are copies or ruled out.
        for share in dict.fromkeys((min(2 * size / len(self), 1.0), 1.0)):
            drawn = self._run(replace(shortlist, share=share))
            offer = FolderRows(drawn, shortlist, len(self) - len(wanted.closed))
            if len(offer) >= size:
                offer.run = self._run
                break
        return offer

    def costs(self, ids: Positions) -> Scores | None:
        return None if self._cost is None else numbers(self.rows(ids)[self._cost])

    def claim(self, offer: Rows, positions: Positions) -> tuple[Positions, Plain | None]:
        assert isinstance(offer, Listed)
        self.notes = []
        if isinstance(offer, FolderRows) and offer.run and not offer.searched:
            self.notes.append(
                f"The picks come from a random {len(offer):,} of the folder's rows. Only a "
                "strategy that scores each row alone, such as margin or ei, goes through them all."
            )
        found = offer.found[offer.index[positions]]
        self._keep(found.ids.tolist(), found.rows, self._places)
        return found.ids, None

    @property
    def _show(self) -> Callable[[pl.DataFrame], Features]:
        """Rows as the model takes them."""
        return methodcaller("drop", self.encoding.ignore) if self._raw else self.encoder.transform

    @cached_property
    def _sample(self) -> pl.DataFrame:
        ids = sample_positions(len(self))
        stored = self._files.take(ids[ids < len(self._files)])
        return joined([stored, self.rows(ids[len(stored) :])])

    @cached_property
    def _rough_encoder(self) -> Encoder:
        return Encoder.fit([self._sample], self.encoding)

    @property
    def telling(self) -> pl.DataFrame:
        """A few thousand rows that show every range, gap and level."""
        return joined([self._sample, self._witnessed])

    @cached_property
    def _witnessed(self) -> pl.DataFrame:
        """The telling rows that are not in the sample."""
        kinds = tuple(
            tuple(codec.name for codec in self._rough_encoder.codecs if isinstance(codec, kind))
            for kind in (Number, Category)
        )
        if kinds not in self._witnesses:
            self._witnesses[kinds] = survey.witnesses(self._files, *kinds)
        stored, sampled = self._witnesses[kinds], sample_positions(len(self))
        stored = stored.filter(~np.isin(stored[survey.ID], sampled)).drop(survey.ID)
        added = np.setdiff1d(np.arange(len(self._files), len(self)), sampled)
        others = self.rows(np.union1d(added, list(self._changed)).astype(int))
        return joined([stored, others])

    def _run(self, shortlist: Shortlist) -> Found:
        first = len(self._files)
        added = shortlist.of_rows(self.rows(np.arange(first, len(self))), first)
        return shortlist.merge(chain([added], self._files.each(shortlist)))

    def _keep(self, ids: Sequence[int], rows: pl.DataFrame, places: dict[int, int]) -> None:
        places.update(zip(ids, range(len(self._kept), len(self._kept) + len(rows)), strict=True))
        self._kept = pl.concat([self._kept, rows], how="vertical_relaxed", rechunk=True)

    def _forget(self) -> None:
        for name in ("encoder", "domain", "_sample", "_rough_encoder", "_witnessed"):
            self.__dict__.pop(name, None)
