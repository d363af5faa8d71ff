"""From an uploaded spreadsheet to a study, for someone who sees each choice and may change it."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from whichnext.candidates.space import Space
from whichnext.errors import InputError
from whichnext.sheets import roles
from whichnext.sheets.job import Aim, Columns
from whichnext.sheets.making import make_sheet
from whichnext.sheets.sheet import Sheet
from whichnext.study.changes.starting import with_goal_columns
from whichnext.study.serving import proposing
from whichnext.study.study import Study
from whichnext.tables import spelling
from whichnext.tables.options import Reading
from whichnext.tables.reader import read_table
from whichnext.tables.table import Table

SUFFIX = ".study"
EXAMPLES = 4


@dataclass(frozen=True)
class Choices:
    goals: dict[str, str] = field(default_factory=dict)
    require: list[str] = field(default_factory=list)
    columns: Columns = field(default_factory=Columns)
    reading: Reading = field(default_factory=Reading)
    ranges: bool | None = None  # by default, only where the sheet has no untried row
    space: dict[str, Any] | None = None
    classes: list[str] = field(default_factory=list)


class Draft:
    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._read = lru_cache(1)(lambda reading: read_table(data, (), reading, name))
        self._without_goal = lru_cache(1)(self._plain_columns)

    def describe(self, choices: Choices) -> dict[str, Any]:
        """How the file reads under these choices, and the "problem" with them, if there is one."""
        found: dict[str, Any] = {"columns": [], "notes": [], "problem": None, "proposal": None}
        try:
            table = self._table(choices.reading)
            found |= {"rows": len(table), "notes": list(table.notes)}
            found["columns"] = self._without_goal(choices.reading)
            found["guess"] = _guess(found["columns"])
            if choices.goals:
                sheet = self._sheet(choices, choosing=True)
                ranges = not sheet.untried.any() if choices.ranges is None else choices.ranges
                found |= _outline(self._sheet(choices, False) if ranges else sheet, ranges)
        except InputError as error:
            found["problem"] = str(error)
        return found

    def start(self, choices: Choices, folder: Path, name: str, by: str) -> Study:
        if not re.fullmatch(r"\w[\w .,()+-]{0,99}", name):
            raise InputError("Name the study with up to 100 letters, digits, spaces and hyphens.")
        sheet = self._sheet(choices, choosing=choices.space is None)
        if choices.space is not None:
            space = Space.from_plain(choices.space)
            sheet = make_sheet(sheet.table, sheet.aim, choices.columns, space=space)
        for column in sheet.named("image"):  # an upload must not open the server's other folders
            for cell in sheet.inputs[column].drop_nulls():
                if not is_beneath(cell):
                    raise InputError(f"The image {cell!r:.80} is not under the server's folder.")
        path = folder / (name.removesuffix(SUFFIX) + SUFFIX)
        return Study.from_sheet(path, sheet, classes=choices.classes, by=by)

    def _table(self, reading: Reading) -> Table:
        table = self._read(reading)
        if not len(table):
            raise InputError(f"{self.name} has no rows. It needs a header and at least one row.")
        return replace(table, notes=list(table.notes))

    def _plain_columns(self, reading: Reading) -> list[dict[str, Any]]:
        table = self._table(reading)
        none = np.zeros(len(table), dtype=bool)
        return _columns(table, roles.infer([table], {}, none, none))

    def _sheet(self, choices: Choices, choosing: bool) -> Sheet:
        aim = Aim(choices.goals, choices.require)
        table = with_goal_columns(self._table(choices.reading), aim)
        return make_sheet(table, aim, choices.columns, choosing=choosing)


def is_beneath(name: str) -> bool:
    """Whether a path stays within the folder that it starts from, on any system."""
    path = PureWindowsPath(name.strip())
    return not path.anchor and ".." not in path.parts


def _columns(table: Table, found: Any) -> list[dict[str, Any]]:
    return [
        {
            "name": column.name,
            "role": found[column.name],
            "filled": column.count(),
            "examples": [cell[:80] for cell in shown.unique(maintain_order=True).head(EXAMPLES)],
        }
        for column in table.cells
        for shown in [spelling.as_text(column.drop_nulls().head(200))]
    ]


def _guess(columns: list[dict[str, Any]]) -> dict[str, str | None]:
    """The likeliest goal: the last of the emptiest columns. None stands for a column to add."""
    if spelling.fold(last := columns[-1]["name"]) in ("class", "label"):  # even if it is numbers
        return {"column": last, "kind": "classify"}
    if all(column["role"] in ("text", "image", "id", "notes") for column in columns):
        return {"column": None, "kind": "classify"}
    likely = [c for c in columns if c["role"] in ("number", "category")]
    if not likely or (len(likely) < 2 and any(c["role"] == "empty" for c in columns)):
        likely = [c for c in columns if c["role"] == "empty"] or columns
    column = min(reversed(likely), key=lambda column: column["filled"])
    return {
        "column": column["name"],
        "kind": "maximize" if column["role"] == "number" else "classify",
    }


def _outline(sheet: Sheet, ranges: bool) -> dict[str, Any]:
    results = sheet.results
    counts = {name: int(getattr(results, name).sum()) for name in ("answered", "untried")}
    found: dict[str, Any] = {"columns": _columns(sheet.table, sheet.roles), "counts": counts}
    found["has_ranges"] = not sheet.named("text", "image")
    found["notes"] = notes = list(sheet.table.notes)
    if ranges:
        inputs = sheet.inputs.select(sheet.named("number", "category"))
        usable = [column.name for column in inputs if not column.has_nulls()]
        if not usable:
            raise InputError(
                "Every row has an answer, and no column suits a range. Add rows whose "
                f"{sheet.goals[0].name!r} is empty."
            )
        if left := [name for name in sheet.named(*roles.INPUTS) if name not in usable]:
            notes.append(
                f"Left out of the ranges and the model: {', '.join(left)}. An input needs a "
                "number or a category in every row."
            )
        found["proposal"] = proposing.propose(inputs.select(usable))
    return found
