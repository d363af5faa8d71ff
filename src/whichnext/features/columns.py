"""How one column of numbers, categories or vectors becomes features."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl

from whichnext.arrays import Array, Features
from whichnext.errors import InputError
from whichnext.features.domain import sample_positions

MAX_LEVELS = 2000  # rarer levels than these many have no feature of their own
MANY_LEVELS = 50  # beyond these, nor has a level that only one row holds
DENSE_LEVELS = 200


class Codec(Protocol):
    """A frozen dataclass of plain data, so that it compares by value and can be saved as JSON."""

    @property
    def name(self) -> str: ...

    @property
    def layout(self) -> list[tuple[Any, int]]:
        """The kind and width of each `Group` that the column becomes."""

    def describe(self) -> str:
        """What the column is taken for, in a few words."""

    def transform(self, column: pl.Series) -> Features: ...


@dataclass(frozen=True)
class Number:
    """The value as it is. An empty cell takes the median, and a second feature flags it."""

    name: str
    median: float
    has_gaps: bool

    @classmethod
    def fit(cls, column: pl.Series) -> Number:
        values = numbers(column)
        gaps, sample = np.isnan(values), values[sample_positions(len(values))]
        known = values if np.isnan(sample).all() else sample
        median = 0.0 if gaps.all() else float(np.nanmedian(known))
        return cls(column.name, median, bool(gaps.any()))

    @property
    def layout(self) -> list[tuple[Any, int]]:
        return [("number", 1), ("missing", 1)][: 1 + self.has_gaps]

    def describe(self) -> str:
        return "a number, with empty cells flagged" if self.has_gaps else "a number"

    def transform(self, column: pl.Series) -> Features:
        values = numbers(column)
        gaps = np.isnan(values)
        filled = np.where(gaps, self.median, values) if gaps.any() else values
        return np.column_stack([filled, gaps]) if self.has_gaps else filled[:, None]


@dataclass(frozen=True)
class Category:
    """One feature for each level. An empty cell is a level; an unseen one is all zeros."""

    name: str
    levels: tuple[str, ...]

    @classmethod
    def fit(cls, column: pl.Series) -> Category:
        counts = _countable(column).alias("level").value_counts(name="count")
        counts = counts.with_columns(words(counts["level"])).group_by("level").sum()
        if len(counts) > MANY_LEVELS and (counts["count"] > 1).any():
            counts = counts.filter(pl.col("count") > 1)
        common = counts.sort("count", "level", descending=[True, False]).head(MAX_LEVELS)
        return cls(column.name, tuple(sorted(common["level"])))

    @property
    def layout(self) -> list[tuple[Any, int]]:
        return [("category", len(self.levels))]

    def describe(self) -> str:
        return f"a category of {len(self.levels):,} levels"

    def transform(self, column: pl.Series) -> Features:
        count = len(self.levels)
        if count > DENSE_LEVELS:
            return self.as_sparse(column)
        return np.eye(count + 1, count, dtype=np.float32)[self._codes(column)]

    def as_sparse(self, column: pl.Series) -> Features:
        from scipy import sparse

        return sparse.eye(len(self.levels) + 1, len(self.levels), format="csr")[self._codes(column)]

    def _codes(self, column: pl.Series) -> Array:
        """An unseen level's is one past the last."""
        column, codes = _countable(column), self._code_of
        distinct = column.unique()  # tidying every cell would take most of the time
        tidy = (codes.get(word, len(codes)) for word in words(distinct))
        by_cell = dict(zip(distinct, tidy, strict=True))
        if len(column) <= 1000:  # where a call of Polars costs more than the loop
            return np.array([by_cell[cell] for cell in column.to_list()], dtype=np.intp)
        return column.replace_strict(by_cell, return_dtype=pl.Int32).to_numpy()

    @cached_property
    def _code_of(self) -> dict[str, int]:
        return {level: code for code, level in enumerate(self.levels)}


