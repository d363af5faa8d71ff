"""Which rows may be offered: those with the values held fixed, at a price that can be paid."""

from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Scores, dense
from whichnext.errors import InputError, unknown
from whichnext.features.columns import numbers, words
from whichnext.features.containers import Table


def column(table: Table, name: str) -> pl.Series:
    """A matrix's columns are named x0, x1 and so on."""
    is_frame = isinstance(table, pl.DataFrame)
    names = table.columns if is_frame else [f"x{i}" for i in range(table.shape[1])]
    if name not in names:
        raise unknown("column", name, names)
    return table[name] if is_frame else pl.Series(name, dense(table[:, [names.index(name)]])[:, 0])


def holding(table: Table, name: str, value: Any) -> Array:
    """Which rows hold this value, as a user would type it."""
    cells, wanted = column(table, name), pl.Series(name, [value])
    if cells.dtype.is_numeric():
        return np.isclose(numbers(cells), numbers(wanted), rtol=1e-9, atol=0)
    return (words(cells).str.to_lowercase() == words(wanted)[0].lower()).to_numpy()


def affordable(allowed: Array, prices: Scores, limit: float, first: int = 0) -> Array:
    """Those of the `allowed` rows that cost no more than `limit`. Their ids start at `first`."""
    for at in np.flatnonzero(allowed & ~((prices > 0) & np.isfinite(prices)))[:1]:
        raise InputError(
            f"The candidate with id {first + at} costs {prices[at]}. "
            "Every candidate needs a cost above 0."
        )
    return allowed & (prices <= limit)
