"""What the goal cells say: an answer, nothing yet, `pending` or `failed`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from whichnext.arrays import Array
from whichnext.errors import InputError
from whichnext.goals import Goal
from whichnext.tables import limits, numbers, spelling
from whichnext.tables.spelling import FAILED, PENDING
from whichnext.tables.table import Table

FEWEST_MEASUREMENTS = 15  # different decimals, before a column is refused as classes


@dataclass(frozen=True)
class Results:
    """For each row of a table. `answered`, `pending` and `failed` never overlap."""

    values: pl.DataFrame  # a column for each goal, null where there is no answer
    answered: Array
    marked: Array  # pending in some goal's cell
    failed: Array

    @property
    def pending(self) -> Array:
        return self.marked & ~self.answered & ~self.failed

    @property
    def untried(self) -> Array:
        return ~(self.answered | self.pending | self.failed)


def read_results(table: Table, goals: Sequence[Goal], labelled: bool = False) -> Results:
    """`labelled` says that no row is expected to lack an answer, so that `NA` can be a class."""
    columns = []
    pending, failed = np.zeros((2, len(table)), dtype=bool)
    for goal in goals:
        name = table.column(goal.name)
        pending |= spelling.says(table.cells[name], PENDING).to_numpy()
        if goal.has_classes:
            columns.append(_classes(table, name, labelled).alias(goal.name))
        else:
            failed |= spelling.says(table.cells[name], FAILED).to_numpy()
            advice = f", or write {PENDING} or {FAILED}"
            values = numbers.read_numbers(table, name, (PENDING, FAILED), advice)
            columns.append(values.alias(goal.name))
    answered = np.any([column.is_not_null().to_numpy() for column in columns], axis=0) & ~failed
    return Results(pl.DataFrame(columns), answered, pending, failed)


def _classes(table: Table, name: str, labelled: bool) -> pl.Series:
    cells = spelling.tidy(table.cells[name])
    marks = ["n/a", "#n/a", "<na>", "nan", "?", "??", "–", "—", "--", PENDING]
    if not spelling.says(cells, "+").any():
        marks.append("-")
    cells = spelling.blank(cells, spelling.says(cells, *marks))
    doubtful = spelling.says(cells, "na", "null")
    if doubtful.any():
        # NA is a class where the rows without an answer are marked in some other way.
        others = cells.filter(~doubtful)
        is_class = (labelled or cells.has_nulls()) and not numbers.are_numbers(others)
        meaning = "a class. Empty such cells if they have no answer" if is_class else "no answer"
        table.note(f"{table.cell(int(doubtful.arg_true()[0]), name)} is read as {meaning}.")
        cells = cells if is_class else spelling.blank(cells, doubtful)
    cells = categories(table, cells)
    advice = f"Is {name!r} a number? Then use --regress."
    limits.check(table.name, "classes", cells.drop_nulls().n_unique(), limits.CLASSES, advice)
    whole = cells.str.replace(r"[.,]0+$", "")
    decimals = whole.filter(whole.str.contains(r"^-?\d*[.,]\d+$")).n_unique()
    if decimals >= FEWEST_MEASUREMENTS and 2 * decimals > cells.count():
        raise InputError(f"{table.name}: most rows would be a class of their own. {advice}")
    is_whole = whole.str.contains(r"^(0|-?[1-9][0-9]{0,14})$").all()
    return whole.cast(pl.Int64) if is_whole and whole.count() else cells


def categories(table: Table, cells: pl.Series) -> pl.Series:
    """Each category in one spelling, with a note of those that were joined."""
    cells, joined = spelling.unify(cells)
    if joined:
        pairs = ", ".join(f"{rare!r:.30} as {common!r:.30}" for rare, common in joined[:3])
        table.note(f"Column {cells.name!r}: read {pairs}{', ...' * (len(joined) > 3)}.")
    return cells
