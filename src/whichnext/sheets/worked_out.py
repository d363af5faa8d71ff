"""Formulas known by their values alone, as in a CSV export or an xls file.

Filled down past the measured rows, a formula shows 0 or an error there. That is no result.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl

from whichnext.arrays import Array
from whichnext.errors import InputError
from whichnext.tables import formulas, numbers
from whichnext.tables.spelling import FAILED, PENDING
from whichnext.tables.table import Table

ROWS, COLUMNS = 200, 20  # among which a formula is looked for
ROUNDING = 0.01  # how far a number as shown may be from its formula's value, as a share


def with_stand_ins(table: Table, goals: Sequence[str], elsewhere: bool) -> Table:
    """Marks such cells in the goals, and then in other columns that wait in the same rows.

    `elsewhere` says that the candidates come from another file or a space.
    """
    if table.separator is None and table.sheet is None:  # Parquet has no formulas
        return table
    found = dict(table.stand_ins)
    unknown = [n for n in table.columns if n not in found and table.cells[n].dtype == pl.String]
    for name in filter(unknown.__contains__, goals):
        waiting, doubtful = _waiting(table, name, elsewhere)
        if doubtful.any():
            table.note(
                f"{table.cell(int(doubtful.argmax()), name)} lacks a number that other rows have. "
                f"Such zeros ({doubtful.sum():,}) count as measured. If a formula made them in "
                "untried rows, empty them or give the xlsx file."
            )
        if waiting.any():
            others = [n for n in unknown if formulas.is_void(table.cells[n].filter(waiting)).all()]
            found |= {other: _waiting(table, other, elsewhere)[0] for other in others}
    return replace(table, stand_ins=found)


def is_multiple(table: Table, name: str, of: str) -> bool:
    """Whether two columns hold one measurement in two units, as a yield and a mass may."""
    values = _numbers(table, np.flatnonzero(table.cells[name].is_not_null()), [name, of])
    return len(values) == 2 and _is_product(values[name], values[of], [])


def _waiting(table: Table, name: str, elsewhere: bool) -> tuple[Array, Array]:
    """The rows where this column surely waits, and those where it may."""
    cells = table.cells[name]
    void, none = formulas.is_void(cells), np.zeros(len(cells), dtype=bool)
    if not void.any():
        return none, none
    measured = cells.str.contains(r"\d").fill_null(False).to_numpy() & ~void
    usual = [
        column
        for column, known in zip(table.cells, table.cells.filter(measured), strict=True)
        if column.name != name and known.count() > 0.8 * len(known) and numbers.are_numbers(known)
    ]
    lacking = {c.name: void & c.is_null().to_numpy() for c in usual if c.filter(void).has_nulls()}
    if not lacking:
        return none, none
    gapped = np.any(list(lacking.values()), axis=0)
    waiting = gapped & ~formulas.is_zero(cells)
    # The formula was also filled down into rows that hold nothing else. A control run has zeros.
    texts = table.cells.filter(void).cast(pl.String)
    empty = np.array([column.is_null().to_numpy() for column in texts])
    bare = (empty | [formulas.is_void(column) for column in texts]).all(axis=0)
    waiting[void] |= bare & (2 * empty.sum(axis=0) > texts.width - 1)
    zeros = gapped & ~waiting
    # A run that gave nothing also has a 0 and nothing weighed. Untried rows come last, or are the
    # most; and where others are left empty, a 0 was more likely typed.
    are_last = zeros.argmax() > np.flatnonzero(~gapped & cells.is_not_null().to_numpy()).max()
    are_most = not elsewhere and zeros.sum() > measured.sum()
    if cells.has_nulls() or zeros.sum() < formulas.FEWEST_ALIKE or not (are_last or are_most):
        return waiting, none
    names = [name, *lacking, *(column.name for column in usual)][:COLUMNS]
    values = _numbers(table, np.flatnonzero(measured), dict.fromkeys(names))
    if read := _sources(values, name, list(lacking)):
        return waiting | np.all([lacking[source] for source in read], axis=0), none
    return waiting, zeros


def _sources(values: Mapping[str, Array], name: str, among: Sequence[str]) -> list[str]:
    """The one of `among`, or all of them as a sum, from which the column is worked out."""
    parts = [part for part in among if part in values and name in values]
    for read in [*([part] for part in parts), parts] if parts else ():
        others = [column for other, column in values.items() if other not in (name, *read)]
        if _is_product(values[name], np.nansum([values[part] for part in read], axis=0), others):
            return read
    return []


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
