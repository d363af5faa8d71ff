"""Goals and limits on columns that are known before a run, such as a price or a setting."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from whichnext.arrays import Array
from whichnext.goals import Goal
from whichnext.sheets.results import Results
from whichnext.tables import spelling
from whichnext.tables.table import Table


def known_columns(
    table: Table,
    candidates: Table | None,
    goals: Sequence[Goal],
    results: Results,
    use: Sequence[str],
    labelled: bool,
) -> list[str]:
    """They are inputs as well as goals, and a value in them does not make a row measured."""
    if len(goals) < 2:
        return []
    place, first, names = table.columns.index, goals[0].name, [goal.name for goal in goals]
    limited = [g.name for g in goals if g.kind == "limit" and place(g.name) < place(first)]
    full = [goal for goal in goals if not results.values[goal.name].has_nulls()]
    # If only a few rows lack the other results, those are more likely gaps than candidates.
    are_many = 2 * without(results, [goal.name for goal in full]).answered.sum() <= len(table)
    if candidates is not None:
        # A file of candidates may also hold results, which are never read. Those come last.
        known = [] if candidates.find(first) else list(filter(candidates.find, limited))
    elif len(full) == len(goals) or (labelled and not are_many):
        # No row is untried, so only a place among the inputs tells.
        known = [n for n in limited if {*table.columns[place(n) : place(first)]} - {*names}]
    else:
        known = [
            goal.name
            for goal in full
            if are_many or goal.kind == "limit" or re.search("cost|price", spelling.fold(goal.name))
        ]
    known = [name for name in names if name in known or spelling.find(name, use)]
    return known if len(known) < len(goals) else []


def values(goals: Sequence[Goal], typed: pl.DataFrame) -> dict[str, Array]:
    """These rows' values for the goals that are inputs too."""
    return {goal.name: typed[goal.name].to_numpy() for goal in goals if goal.name in typed.columns}


def within_limits(goals: Sequence[Goal], typed: pl.DataFrame) -> pl.Expr | None:
    """Whether a row meets the limits on such goals. None if there are no such goals."""
    known = [goal for goal in goals if goal.name in typed.columns]
    met = [pl.col(goal.name).is_between(goal.low, goal.high).fill_null(False) for goal in known]
    return pl.all_horizontal(met) if met else None


def meets_limits(goals: Sequence[Goal], typed: pl.DataFrame) -> Array:
    """`within_limits`, as a mask."""
    met = within_limits(goals, typed)
    return np.ones(len(typed), bool) if met is None else typed.select(met).to_series().to_numpy()


def without(results: Results, known: Sequence[str]) -> Results:
    """The results, where rows that have values only in `known` columns are not answered."""
    others = [column.is_not_null() for column in results.values if column.name not in known]
    answered = results.answered & np.any(others, axis=0)
    kept = (pl.when(pl.Series(answered)).then(results.values[name]).alias(name) for name in known)
    return Results(results.values.with_columns(kept), answered, results.marked, results.failed)
