"""Values that formulas show in rows where the measurements are not entered yet."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.tables import spelling

FEWEST_ALIKE = 3  # fewer rows may share a value by chance


@dataclass(frozen=True)
class Formula:
    """One column's. Rows and columns count from 0."""

    rows: Positions
    sources: list[int]  # the columns that it reads in its own row


def sources_of(text: str, row: int) -> list[int]:
    """The columns that a formula reads in the row with this number: F2/E2, or SUM(F2:H2)."""
    cell = rf"\$?([A-Z]{{1,3}}){row}\b"
    spans = re.findall(rf"(?<![!\w$:]){cell}(?::{cell})?", text[:1000])
    ends = {(spelling.place(first), spelling.place(last or first)) for first, last in spans}
    return sorted({place for first, last in ends for place in range(first, last + 1)})


def stand_ins(grid: pl.DataFrame, formulas: Mapping[int, Formula]) -> dict[str, Positions]:
    """By column of the grid, the rows whose value comes only from cells that are empty."""
    found, columns = {}, grid.to_dict()
    for place, formula in sorted(formulas.items()):  # a later formula may read an earlier one
        if (cells := columns.get(str(place))) is None:
            continue
        rows = formula.rows[formula.rows < len(grid)]
        read = [columns[str(at)][rows] for at in formula.sources if str(at) in columns]
        if read:
            found[str(place)] = waiting = rows[_waiting(cells[rows], read)]
            columns[str(place)] = cells.clone().scatter(waiting, None)
    return found


def _waiting(values: pl.Series, sources: list[pl.Series]) -> Positions:
    gaps = np.array([source.is_null().to_numpy() for source in sources])
    gaps &= ~spelling.says(values, spelling.PENDING, spelling.FAILED).to_numpy()
    explained = np.any([is_zero(source) for source in sources], axis=0)  # by a measured 0
    void = is_void(values)
    waiting = void & gaps.any(axis=0) & ~explained
    for gap in gaps & ~void:  # as (before - after) / before is 100% until `after` is entered
        if gap.sum() >= FEWEST_ALIKE and values.filter(gap).n_unique() == 1:
            waiting |= gap
    return np.flatnonzero(waiting)


def is_zero(cells: pl.Series) -> Array:
    return cells.str.contains(r"^\s*-?0+([.,]0+)?\s*%?\s*$").fill_null(False).to_numpy()


def is_void(cells: pl.Series) -> Array:
    """Which cells show what a formula makes of empty ones."""
    return is_zero(cells) | spelling.says(cells, *spelling.ERRORS).to_numpy()
