"""Answers from a sheet, or typed as text: all of them are stored, or none."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import InputError, unknown
from whichnext.study.changes.entry import Entry
from whichnext.study.changes.sheet_lines import Line, digest, read_lines
from whichnext.study.changes.told import Told
from whichnext.study.file import states
from whichnext.study.file.log import Log
from whichnext.study.rows.layout import Layout
from whichnext.study.rows.view import View
from whichnext.tables import numbers, spelling
from whichnext.tables.options import Reading
from whichnext.tables.reader import Source, read_table
from whichnext.tables.table import Table


class _Typed(Table):
    """Cells that were in no file, so a message names their ids."""

    def cell(self, position: int, column: str) -> str:
        return f"Id {self.rows[position]}, {column}: {self.cells[column][position]!r:.60}"


def read_sheet(layout: Layout, file: Source, reading: Reading | None, name: str) -> Table:
    reading = reading or Reading()
    reading = replace(reading, dates=reading.dates or layout.dates)
    table = read_table(file, [layout.id_column, *layout.roles], reading, name)
    table = replace(table, decimal=table.decimal or (table.separator and layout.decimal))
    if not len(table):
        raise InputError(f"{table.name} has no rows.")
    return table


def tell_sheet(entry: Entry, table: Table, adding: bool = False) -> Told:
    """`adding` says that every line is a new row. Otherwise only those without an id are."""
    goals = [goal.name for goal in entry.log.settings.goals]
    if not adding and not any(map(table.find, goals)):
        raise unknown("column", goals[0], table.columns, table.name)
    ids = [None] * len(table) if adding else _ids(entry.log, table)
    lines, view = read_lines(entry.log, table, [*ids])
    for line in lines:
        _refuse_stranger(line, view)
    return replace(_enter(entry, lines, view, once=True), notes=table.notes)


def foreign_columns(layout: Layout, table: Table) -> list[str]:
    """Those with something in them that the study neither has nor writes in its exports."""
    known = {table.find(name) for name in (layout.id_column, *layout.roles)}
    if table.find(layout.spare("status")) and table.find(layout.spare("by")):  # from --details
        known |= {table.find(layout.spare(name)) for name in ("status", "audit", "by", "time")}
    return [column.name for column in table.cells if column.count() and column.name not in known]


def keep_columns(log: Log, author: str, table: Table) -> list[str]:
    """Give the study the columns that someone added to a sheet, as notes. Gives their names."""
    settings = log.settings
    if names := foreign_columns(Layout(settings), table):
        roles = settings.layout["roles"] | dict.fromkeys(names, "notes")
        changed = replace(settings, layout=settings.layout | {"roles": roles})
        log.append([changed.event()], author, "edit")
    return names


def tell_cells(entry: Entry, cells: Mapping[int, Mapping[str, Any]]) -> Told:
    """Text by id and column, read as the cells of a sheet would be."""
    own = View(entry.log, ids := entry.recall(list(cells)))
    layout, goals = own.layout, own.layout.named("goal")
    rows = [{_column(layout, name): str(cell) for name, cell in cells[i].items()} for i in ids]
    names = dict.fromkeys([*(name for row in rows for name in row), *goals])
    for row, item in zip(rows, own.items(), strict=True):
        # Inputs that are left out stay, and so do the results if only others are given.
        kept = [*layout.inputs, *goals * row.keys().isdisjoint(goals)]
        row.update({name: item["cells"][name] for name in kept} | row)
    frame = pl.DataFrame(rows, dict.fromkeys(names, pl.String))
    table = _Typed("The answers", frame, np.array(ids), Reading(dates=layout.dates))
    table = replace(table, decimal="," if layout.decimal == "," else None)
    lines, view = read_lines(entry.log, table, [*ids])
    for line in lines:
        if not line.is_answer:
            raise InputError(
                f"Id {line.id} was given no answer for {', '.join(goals)}. "
                "Give one, or leave the id out."
            )
    return _enter(entry, lines, view, once=False)


def _column(layout: Layout, name: str) -> str:
    if (found := spelling.find(name, layout.roles)) is None:
        raise unknown("column", name, layout.roles, "the study")
    return found


def _ids(log: Log, table: Table) -> list[int | None]:
    column, count = Layout(log.settings).id_column, len(log)
    if (name := table.find(column)) is None:
        raise InputError(
            f"{table.name} has no column {column!r}, which says what each row answers. Fill in "
            "a sheet from 'whichnext ask --out' or 'whichnext export --details', or add rows with "
            "'whichnext edit --add'."
        )
    values = numbers.read_numbers(table, name)
    wrong = (values != values.round()) | (values < 0) | (values >= count)
    table.refuse(wrong, name, "is not an id of this study. For a new row, leave the cell empty.")
    twice = values.is_duplicated() & values.is_not_null()
    table.refuse(twice, name, "is there twice. For a replicate, leave the second one's id empty.")
    return values.cast(pl.Int64).to_list()


def _refuse_stranger(line: Line, view: View) -> None:
    if line.id is None or (state := view.state(line.id)).status == "pending":
        return
    # Changing one input of a row that a sheet has answered is a correction.
    most = max(len(view.layout.inputs) // 2, state.told is not None)
    if len(line.inputs) > most and state.told != line.digest:
        raise InputError(
            f"{line.place}: id {line.id} is not pending, and has other inputs in the study. The "
            "sheet is from another study, or the id was changed. For a new row, empty its id."
        )


def _enter(entry: Entry, lines: list[Line], view: View, once: bool) -> Told:
    told, noted = Told(), {}
    classes = entry.log.classes()
    fresh = _unseen(entry, [line for line in lines if line.id is None], view.order, told)
    answers = []
    for line in lines:
        if (i := line.id) is None:
            continue
        state = view.state(i)
        if not line.is_answer:
            told.unanswered.append(i)
        elif (once and state.told == line.digest) or _is_known(line, state):
            (told.noted if line.cells else told.repeated).append(i)
        else:
            answers.append(line)
            if state.status in ("answered", "failed"):
                told.corrected[i] = state.outcomes
            if line.inputs:
                told.changed_inputs[i] = list(line.inputs)
        mark = line.digest if once and line.is_answer else state.told
        if line.cells or mark != state.told:
            noted[i] = replace(state, cells=state.cells | line.cells, told=mark)
    _naming(fresh, lambda some: _add(entry, some, view.layout))
    noted |= {line.id or 0: states.State(cells=line.cells, origin=line.digest) for line in fresh}
    told.added = [line.id or 0 for line in fresh]
    entry.mark("hold", [line.id for line in fresh if line.pending])
    answers += [replace(line, inputs={}) for line in fresh if line.is_answer]
    _answer(entry, [line for line in answers if not line.inputs], None)
    _naming([line for line in answers if line.inputs], lambda some: _answer(entry, some, view))
    told.answered = [line.id or 0 for line in answers]
    if view.goals[0].has_classes:
        given = {value: None for line in answers for value in line.outcomes.values()}
        told.new_classes = [value for value in given if classes and value not in classes]
    entry.events += [states.note(noted)] if noted else []
    return told


def _is_known(line: Line, state: states.State) -> bool:
    same = (
        line.outcomes.items() <= state.outcomes.items()
        and line.noise.items() <= state.noise.items()
    )
    return same and not line.inputs and line.failed == (state.status == "failed")


def _unseen(entry: Entry, lines: list[Line], others: list[int], told: Told) -> list[Line]:
    """Equal lines in one sheet are replicates, and so are equal lines beside different ids."""
    sheet, times, fresh = digest(sorted(others)), Counter[str](), []
    for line in lines:
        times[line.digest] += 1
        line.digest = digest([sheet, line.digest, times[line.digest]])
        if (i := entry.log.one("SELECT id FROM states WHERE origin = ?", line.digest)) is None:
            fresh.append(line)
        else:
            told.repeated.append(i)
    return fresh


def _naming(lines: list[Line], enter: Callable[[list[Line]], None]) -> None:
    """Enter lines together, and on an error find the one to blame."""
    try:
        if lines:
            enter(lines)
    except InputError:
        for line in lines:
            try:
                enter([line])
            except InputError as error:
                raise InputError(f"{line.place}: {error}") from error
        raise


def _add(entry: Entry, lines: list[Line], layout: Layout) -> None:
    rows = {theirs: [line.inputs[own] for line in lines] for own, theirs in layout.inputs.items()}
    for line, i in zip(lines, entry.ledger.add(rows).tolist(), strict=True):
        line.id = i


def _answer(entry: Entry, lines: list[Line], view: View | None) -> None:
    """With a view, the lines have changed inputs."""
    if not lines:
        return
    names = [goal.name for goal in entry.ledger.goals]
    failure = {names[0]: spelling.FAILED}
    outcomes = [failure if line.failed else line.outcomes for line in lines]
    noise = {name: [line.noise.get(name) for line in lines] for name in names}
    inputs = None
    if view is not None:
        own = dict(zip(view.order, view.typed.to_dicts(), strict=True))
        rows = [own[line.id or 0] | line.inputs for line in lines]
        inputs = {
            theirs: [row[name] for row in rows] for name, theirs in view.layout.inputs.items()
        }
    has_noise = any(line.noise for line in lines)
    entry.tell([line.id for line in lines], outcomes, inputs, noise if has_noise else None)
