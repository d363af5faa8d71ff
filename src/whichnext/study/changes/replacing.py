"""Whether a file may be written over. Someone may have typed answers into it."""

from pathlib import Path

import numpy as np

from whichnext.errors import InputError
from whichnext.sheets.results import Results, read_results
from whichnext.study.changes import telling
from whichnext.study.changes.entry import Entry
from whichnext.study.file.log import Log
from whichnext.study.rows.layout import Layout
from whichnext.tables import numbers
from whichnext.tables.table import Table


def check_sheet_target(log: Log, path: Path) -> None:
    """A new sheet replaces only a sheet that it would change nothing to tell."""
    if not path.exists():
        return
    layout, entry = Layout(log.settings), Entry(log)
    try:
        telling.tell_sheet(entry, table := telling.read_sheet(layout, path, None, ""))
    except InputError:
        raise _refusal(path) from None
    if entry.events or telling.foreign_columns(layout, table):
        raise _refusal(path)


def check_export_target(log: Log, path: Path) -> None:
    """An export replaces any file but one with an answer for a row that has never had one.

    So an older export can be refreshed, whatever has been corrected or withdrawn since.
    """
    layout = Layout(log.settings)
    try:
        table = telling.read_sheet(layout, path, None, "")
    except InputError:  # there is no such file, or it is no table
        return
    goals = [goal for goal in log.settings.goals if table.find(goal.name)]
    try:
        is_safe = not goals or _is_known(log, table, read_results(table, goals))
    except InputError:  # a mistyped result is still somebody's work
        is_safe = False
    if not is_safe:
        raise _refusal(path)


def _is_known(log: Log, table: Table, results: Results) -> bool:
    query = "SELECT value FROM events, json_each(body, '$.ids') WHERE kind IN (?, ?, ?)"
    known = set(log.column(query, "answer", "correct", "fail"))
    filled = results.answered | results.failed
    if column := table.find(Layout(log.settings).id_column):
        return set(numbers.read_numbers(table, column).filter(filled)) <= known
    if len(table) == len(log):
        return set(np.flatnonzero(filled).tolist()) <= known
    return int(filled.sum()) <= len(known)  # its places are not ids, so only the count tells


def _refusal(path: Path) -> InputError:
    return InputError(
        f"{path} exists, and may hold answers that the study lacks. Tell it first, or choose "
        "another name."
    )
