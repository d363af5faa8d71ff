"""The lines of a filled-in sheet, read and checked against the study. Nothing is stored here."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import InputError, unknown
from whichnext.sheets import inputs
from whichnext.sheets.results import read_results
from whichnext.study.file import blocks
from whichnext.study.file.log import Log, dumps
from whichnext.study.rows.layout import Layout
from whichnext.study.rows.view import View
from whichnext.tables import limits, numbers, spelling
from whichnext.tables.table import Table

LEVELS_FROM = 100_000  # rows


@dataclass
class Line:
    place: str  # how a message names it
    id: int | None  # None for a row that the study does not have yet
    outcomes: dict[str, Any] = field(default_factory=dict)
    failed: bool = False
    pending: bool = False
    noise: dict[str, float] = field(default_factory=dict)
    inputs: dict[str, Any] = field(default_factory=dict)  # those that differ from the study's
    cells: dict[str, str | None] = field(default_factory=dict)  # likewise, of the other columns
    digest: str = ""

    @property
    def is_answer(self) -> bool:
        return self.failed or bool(self.outcomes)


def known_class(value: Any, classes: Iterable[Any]) -> Any:
    """The class that a cell means: one that is known, whatever its letter case, or a new one."""
    known = {str(name): name for name in classes}
    text = str(value).strip()
    found = spelling.find(text, known) or spelling.find(text.removesuffix(".0"), known)
    if found is not None:
        return known[found]
    counted = all(isinstance(name, int) for name in known.values())
    is_whole = text.isascii() and text.removeprefix("-").isdigit() and len(text) < 16
    return int(text) if counted and is_whole and str(int(text)) == text else text


def spelled_classes(names: Iterable[Any], known: Iterable[Any]) -> list[Any]:
    """Each class once, spelled as it is known already."""
    classes: list[Any] = []
    for name in filter(None, (str(name).strip() for name in names)):
        classes.append(known_class(name, [*known, *classes]))
        limits.check("The study", "classes", len(classes), limits.CLASSES, "Join some.")
    return list(dict.fromkeys(classes))


def read_lines(log: Log, table: Table, ids: list[int | None]) -> tuple[list[Line], View]:
    """Also gives the study's own version of the lines that have an id."""
    view = View(log, [i for i in ids if i is not None])
    layout = view.layout
    names = {found: name for name in layout.roles if (found := table.find(name)) is not None}
    table = replace(table, cells=table.cells.select(list(names)).rename(names))
    lines = [Line(f"{table.name}, row {row}", i) for row, i in zip(table.rows, ids, strict=True)]
    _read_results(log, table, layout, lines)
    present = set(table.columns)
    for name, role in layout.roles.items():
        if name not in present:
            if name in layout.inputs and None in ids:
                raise unknown("column for the input", name, table.columns, table.name)
        elif name in layout.inputs:
            _read_input(log, table, name, view, lines)
        elif role not in ("goal", "noise"):
            _read_other(table, name, role, view, lines)
    shown = [spelling.tidy(column).to_list() for column in table.cells if _counts(column, layout)]
    for at, line in enumerate(lines):
        facts = [line.id, line.outcomes, line.failed, line.noise, [cells[at] for cells in shown]]
        line.digest = digest(facts if line.id is not None else [facts, line.cells])
    return lines, view


def digest(facts: Any) -> str:
    return hashlib.blake2b(dumps(facts).encode(), digest_size=12).hexdigest()


def _counts(column: pl.Series, layout: Layout) -> bool:
    return column.name in layout.inputs and not column.dtype.is_nested()


