"""From one round to the next: the sheet to fill in, and recognising its rows when it returns."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.errors import InputError
from whichnext.sheets import inputs, roles
from whichnext.sheets.listing import Listing
from whichnext.sheets.sheet import Sheet
from whichnext.tables import numbers, spelling, writer
from whichnext.tables.reader import read_table
from whichnext.tables.spelling import PENDING
from whichnext.tables.table import Table

KEPT_DIGITS = 10  # Excel keeps 15 when it opens a file, and may write as few as 10 back
ADJUSTED = 0.1  # of a column's range: how far a setting may come out from the one planned


def write_next_sheet(sheet: Sheet, picks: Listing, path: Path) -> str:
    """The user's own rows with the picks marked `pending`; picks from elsewhere go below.

    Returns what to tell the user.
    """
    table, goals = sheet.table, sheet.named("goal")
    check_no_results_lost(sheet, path, _results(table, goals))
    positions = picks.ids - sheet.offset
    first = np.append(True, np.diff(picks.ids) != 0)  # a replicate needs a row of its own
    is_own = first & (positions >= 0) & (positions < len(table))
    own, new = positions[is_own], _respelled(sheet, picks).filter(~is_own)
    as_text = sheet.named("id", "category", "notes", "text")
    data, lost = None, ""
    if table.sheet and path.suffix.lower() == ".xlsx":
        from whichnext.tables.xlsx_copy import with_pending

        added = writer.flat(new.drop(goals, strict=False))
        data = with_pending(table, goals, table.rows[own].tolist(), added, as_text)
        lost = "" if data else ", with the table alone"
    data = data or writer.table_bytes(_marked(table, goals, own, new), path.name, table, as_text)
    writer.write_bytes(data, path, sheet.paths)
    return f"Wrote {path}{lost}. Fill in the rows that say 'pending', and give it back."


def _marked(table: Table, goals: list[str], own: Positions, new: pl.DataFrame) -> pl.DataFrame:
    is_pick = pl.int_range(pl.len()).is_in(own.tolist())
    old = table.cells.with_columns(
        pl.when(is_pick).then(pl.lit(PENDING)).otherwise(column.cast(pl.String)).alias(column.name)
        for column in map(table.cells.get_column, goals)
    )
    return inputs.stacked([old, new.with_columns(pl.lit(PENDING).alias(name) for name in goals)])


def check_no_results_lost(sheet: Sheet, path: Path, written: int = 0) -> None:
    """Refuse to replace a sheet that holds more results than the `written` of its successor."""
    names = sheet.named("goal")
    try:
        there = read_table(path, names) if path.is_file() else None
    except InputError:  # not a table
        return
    if there is not None and _results(there, names) > written:
        raise InputError(
            f"{path} holds results that would be lost, so it is not replaced. Give --out a new "
            "name. If it is the sheet that you filled in, give it as the input."
        )


def _results(table: Table, names: list[str]) -> int:
    """How many goal cells are filled in, also with a slip that would stop them being read."""
    columns = [spelling.tidy(table.cells[name]) for name in filter(None, map(table.find, names))]
    return sum(int(c.count() - spelling.says(c, PENDING, *spelling.MISSING).sum()) for c in columns)


def _respelled(sheet: Sheet, picks: Listing) -> pl.DataFrame:
    """The picks' cells under the sheet's own names, and with its decimal mark and units."""
    table, cells = sheet.table, picks.cells
    comma = table.writes_commas
    is_foreign = sheet.space is not None or comma != sheet.tables[0].writes_commas
    for column in picks.inputs.select(pl.selectors.numeric()):
        own = table.find(column.name)
        unit = numbers.usual_unit(table.cells[own]) if own else ""
        if is_foreign or (unit and unit != numbers.usual_unit(cells[column.name])):
            text = column.cast(pl.String).str.strip_suffix(".0")
            text = text.str.replace(".", "," if comma else ".", literal=True)
            cells = cells.with_columns(text + unit)
    return pl.DataFrame([column.alias(table.find(column.name) or column.name) for column in cells])


def twins(sheet: Sheet, among: Array) -> Positions:
    """Ids of the rows in the candidates' file that have become one of these sheet rows."""
    if not sheet.offset or not among.any():
        return np.empty(0, dtype=np.intp)
    known = sheet.own_inputs(among).select(pl.selectors.by_name(sheet.named(*roles.INPUTS)))
    return np.union1d(sheet.candidates_where(partial(_matches, known)), _adjusted(sheet, among))


def _adjusted(sheet: Sheet, among: Array) -> Positions:
    """Candidates that were run with slightly other settings, known by their id column.

    Each file may number its rows afresh, so an equal id alone does not prove it.
    """
    names = [name for name in sheet.named("id") if all(name in t.columns for t in sheet.tables)]
    if not names or len(sheet.inputs) != len(sheet.untried):  # or the candidates are on disk
        return np.empty(0, dtype=np.intp)
    keys = spelling.tidy(sheet.cells[names[0]]).to_frame("key").with_row_index("id")
    pairs = keys[: sheet.offset].join(keys[sheet.ids(among)].unique("key", keep="last"), on="key")
    close = np.ones(len(pairs), dtype=bool)
    for column in sheet.inputs.select(pl.selectors.by_name(sheet.named("number", "category"))):
        planned, used = column[pairs["id"]], column[pairs["id_right"]]
        same = planned.eq_missing(used)
        if column.dtype.is_float() and column.count():
            span = np.ptp(column.drop_nulls().to_numpy())
            same |= ((planned - used).abs() <= ADJUSTED * span).fill_null(False)
        close &= same.to_numpy()
    return pairs["id"].to_numpy()[close].astype(np.intp)


def _matches(known: pl.DataFrame, rows: pl.DataFrame) -> Array:
    found, near = np.zeros(len(rows), dtype=bool), np.arange(len(rows))
    for column in known.select(pl.selectors.float()):  # rounding is slow, so rule most rows out
        levels, values = np.sort(column.to_numpy()), rows[column.name].to_numpy()[near]
        reach = np.abs(values) * 10.0 ** (3 - KEPT_DIGITS)
        above = levels[np.searchsorted(levels, values - reach).clip(max=len(levels) - 1)]
        near = near[np.isnan(values) | (np.abs(above - values) <= reach)]
    for digits in (KEPT_DIGITS - 2, KEPT_DIGITS - 1):  # rounding can fall either way on one grid
        rounded = pl.selectors.float().round_sig_figs(digits)
        theirs, ours = (
            frame.with_columns(rounded).hash_rows() for frame in (rows[near, known.columns], known)
        )
        found[near] |= theirs.is_in(ours.implode()).to_numpy()
    return found
