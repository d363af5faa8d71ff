"""New rows in the pool's own layout: columns are matched by name, never by position."""

from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import dense, is_sparse
from whichnext.errors import InputError, unknown
from whichnext.features.columns import numbers
from whichnext.features.containers import Table, as_table, by_name, has_names
from whichnext.features.encoding import Encoding


def align(rows: Any, pool: Table, encoding: Encoding, defaults: Table = None) -> Table:
    """`rows` with the pool's columns, in its order and kinds.

    Columns that the pool lacks are dropped, since users predict on frames that hold results too.
    With `defaults`, the rows amend those: they may leave columns out, and may not invent any.
    """
    rows = by_name(rows, getattr(pool, "columns", ()))
    table = as_table(rows)
    if pool.shape[1] > 1 and table.shape == (pool.shape[1], 1) and _is_flat(rows):  # a single row
        table = as_table(rows := [list(rows)])
    if defaults is not None and table.shape[0] != defaults.shape[0]:
        raise InputError(f"Got {table.shape[0]} rows of inputs for {defaults.shape[0]} ids.")
    if not isinstance(pool, pl.DataFrame):
        return _matrix(table, pool)
    inputs = [name for name in pool.columns if name not in encoding.ignore]
    if not has_names(rows):
        names = pool.columns if table.shape[1] == pool.width else inputs
        _check_width(table, len(names))
        columns = (
            table if isinstance(table, pl.DataFrame) else pl.DataFrame(dense(table), orient="row")
        )
        table = columns.rename(dict(zip(columns.columns, names, strict=True)))
    if defaults is not None:
        for name in set(table.columns) - set(pool.columns):
            raise unknown("input", name, pool.columns)
        table = defaults.with_columns(table)
    for name in inputs:
        if name not in table.columns:
            raise unknown("input column", name, table.columns, "the new rows")
    blank = pl.Series([None] * table.height)
    return pl.DataFrame(
        [
            _like(table.get_column(c.name, default=blank).alias(c.name), c, c.name in inputs)
            for c in pool
        ]
    )


def _is_flat(rows: Any) -> bool:
    return not (has_names(rows) or is_sparse(rows)) and np.ndim(rows) == 1


def _like(column: pl.Series, model: pl.Series, is_input: bool) -> pl.Series:
    """A column that can stand under the pool's own without changing its kind."""
    kind = model.dtype
    if column.dtype == kind and not kind.is_float():
        return column
    if kind.is_numeric() and is_input:
        values = pl.Series(column.name, numbers(column))  # refuses text and infinity
        return column if column.dtype.is_numeric() else values.fill_nan(None)
    if kind == pl.Null or (kind.is_numeric() and column.dtype.is_numeric()):
        return column
    if kind in (pl.Categorical, pl.Enum):
        return column.cast(pl.String).cast(pl.Categorical)
    try:
        if kind in (pl.Date, pl.Datetime) and column.dtype == pl.String:
            column = column.str.to_datetime()
        elif kind == pl.Time and column.dtype == pl.String:
            column = column.str.to_time()
        elif kind == pl.Duration and column.dtype.is_integer():  # as `to_plain` wrote it
            column = column.cast(pl.Duration("us"))
        return column.cast(kind if is_input or not kind.is_numeric() else pl.String)
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"Column {column.name!r} must hold {kind} values, as in the candidates."
        ) from error


def _matrix(table: Table, pool: Table) -> Table:
    _check_width(table, pool.shape[1])
    if isinstance(table, pl.DataFrame):
        table = pl.DataFrame([pl.Series(c.name, numbers(c)) for c in table]).to_numpy()
    return (
        type(pool)(table, dtype=pool.dtype)
        if is_sparse(pool)
        else dense(table).astype(pool.dtype, copy=False)
    )


def _check_width(table: Table, width: int) -> None:
    if table.shape[1] != width:
        raise InputError(
            f"The new rows have {table.shape[1]} columns and the candidates {width}. "
            "Give a 2-D table with the same columns."
        )
