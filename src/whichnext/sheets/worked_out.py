"""Formulas known by their values alone, as in a CSV export or an xls file.

Filled down past the measured rows, a formula shows 0 or an error there. That is no result.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from whichnext.arrays import Array
from whichnext.errors import InputError
from whichnext.tables import formulas, numbers, spelling
from whichnext.tables.spelling import FAILED, PENDING
from whichnext.tables.table import Table

ROWS, COLUMNS = 200, 20  # among which a formula is looked for
ROUNDING = 0.01  # how far a number as shown may be from its formula's value, as a share


def with_stand_ins(table: Table, goals: Sequence[str], ignored: Sequence[str]) -> Table:
    """Marks such cells in the goals, and then in other columns that wait in the same rows."""
    if table.separator is None and table.sheet is None:  # Parquet has no formulas
        return table
    found = dict(table.stand_ins)
    unknown = [
        name for name in table.columns if name not in found and table.cells[name].dtype == pl.String
    ]
    for name in filter(unknown.__contains__, goals):
        waiting, gaps = _waiting(table, name)
        if not waiting.any() and not any(spelling.find(gap, ignored) for gap in gaps):
            _refuse_doubtful(table, name, gaps)
        elif waiting.any():
            others = [n for n in unknown if formulas.is_void(table.cells[n].filter(waiting)).all()]
            found |= {other: _waiting(table, other)[0] for other in others}
    return replace(table, stand_ins=found)


def is_multiple(table: Table, name: str, of: str) -> bool:
    """Whether two columns hold one measurement in two units, as a yield and a mass may."""
    values = _numbers(table, np.flatnonzero(table.cells[name].is_not_null()), [name, of])
    return len(values) == 2 and _is_product(values[name], values[of], [])


def _waiting(table: Table, name: str) -> tuple[Array, list[str]]:
    """The rows where this column surely waits, and the measurements that its zeros lack."""
    cells = table.cells[name]
    void = formulas.is_void(cells)
    measured = cells.str.contains(r"\d").fill_null(False).to_numpy() & ~void
    if not void.any() or not measured.any():
        return np.zeros_like(void), []
    usual = [
        column
        for column, known in zip(table.cells, table.cells.filter(measured), strict=True)
        if column.name != name and known.count() > 0.8 * len(known) and numbers.are_numbers(known)
    ]
    lacking = {c.name: void & c.is_null().to_numpy() for c in usual if c.filter(void).has_nulls()}
    if not lacking:
        return np.zeros_like(void), []
    waiting = np.any(list(lacking.values()), axis=0) & ~formulas.is_zero(cells)
    # The formula was also filled down into rows that hold nothing else.
    texts = table.cells.filter(void).cast(pl.String)
    waiting[void] |= np.all([formulas.is_void(c) | c.is_null().to_numpy() for c in texts], axis=0)
    if not cells.has_nulls():  # where untried rows are left empty, a 0 was more likely typed
        names = [name, *lacking, *(column.name for column in usual)][:COLUMNS]
        values = _numbers(table, np.flatnonzero(measured), dict.fromkeys(names))
        if read := _sources(values, name, list(lacking)):
            return waiting | np.all([lacking[source] for source in read], axis=0), []
    return waiting, list(lacking)


def _sources(values: Mapping[str, Array], name: str, among: Sequence[str]) -> list[str]:
    """The one of `among`, or all of them as a sum, from which the column is worked out."""
    parts = [part for part in among if part in values and name in values]
    for read in [*([part] for part in parts), parts] if parts else ():
        others = [column for other, column in values.items() if other not in (name, *read)]
        if _is_product(values[name], np.nansum([values[part] for part in read], axis=0), others):
            return read
    return []


def _refuse_doubtful(table: Table, name: str, gaps: Sequence[str]) -> None:
    """A 0 may rightly lack a purity. Several at the end of a table look like runs not yet done."""
    cells = table.cells[name]
    for gap in gaps:
        zeros = formulas.is_zero(cells) & table.cells[gap].is_null().to_numpy()
        others = np.flatnonzero(cells.is_not_null().to_numpy() & ~zeros)
        stand_out = zeros.argmax() > others.max() or zeros.sum() > len(others)
        if zeros.sum() >= formulas.FEWEST_ALIKE and stand_out:
            why = (
                f"may come from a formula that waits for the empty {gap!r}, and so may "
                f"{zeros.sum() - 1:,} more. If they are not measured, empty them or give the xlsx "
                f"file. If they are results, add --ignore {gap!r}."
            )
            table.refuse(pl.Series(zeros), name, why)


def _numbers(table: Table, rows: Array, names: Iterable[str]) -> dict[str, Array]:
    """The first of these rows, in those of the columns that can be read as numbers."""
    head, found = replace(table, cells=table.cells[rows[:ROWS]], notes=[]), {}
    for name in names:
        with suppress(InputError):
            found[name] = numbers.read_numbers(head, name, (PENDING, FAILED)).to_numpy()
    return found


def _is_product(result: Array, source: Array, others: Sequence[Array]) -> bool:
    """Whether result = constant × source, times or divided by up to two of the others."""
    with np.errstate(all="ignore"):
        own, ratio = np.log(np.abs(source)), np.log(np.abs(result / source))
        factors = [sign * np.log(np.abs(other)) for other in others for sign in (1, -1)]
        for used in (used for count in range(3) for used in combinations(factors, count)):
            rest = ratio + sum(used)
            known = np.isfinite(rest)
            if known.sum() >= 3 + len(used) and np.ptp(own[known]) > 10 * ROUNDING:
                near = np.abs(rest[known] - np.median(rest[known])) < ROUNDING
                if near.mean() > 0.8:  # the smallest numbers are shown too coarsely
                    return True
    return False
