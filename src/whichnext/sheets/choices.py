"""The columns that the user names, found in the files and checked."""

from collections.abc import Mapping, Sequence

import polars as pl

from whichnext.arrays import Array
from whichnext.errors import InputError, unknown
from whichnext.goals import Goal, parse_requirement
from whichnext.sheets import roles
from whichnext.sheets.job import Aim, Columns
from whichnext.tables import numbers, spelling
from whichnext.tables.table import Table


def check_costs(
    tables: Sequence[Table], found: Mapping[str, str], typed: pl.DataFrame, untried: Array
) -> None:
    for name in (name for name, role in found.items() if role == "cost"):
        unpriced = (typed[name].fill_null(0) <= 0) & pl.Series(untried)
        for table in tables:
            if unpriced[: len(table)].any():
                why = "is no price. Every candidate needs a cost above 0."
                table.refuse(unpriced[: len(table)], table.column(name), why)
            unpriced = unpriced[len(table) :]


def aim_in(table: Table, aim: Aim) -> Aim:
    """The aim with each column named as the file names it."""
    goals = [(table.column(name), kind) for name, kind in aim.goals.items()]
    names = [parse_requirement(text)[0] for text in aim.require]
    require = [
        text.replace(name, table.column(name), 1)
        for name, text in zip(names, aim.require, strict=True)
    ]
    return Aim.of(goals, require)


def given_roles(tables: Sequence[Table], goals: Sequence[Goal], columns: Columns) -> dict[str, str]:
    """The roles that the user has settled."""
    names = list(dict.fromkeys(name for table in tables[::-1] for name in table.columns))
    given = dict.fromkeys((goal.name for goal in goals), "goal")
    for role, listed in (
        ("noise", columns.noise),
        ("cost", [columns.cost] if columns.cost else []),
        ("ignored", columns.ignore),
        ("category", columns.category),
        ("text", columns.text),
        ("image", columns.image),
        ("vector", columns.embedding),
        ("use", columns.use),
    ):
        for item in listed:
            for wanted in [item] if spelling.find(item, names) else item.split(","):
                if (name := spelling.find(wanted, names)) is None:
                    raise unknown("column", wanted, names, tables[-1].name)
                had = given.setdefault(name, role)
                if had != role and not (role == "use" and had in roles.INPUTS):
                    now = "an input" if role == "use" else role
                    raise InputError(f"The column {name!r} cannot be both {had} and {now}.")
    return given


def read_noise(table: Table, goals: Sequence[Goal], names: Sequence[str]) -> pl.DataFrame | None:
    if len(names) > len(goals):
        raise InputError("Give at most one --noise for each goal, in the order of the goals.")
    columns = []
    for goal, name in zip(goals, map(table.column, names), strict=False):
        values = numbers.read_numbers(table, name)
        table.refuse(values < 0, name, "is negative. Noise is a standard deviation.")
        columns.append(values.alias(goal.name))
    return pl.DataFrame(columns) if columns else None
