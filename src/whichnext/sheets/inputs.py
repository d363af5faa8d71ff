"""The input columns of one or two files as one typed frame."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from whichnext.arrays import Array
from whichnext.errors import InputError, unknown
from whichnext.sheets import roles
from whichnext.sheets.results import categories
from whichnext.tables import dates, numbers, spelling
from whichnext.tables.table import Table


def renamed(candidates: Table, table: Table, goals: Sequence[str]) -> Table:
    """The candidates with their columns named as in `table`, and without the goals."""
    if not candidates.columns:
        raise InputError(f"{candidates.name} is empty, so there are no candidates.")
    names = {candidates.find(name) or name: name for name in table.columns}
    names = {old: new for old, new in names.items() if old == new or old not in table.columns}
    columns = [column.alias(names.get(column.name, column.name)) for column in candidates.cells]
    return replace(candidates, cells=pl.DataFrame([c for c in columns if c.name not in goals]))


def stacked(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Rows under each other. A column is text unless it has one type throughout."""
    kinds: dict[str, set[Any]] = {}
    for column in (column for frame in frames for column in frame if column.count()):
        kinds.setdefault(column.name, set()).add(column.dtype)

    def cast(column: pl.Series) -> pl.Series:
        found = kinds.get(column.name, {pl.String})
        if all(kind.is_numeric() for kind in found) and column.count():
            return column
        return column.cast(next(iter(found)) if len(found) == 1 else pl.String)

    frames = [pl.DataFrame([cast(column) for column in frame]) for frame in frames]
    return pl.concat(frames, how="diagonal_relaxed")


def typed(tables: Sequence[Table], found: Mapping[str, str]) -> pl.DataFrame:
    """The inputs and the cost, for the rows of one table after the other."""
    names = [name for name, role in found.items() if role in (*roles.INPUTS, "cost")]
    if not any(role in roles.INPUTS for role in found.values()):
        raise InputError(
            f"{tables[-1].name} has no input column to learn from. {roles.describe(found)} "
            "Name an input with --use."
        )
    _check_shared(tables, [name for name in names if found[name] != "cost"])
    columns = []
    for name in names:
        parts = [read_column(table, name, found[name]) for table in tables]
        if found[name] == "image" and tables[0].folder != tables[-1].folder:
            whole = (cell and str(tables[0].folder / cell) for cell in parts[0])
            parts[0] = pl.Series(name, whole, pl.String)
        if found[name] == "number" and len(tables) > 1:
            _check_percentages(tables, parts)
        column = pl.concat([part.to_frame() for part in parts], how="vertical_relaxed").to_series()
        columns.append(categories(tables[-1], column) if found[name] == "category" else column)
    return pl.DataFrame(columns)


def are_blank(frame: pl.DataFrame) -> Array:
    """Which rows have no value at all."""
    return frame.select(pl.all_horizontal(pl.all().is_null())).to_series().to_numpy()


def read_column(table: Table, name: str, role: str) -> pl.Series:
    """A column's values, as its role says to read them."""
    if name not in table.columns:
        table = replace(table, cells=pl.repeat(None, len(table), eager=True).to_frame(name))
    advice = f", or start with --category or --ignore on {name!r}"
    if role == "category" and table.cells[name].dtype.is_float():
        return spelling.tidy(table.cells[name]).str.strip_suffix(".0")
    if role in ("number", "cost"):
        return numbers.read_numbers(table, name, advice=advice)
    if role == "date":
        return dates.read_dates(table, name, advice)
    return table.cells[name] if role == "vector" else spelling.tidy(table.cells[name])


def levels_of(known: pl.DataFrame, found: Mapping[str, str]) -> dict[str, pl.Series]:
    """For each column of categories, how they are spelled."""
    names = [name for name, role in found.items() if role == "category"]
    return {name: spelling.unify(known[name])[0].unique().drop_nulls() for name in names}


def read_like(
    table: Table, found: Mapping[str, str], levels: Mapping[str, pl.Series]
) -> pl.DataFrame:
    """Further rows' inputs, by roles and `levels_of` that are settled already."""
    columns = {name: read_column(table, table.column(name), role) for name, role in found.items()}
    for name, known in levels.items():
        if new := set(columns[name].unique().drop_nulls()).difference(known):
            joined = spelling.unify(pl.concat([known, known, pl.Series(sorted(new))]))[1]
            columns[name] = columns[name].replace(dict(joined)) if joined else columns[name]
    return pl.DataFrame(columns)


def _check_percentages(tables: Sequence[Table], parts: Sequence[pl.Series]) -> None:
    """45% is read as 45, so the other file must not have 0.45."""
    name = parts[0].name
    for table, values, other in zip(tables, parts, tables[::-1], strict=True):
        if _has_percent(other, name) > _has_percent(table, name) and (values.abs() <= 1).all():
            why = f"may be a fraction, and {other.name} has percentages. Write both alike."
            table.refuse(values != 0, name, why)


def _has_percent(table: Table, name: str) -> bool:
    return name in table.columns and numbers.has_percent(table.cells[name])


def _check_shared(tables: Sequence[Table], names: Sequence[str]) -> None:
    for table, other in zip(tables, tables[::-1], strict=True):
        if lacking := [name for name in names if name not in table.columns and len(table)]:
            spare = [name for name in names if name not in other.columns and len(other)]
            instead = f", which has {', '.join(map(repr, spare[:5]))} instead" if spare else ""
            raise InputError(
                f"The two files' columns differ: {other.name} has "
                f"{', '.join(map(repr, lacking[:5]))}, but not {table.name}{instead}. Give both "
                f"the same inputs, or leave a column out with --ignore {lacking[0]!r}."
            )


def in_space(
    table: Table, space: Any, given: Mapping[str, str]
) -> tuple[dict[str, str], pl.DataFrame]:
    """Roles and typed inputs where a space says which columns are the inputs."""
    from whichnext.candidates.space.variables import holds_numbers

    found = {name: given.get(name, "ignored") for name in table.columns}
    columns = []
    for name, variable in space.variables.items():
        if (own := table.find(name)) is None:
            raise unknown("column for the space's input", name, table.columns, table.name)
        if own in given and given[own] not in (*roles.INPUTS, "use"):
            raise InputError(
                f"{own!r} is an input of the space, so it cannot be {given[own]}. To limit it, "
                "change its range or add a constraint in the space, or use --fix."
            )
        found[own] = "number" if holds_numbers(variable) else "category"
        column = read_column(table, own, found[own])
        if _has_percent(table, own) and getattr(variable, "high", 100) <= 1:
            why = "is read as its number before the %. Give the space's range in percent too."
            table.refuse(column > 1, own, why)
        for cell in column.unique(maintain_order=True):
            try:
                variable.read(cell)
            except InputError as error:
                why = (
                    "is empty. Fill it in." if cell is None else f"does not fit the space. {error}"
                )
                table.refuse(column.eq_missing(cell), own, why)
        columns.append(column.alias(name))
    return found, pl.DataFrame(columns)
