"""From tables that are read already to a sheet: their results, roles and typed inputs."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import InputError
from whichnext.sheets import beforehand, choices, inputs, other_results, roles, worked_out
from whichnext.sheets.job import Aim, Columns
from whichnext.sheets.results import read_results
from whichnext.sheets.sheet import Sheet
from whichnext.tables.table import Table


def make_sheet(
    table: Table,
    aim: Aim,
    columns: Columns | None = None,
    *,
    candidates: Table | None = None,
    space: Any = None,
    labelled: bool = False,
    choosing: bool = False,
) -> Sheet:
    """`read_sheet` for tables that are read already."""
    columns = columns or Columns()
    if not table.columns:
        if space is None and candidates is None:
            raise InputError(f"{table.name} is empty. It needs a header and rows, or a --space.")
        names = [*(space.variables if space is not None else ()), *(g.name for g in aim.parsed())]
        table = replace(table, cells=pl.DataFrame(schema=dict.fromkeys(names, pl.String)))
    aim = choices.aim_in(table, aim)
    if not len(table) and space is None and candidates is None:
        raise InputError(
            f"{table.name} has no rows yet. Add some, or give --candidates or --space."
        )
    goals = aim.parsed()
    measures = [goal.name for goal in goals if not goal.has_classes]
    elsewhere = candidates is not None or space is not None
    table = worked_out.with_stand_ins(table, measures, elsewhere)
    table = table.without_stand_ins([goal.name for goal in goals])
    results = read_results(table, goals, labelled or elsewhere)
    table = table.without_stand_ins(other_results.waiting_formulas(table, results.untried))
    known = []
    if choosing and space is None:
        known = beforehand.known_columns(table, candidates, goals, results, columns.use, labelled)
        columns = replace(columns, use=[n for n in columns.use if table.find(n) not in known])
        results = beforehand.without(results, known)
    for name in known:
        table.note(f"{name!r} is known before a run, so it is also an input.")
    if candidates is not None:
        unread = [goal.name for goal in goals if goal.name not in known]
        candidates = inputs.renamed(candidates, table, unread)
    tables = [table] if candidates is None else [candidates, table]
    given = choices.given_roles(
        tables, goals, columns if space is None else replace(columns, cost=None)
    )
    given |= dict.fromkeys(known, "number")
    if space is not None:
        found, typed = inputs.in_space(table, space, given)
    else:
        extra = np.ones(0 if candidates is None else len(candidates), dtype=bool)
        measured, untried = np.append(~extra, results.answered), np.append(extra, results.untried)
        waiting = untried if untried.any() else np.append(extra, results.pending)
        found = roles.infer(tables, given, measured, waiting, goals[0].has_classes)
        typed = inputs.typed(tables, found)
        choices.check_costs(tables, found, typed, untried)
    noise = choices.read_noise(table, goals, columns.noise)
    return Sheet(table, candidates, space, aim, columns, found, results, typed, noise)