def _read_results(log: Log, table: Table, layout: Layout, lines: list[Line]) -> None:
    goals = [goal for goal in log.settings.goals if goal.name in table.columns]
    if not goals:
        return
    results, classes = read_results(table, goals, labelled=True), log.classes()
    for at, (line, row) in enumerate(zip(lines, results.values.to_dicts(), strict=True)):
        line.failed, line.pending = bool(results.failed[at]), bool(results.pending[at])
        line.outcomes = {k: v for k, v in row.items() if v is not None and not line.failed}
    if goals[0].has_classes:
        name = goals[0].name
        meant = {v: known_class(v, classes) for v in results.values[name].drop_nulls().unique()}
        spelled = {str(known): known for known in classes}  # such as "-", which can mean no answer
        for line, text in zip(lines, spelling.tidy(table.cells[name]), strict=True):
            if text in spelled or line.outcomes:
                line.outcomes[name] = (
                    spelled[text] if text in spelled else meant[line.outcomes[name]]
                )
    for goal, name in layout.noise.items():
        if name in table.columns:
            values = numbers.read_numbers(table, name)
            table.refuse(values < 0, name, "is negative. Noise is a standard deviation.")
            for line, value in zip(lines, values, strict=True):
                if value is not None and goal in line.outcomes:
                    line.noise[goal] = value


def _differences(table: Table, name: str, view: View, lines: list[Line]) -> dict[int, str | None]:
    """By position, the cells that do not read as the study would write them."""
    if table.cells[name].dtype.is_nested():
        return {at: None for at, line in enumerate(lines) if line.id is None}
    own = {} if not view.order else dict(zip(view.order, view.text(name), strict=True))
    found = {}
    for at, text in enumerate(spelling.tidy(table.cells[name])):
        was = own.get(lines[at].id)  # type: ignore[arg-type]
        if (text or "").split() not in ((was or "").split(), f"'{was}".split()):
            found[at] = text
    return found


def _read_input(log: Log, table: Table, name: str, view: View, lines: list[Line]) -> None:
    role = view.layout.roles[name]
    is_new = pl.Series([line.id is None for line in lines], dtype=pl.Boolean)
    changed = _differences(table, name, view, lines)
    changed = {at: text for at, text in changed.items() if lines[at].is_answer or is_new[at]}
    if not changed and not is_new.any():
        return
    wanted = is_new.clone().scatter(list(changed), True)
    part = replace(table, cells=table.cells.filter(wanted), rows=table.rows[wanted.to_numpy()])
    values = inputs.read_column(part, name, role)
    own = dict(zip(view.order, view.typed[name], strict=True))
    levels = _levels(log, name) if role == "category" else []
    for at, value in zip(wanted.arg_true(), values.to_list(), strict=True):
        line = lines[at]
        if levels and value is not None:
            value = known_class(value, levels)
        if line.id is None:
            line.inputs[name], line.cells[name] = value, changed.get(at)
        elif value is None and own[line.id] is not None:
            raise InputError(f"{line.place}: {name!r} is empty. Write the value really used.")
        elif not _same(value, own[line.id]):
            line.inputs[name] = value


def _levels(log: Log, name: str) -> list[Any]:
    """What a category's new cells are matched with. A space matches them itself."""
    pool = blocks.fetch(log, "candidates", np.arange(LEVELS_FROM))()
    return [] if pool is None else pool[name].drop_nulls().unique().to_list()


def _read_other(table: Table, name: str, role: str, view: View, lines: list[Line]) -> None:
    own = dict(zip(view.order, view.text(name), strict=True))
    for at, text in _differences(table, name, view, lines).items():
        line = lines[at]
        if role == "id" and line.id is not None and text and (was := own[line.id]):
            if text.lstrip("0") != was.lstrip("0"):  # Excel drops them
                raise InputError(
                    f"{line.place}: the study's id {line.id} has {name} {was!r:.60}, not "
                    f"{text!r:.60}. The sheet is from another study, or its rows were mixed up. "
                    "If only the spelling has changed, empty that cell."
                )
        elif text is not None:
            line.cells[name] = text


def _same(new: Any, old: Any) -> bool:
    """A spreadsheet may write as few as nine digits back."""
    if isinstance(new, int | float) and isinstance(old, int | float):
        return math.isclose(new, old, rel_tol=1e-8)
    return bool(new == old) or spelling.fold(str(new)) == spelling.fold(str(old))
