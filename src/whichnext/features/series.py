"""One column between the user's container and Polars, whose own conversion needs pyarrow."""

import datetime as dt
import numbers
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import InputError
from whichnext.features.columns import words

_LISTS = (list, tuple, np.ndarray)
# The first of these that every cell is an instance of says how the cells are read.
_READINGS: tuple[tuple[Any, Callable[[Any], Any] | None], ...] = (
    (str, None),
    ((bool, np.bool_), bool),
    (numbers.Integral, int),
    ((numbers.Real, Decimal), float),
    (dt.date, None),
    (dt.time, None),
    (dt.timedelta, None),
)


def is_missing(value: Any) -> bool:
    """None, NaN, or pandas' NA or NaT."""
    return value is None or type(value).__name__ in ("NAType", "NaTType") or value != value


def as_series(name: str, column: Any) -> pl.Series:
    if isinstance(column, str) or np.isscalar(column) or column is None:
        column = [column]
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufMm":
        return pl.Series(name, np.asarray(column, _supported(dtype)))
    if str(dtype) == "category":
        coded = getattr(column, "cat", column)
        levels = as_series(name, list(coded.categories)).cast(pl.String).cast(pl.Categorical)
        return levels.gather(pl.Series(np.asarray(coded.codes)).replace(-1, None))
    cells = column.tolist() if hasattr(column, "tolist") else column
    cells = [c if isinstance(c, (str, *_LISTS)) or not is_missing(c) else None for c in cells]
    try:
        return _of_cells(name, cells)
    except (TypeError, ValueError, OverflowError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"Cannot read column {name!r}: {reason}. Correct or drop it.") from error


def like_series(own: Any, column: pl.Series) -> Any:
    """A pandas series of the user's own type, unless that type cannot hold the values."""
    if str(own.dtype) == "category":
        known = own.cat.categories
        levels = dict(zip(words(as_series("", list(known))), known, strict=True))
        cells = type(own)([levels.get(word, word or None) for word in words(column)], dtype=object)
        new = cells[~cells.isin(known)].dropna()
        with suppress(TypeError, ValueError):
            cells[new.index] = new = new.astype(known.dtype)
        return cells.astype(own.iloc[:0].cat.add_categories(new.unique()).dtype)
    cells = type(own)(column.to_list() if column.dtype.is_nested() else column.to_numpy())
    with suppress(TypeError, ValueError):
        typed = cells.astype(own.dtype)
        if own.dtype.kind not in "iub" or (typed.dropna() == cells.dropna()).all():
            return typed
    return cells


def _supported(dtype: np.dtype[Any]) -> Any:
    """The nearest type that Polars has."""
    if dtype.kind in "Mm" and np.datetime_data(dtype)[0] not in ("ms", "us", "ns"):
        return dtype if dtype == "M8[D]" else f"{dtype.kind}8[us]"
    return float if dtype.itemsize > 8 else dtype.newbyteorder("=")


def _of_cells(name: str, cells: list[Any]) -> pl.Series:
    kinds = set(map(type, cells)) - {type(None)}
    if not kinds:
        return pl.Series(name, cells)
    if all(issubclass(kind, _LISTS) for kind in kinds):
        return _of_lists(name, cells)
    if dt.date in kinds and any(issubclass(kind, dt.datetime) for kind in kinds):
        cells = [dt.datetime.combine(c, dt.time()) if type(c) is dt.date else c for c in cells]
    fitting = (read for base, read in _READINGS if all(issubclass(kind, base) for kind in kinds))
    read = next(fitting, str)
    if read is int and max(abs(cell) for cell in cells if cell is not None) >= 2**63:
        read = float
    return pl.Series(name, cells if read is None else [c if c is None else read(c) for c in cells])


def _of_lists(name: str, cells: list[Any]) -> pl.Series:
    """Vectors, where whole numbers may stand among the others; or else tags."""
    first = next((cell[0] for cell in cells if cell is not None and len(cell)), None)
    if isinstance(first, numbers.Real):
        vectors = [np.asarray(() if cell is None else cell, dtype=float) for cell in cells]
        return pl.Series(name, vectors, pl.List(pl.Float64))
    return pl.Series(name, [None if cell is None else list(cell) for cell in cells])
