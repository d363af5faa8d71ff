"""Users' containers to the three forms used inside, to plain data, and back.

A `Table` is a 2-D float array, a CSR matrix or a Polars frame.
"""

import copy
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions, is_sparse, stack, take
from whichnext.errors import InputError
from whichnext.features.series import as_series, like_series

type Table = Any
type Plain = dict[str, Any]  # rows as JSON can hold them


def as_table(rows: Any) -> Table:
    """An array, sparse matrix, frame, dict of columns, or list of dicts, rows or texts."""
    rows = by_name(rows)
    if isinstance(rows, pl.DataFrame):  # an enum could not take an added row's new level
        enums = [name for name, kind in rows.schema.items() if kind == pl.Enum]
        return rows.cast(dict.fromkeys(enums, pl.Categorical)) if enums else rows
    if is_sparse(rows):
        from scipy.sparse import csr_matrix

        return _floating(csr_matrix(rows))
    if isinstance(rows, pl.LazyFrame):
        return as_table(rows.collect())
    if hasattr(rows, "to_frame"):  # a series
        return as_table(rows.to_frame(rows.name or "x0"))
    if hasattr(rows, "iloc") or isinstance(rows, Mapping):
        return _frame([_series(str(name), column) for name, column in rows.items()])
    if isinstance(rows, Sequence) and len(rows) and isinstance(rows[0], Mapping):
        names = dict.fromkeys(name for row in rows for name in row)
        return as_table({name: [row.get(name) for row in rows] for name in names})
    matrix = rows if isinstance(rows, np.ndarray) else _array(rows)
    if matrix.ndim == 0:
        raise InputError(f"Expected an array, a frame or a list of rows, not {rows!r:.60}.")
    if np.ma.is_masked(matrix):
        return as_table(np.where(rows.mask, np.nan, rows.data))
    matrix = np.asarray(matrix).reshape(len(matrix), int(np.prod(matrix.shape[1:])))
    if matrix.dtype.kind in "biuf":
        return _floating(matrix)
    return _frame([_series(f"x{i}", column) for i, column in enumerate(matrix.T)])


def joined(tables: Sequence[Table]) -> Table:
    """One under another. A frame's column takes a type that holds every part's cells."""
    if isinstance(tables[0], pl.DataFrame):
        return pl.concat(tables, how="vertical_relaxed")
    return stack(tables)


def snapshot(rows: Any) -> Any:
    """The same rows, safe from a user who goes on to drop or sort them. No cell is copied."""
    if hasattr(rows, "iloc"):
        return rows.copy(deep=False)
    return copy.copy(rows) if isinstance(rows, list | pl.DataFrame) else rows


def by_name(rows: Any, names: Collection[str] = ()) -> Any:
    """Records, and pandas rows that hold some of `names`, as dicts; anything else as it is.

    They look like plain sequences, and would otherwise be matched by position.
    """
    if fields := getattr(getattr(rows, "dtype", None), "names", None):
        return {field: np.atleast_1d(rows[field]) for field in fields}
    if hasattr(rows, "iloc") and rows.ndim == 1 and rows.index.dtype.kind == "O":
        return rows.to_dict() if rows.index.isin(list(names)).any() else rows
    first = rows[0] if isinstance(rows, list | tuple) and rows else None
    if hasattr(first, "dtype") and by_name(first, names) is not first:
        named = [by_name(row, names) for row in rows]
        return [{name: np.ravel(cell)[0] for name, cell in row.items()} for row in named]
    return rows


def has_names(rows: Any) -> bool:
    """Whether the user's rows name their columns."""
    rows = by_name(rows)
    first = rows[0] if isinstance(rows, Sequence) and len(rows) else rows
    return isinstance(first, Mapping) or hasattr(rows, "columns") or isinstance(rows, pl.LazyFrame)


def take_original(rows: Any, positions: Positions) -> Any:
    """Rows by position, in the container that they came in."""
    if isinstance(rows, Sequence):
        return [rows[position] for position in positions]
    if is_sparse(rows):
        return rows.tocsr()[positions].asformat(rows.format)
    return take(rows, positions)


def like(original: Any, table: Table) -> Any:
    """A table in the kind of container that `original` is."""
    if is_sparse(original):
        return type(original)(table)
    if hasattr(original, "iloc"):
        if original.ndim == 1:
            return like_series(original, table.to_series()).rename(original.name)
        own = {str(label): (label, column) for label, column in original.items()}
        return type(original)({own[c.name][0]: like_series(own[c.name][1], c) for c in table})
    if not isinstance(table, pl.DataFrame) or isinstance(original, pl.DataFrame):
        return table[:, 0] if getattr(original, "ndim", 2) == 1 else table
    if has_names(original):
        return table.to_dicts()
    return table.to_numpy()[:, 0] if table.width == 1 else table.to_numpy()


def to_plain(table: Table) -> Plain:
    if isinstance(table, pl.DataFrame):
        columns = table.with_columns(
            pl.selectors.float().fill_nan(None),
            pl.selectors.decimal().cast(pl.Float64),
            pl.selectors.duration().dt.total_microseconds(),
            (pl.selectors.temporal() - pl.selectors.duration()).dt.to_string("iso"),
        )
        return {"columns": columns.to_dict(as_series=False)}
    if is_sparse(table):
        parts = (table.data, table.indices, table.indptr)
        return {"sparse": [part.tolist() for part in parts], "shape": list(table.shape)}
    return {"matrix": np.where(np.isnan(table), np.array(None), table).tolist()}


def from_plain(plain: Plain) -> Table:
    if "columns" in plain:
        return as_table(plain["columns"])
    if "sparse" in plain:
        from scipy.sparse import csr_matrix

        return csr_matrix(tuple(plain["sparse"]), shape=plain["shape"], dtype=float)
    return np.array(plain["matrix"], dtype=float)


def plain_length(plain: Plain) -> int:
    if "columns" in plain:
        return len(next(iter(plain["columns"].values())))
    return plain["shape"][0] if "sparse" in plain else len(plain["matrix"])


def _floating(matrix: Any) -> Any:
    return matrix if matrix.dtype in (np.float32, np.float64) else matrix.astype(float)


def _array(rows: Any) -> Array:
    try:
        matrix = np.asarray(rows)
    except ValueError as error:
        raise InputError("The rows differ in length. Give every row the same columns.") from error
    return matrix if matrix.dtype.kind in "biuf" else np.asarray(rows, dtype=object)


def _frame(columns: list[pl.Series]) -> pl.DataFrame:
    try:
        return pl.DataFrame(columns)
    except (pl.exceptions.DuplicateError, pl.exceptions.ShapeError) as error:
        raise InputError(f"These columns do not make a table: {error}") from error


def _series(name: str, column: Any) -> pl.Series:
    if isinstance(column, pl.Series):
        return as_table(column.to_frame(name))[name]
    return as_series(name, column)
