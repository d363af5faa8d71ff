"""Columns that are filled in by doing a run, and so are unknown when a run is chosen."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from whichnext.arrays import Array
from whichnext.sheets.placed_results import is_named_result, placed_results
from whichnext.sheets.worked_out import is_multiple
from whichnext.tables import formulas, numbers, spelling
from whichnext.tables.table import Table

FEWEST_UNTRIED = 3  # fewer may just lack a value, or share one by chance
_RECORD = re.compile(
    r"(run |sample )?(status|done|measured|tested|completed?|operator|analyst|technician|initials)"
    r"\??|\w+ by"
)


def other_results(
    tables: Sequence[Table],
    kinds: Mapping[str, str],
    given: Mapping[str, str],
    measured: Array,
    untried: Array,
) -> list[str]:
    """Those of the would-be inputs in `kinds`. The masks run over one table after the other."""
    if not measured.any():
        return []
    if not untried.any():
        return placed_results(tables[-1], kinds, given, measured) if len(tables) == 1 else []
    goals = [name for name, role in given.items() if role == "goal"]
    own = [name for name in tables[-1].columns if name in kinds or name in goals]
    # Results stand together after the inputs. That decides where the cells say little.
    first = min(own.index(goal) for goal in goals)
    trailing = set(own[first:] if first else ())
    named = {n for n in own if kinds.get(n) == "number" and is_named_result(n, own[first])}
    records = {name for name in own if _RECORD.fullmatch(spelling.fold(name))}
    offered, found = set(tables[0].columns) - set(goals), []
    unlikely = _numbered(tables[0], untried) - trailing - records - named

    def is_alike(name: str) -> bool:
        is_number = kinds.get(name) == "number"
        return name in named or (is_number and is_multiple(tables[-1], own[first], name))

    for name in filter((offered - unlikely).__contains__, own):
        cells = _values([table.cells[name] for table in tables], kinds[name])
        waiting = cells.filter(untried)
        likely = name in trailing or name in records
        # A name alone says little: the untried rows may all have a reagent of one purity.
        likely = likely or (kinds[name] == "number" and _is_void(waiting) and is_alike(name))
        if _waits(cells.filter(measured), waiting, likely):
            found.append(name)
    # Any other column that the candidates lack is an input that was left out by mistake.
    lacking = [name for name in own if name not in offered and name not in goals]
    told = records | {name for name in lacking if kinds[name] == "date" or is_alike(name)}
    told |= trailing if (trailing & offered).issubset(found) else set()
    return [*found, *told.intersection(lacking)]


def waiting_formulas(table: Table, untried: Array) -> list[str]:
    """Columns that are worked out from measurements, and have none in any untried row."""
    return [name for name, mask in table.stand_ins.items() if untried.any() and mask[untried].all()]


def _numbered(table: Table, untried: Array) -> set[str]:
    """Columns with a number in most of a sample of untried rows. They need no closer look."""
    rows = np.flatnonzero(untried[: len(table)])
    drawn = table.cells[rows[:: len(rows) // 20 + 1]].to_dict(as_series=False)
    return {
        name
        for name, cells in drawn.items()
        if 2 * sum(str(cell).lstrip("-")[:1].isdigit() for cell in cells) > len(cells)
    }


def _is_void(cells: pl.Series) -> bool:
    return bool(formulas.is_void(spelling.as_text(cells.drop_nulls())).all())


def _waits(measured: pl.Series, untried: pl.Series, likely: bool) -> bool:
    """Whether the untried rows still wait for values such as the measured rows have."""
    before, after = untried.count() / len(untried), measured.count() / len(measured)
    if before == 0:
        return after > 0 and (likely or len(untried) >= FEWEST_UNTRIED)
    if not likely:
        return before < 0.05 and after > 0.8
    # A formula gives 0 until its row is measured, and a status says "planned".
    is_stand_in = untried.count() >= FEWEST_UNTRIED and untried.drop_nulls().n_unique() == 1
    if is_stand_in and after and not untried.dtype.is_nested():
        return 5 * (measured == untried.drop_nulls()[0]).sum() <= measured.count()
    return 3 * before < after


def _values(parts: Sequence[pl.Series], kind: str) -> pl.Series:
    """The cells of all files, null where they say that there is no value."""
    if len({part.dtype for part in parts}) > 1:
        parts = [spelling.as_text(part) for part in parts]
    cells = pl.concat(parts)
    # "None" and "NA" can be real categories, but not among numbers or dates.
    missing = ("n/a", "#n/a", "?") if kind == "category" else spelling.MISSING
    marks = (*missing, *spelling.ERRORS, spelling.PENDING, spelling.FAILED)
    if spelling.says(numbers.sample(cells), *marks).any():
        return spelling.blank(cells, spelling.says(cells, *marks))
    return cells
