"""What each column is: an input of some kind, or something that must not steer the answer."""

from collections.abc import Mapping, Sequence

import polars as pl

from whichnext.arrays import Array
from whichnext.features.images import names_images
from whichnext.features.text import is_free_text
from whichnext.sheets import bystanders
from whichnext.sheets.bystanders import Column
from whichnext.sheets.other_results import other_results
from whichnext.tables import dates, numbers, spelling
from whichnext.tables.table import Table

INPUTS = ("number", "category", "date", "text", "image", "vector")
# The other roles: "goal", "noise", "cost", "id", "notes", "result", "empty" and "ignored".


def infer(
    tables: Sequence[Table],
    given: Mapping[str, str],
    measured: Array,
    untried: Array,
    has_classes: bool = False,
) -> dict[str, str]:
    """A role for every column. The masks run over the tables' rows, one table after the other.

    `given` holds the roles that are settled, and "use" for an input whose kind is not.
    """
    roles, kinds = {}, {}
    for name in dict.fromkeys(name for table in tables[::-1] for name in table.columns):
        if given.get(name, "use") != "use":
            roles[name] = given[name]
            continue
        having = [table for table in tables if name in table.columns]
        parts = [table.cells[name] for table in having]
        roles[name] = kinds[name] = kind = kind_of(parts)
        if name in given:
            continue
        is_first = any(table.columns[0] == name for table in having)
        is_unnamed = any(name in table.unnamed for table in having)
        found = bystanders.role(Column(name, kind, parts, is_first, is_unnamed), has_classes)
        if kind == "image" and not any(_has_images(table, name) for table in having):
            found = "id"
        roles[name] = found or kind
    inputs = {name: kinds[name] for name in kinds if roles[name] in INPUTS}
    for name in other_results(tables, inputs, given, measured, untried):
        if name not in given:
            roles[name] = "result"
    if not any(role in INPUTS for role in roles.values()):  # then one of them is the input
        for role in ("notes", "id"):
            for name in [name for name in kinds if roles[name] == role][-1:]:
                return roles | {name: kinds[name]}
    return roles


def kind_of(parts: Sequence[pl.Series]) -> str:
    """Which of INPUTS a column is, from its cells in each file."""
    parts = [part for part in parts if part.count()] or parts
    if parts[0].dtype in (pl.List, pl.Array):
        return "vector"
    if all(part.dtype == pl.Duration or numbers.are_numbers(part) for part in parts):
        return "number"
    cells = pl.concat([spelling.tidy(numbers.sample(part)) for part in parts])
    if numbers.are_numbers(cells):
        return "number"
    if cells.str.contains(r"^\[[-+\d.eE]+([,\s]+[-+\d.eE]+){3,}\s*\]$").mean() == 1:
        return "vector"
    if dates.are_dates(cells):
        return "date"
    if names_images(cells, None):
        return "image"
    return "text" if is_free_text(cells) else "category"


def _has_images(table: Table, name: str) -> bool:
    return table.path is not None and names_images(table.cells[name], str(table.folder))


def describe(roles: Mapping[str, str]) -> str:
    """One line that says how each column was read."""

    def listed(kinds: Sequence[str]) -> str:
        groups = {kind: [name for name in roles if roles[name] == kind] for kind in kinds}
        return "; ".join(
            f"{', '.join(names[:20])}{f' and {len(names) - 20} more' * (len(names) > 20)} ({kind})"
            for kind, names in groups.items()
            if names
        )

    parts = {
        "Inputs": listed(INPUTS),
        "Read": listed(("goal", "noise", "cost")),
        "Kept out of the model": listed(("id", "notes", "result", "empty", "ignored")),
    }
    return " ".join(f"{title}: {names}." for title, names in parts.items() if names)