@dataclass(frozen=True)
class Identifier:
    """A different word in every row, which tells a model nothing about any other row."""

    name: str

    @property
    def layout(self) -> list[tuple[Any, int]]:
        return []

    def describe(self) -> str:
        return "not used, since every row has its own value"

    def transform(self, column: pl.Series) -> Features:
        return np.empty((len(column), 0), dtype=np.float32)


@dataclass(frozen=True)
class Vectors:
    """The user's own embeddings: lists, or text such as "[0.1, 0.2]". An empty cell is zeros."""

    name: str
    width: int

    @classmethod
    def fit(cls, column: pl.Series) -> Vectors:
        lengths = _lists(column.drop_nulls().head(1000)).list.len()
        return cls(column.name, max(lengths.filter(lengths > 0).mode(), default=1))

    @property
    def layout(self) -> list[tuple[Any, int]]:
        return [("embedding", self.width)]

    def describe(self) -> str:
        return f"an embedding of {self.width:,} numbers"

    def transform(self, column: pl.Series) -> Features:
        lists = _lists(column)
        lengths = lists.list.len().fill_null(0).to_numpy()
        vectors = np.zeros((len(column), self.width), dtype=np.float32)
        whole = lengths == self.width
        if whole.any():
            vectors[whole] = lists.filter(whole).list.to_array(self.width).to_numpy()
        wrong = np.flatnonzero((~whole & (lengths > 0)) | ~np.isfinite(vectors).all(axis=1))
        if len(wrong):
            raise InputError(
                f"Column {self.name!r} holds vectors of {self.width} finite numbers, but the row "
                f"at position {wrong[0]} does not. Correct it or leave it empty."
            )
        return vectors


def _countable(column: pl.Series) -> pl.Series:
    if column.dtype not in (pl.String, pl.Categorical):
        return words(column)
    column = column.cast(pl.String)
    return column.fill_null("") if column.has_nulls() else column


def _lists(column: pl.Series) -> pl.Series:
    if not column.dtype.is_nested():
        column = words(column).str.extract_all(r"[^\s,;\[\]()]+")
    return column.cast(pl.List(pl.Float32), strict=False)


def unit_length(vector: Array) -> Array:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)


def numbers(column: pl.Series) -> Array:
    """Floats, with NaN for empty cells. Dates count days."""
    if column.dtype in (pl.Float64, pl.Float32, pl.Int64):  # each step in Polars costs 0.2 ms
        if not np.isinf(plain := np.asarray(column.to_numpy(), dtype=float)).any():
            return plain
    elif column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.epoch("ms") / 86_400_000
    elif column.dtype.is_temporal():
        column = column.to_physical()
    elif not column.dtype.is_numeric() and column.dtype != pl.Boolean:
        column = words(column).replace("", None)
    values = column.cast(pl.Float64, strict=False)
    wrong = (values.is_null() & column.is_not_null()) | values.is_infinite().fill_null(False)
    if wrong.any():
        row = int(wrong.arg_true()[0])
        raise InputError(
            f"Column {column.name!r} holds numbers, but the row at position {row} has "
            f"{column[row]!r}. Correct it or leave it empty, or call the column a category."
        )
    return values.to_numpy()


def words(column: pl.Series) -> pl.Series:
    """Text without stray spaces, "" for empty cells. 1 and 1.0 are one word."""
    if column.dtype.is_float():
        column = column.fill_nan(None)
    elif column.dtype in (pl.List, pl.Array):  # tags or tokens
        column = column.cast(pl.List(pl.String)).list.join(" ")
    tidy = pl.first().cast(pl.String).str.strip_chars().str.replace(r"^(-?\d+)\.0$", "$1")
    return column.to_frame().select(tidy.fill_null("")).to_series()  # one query, not four


def some_words(column: pl.Series) -> pl.Series:
    """Up to 1,000 of the column's filled cells, from all along it."""
    sample = words(column.drop_nulls()[sample_positions(column.count())])
    sample = sample.filter(sample != "")
    return sample.gather_every(len(sample) // 1000 + 1)
