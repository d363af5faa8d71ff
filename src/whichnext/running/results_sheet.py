"""The cells of a results file, which is replaced whole and atomically at every change."""

import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import InputError
from whichnext.sheets.placed_results import RUN_NOTES
from whichnext.tables import numbers, spelling
from whichnext.tables.reader import read_table
from whichnext.tables.table import Table
from whichnext.tables.writer import check_target, table_bytes, write_bytes

NUMBER, NOTE = "run_id", RUN_NOTES
Line = dict[str, str | None]


class ResultsSheet:
    """`table` is the file as it was last read, and `own` the lines that have a `run_id`."""

    def __init__(self, path: Path, goals: list[str]) -> None:
        if path.suffix.lower() not in (".csv", ".tsv"):
            raise InputError(f"The results go in a text file. End {path} in .csv or .tsv.")
        check_target(path)
        self._path, self._goals = path, goals
        self.table: Table | None = None
        self.own: dict[int, Line] = {}
        self._lines: list[Line] = []
        self._columns: list[str] = []
        self._content = self._on_disk()
        if self._content:
            self._read()

    def save(self, changes: Mapping[int, Mapping[str, Any]]) -> None:
        """Set cells by `run_id` and column, and write the file."""
        if (content := self._on_disk()) not in (self._content, b""):
            self._keep_edits(content)
        spellings = [] if self.table is None else self.table.columns  # the user's own stand
        for number, cells in changes.items():
            if number not in self.own:
                self.own[number] = {}
                self._lines.append(self.own[number])
            for wanted, value in {NUMBER: number, **cells}.items():
                name = spelling.find(wanted, spellings) or wanted
                if name not in self._columns and (value is not None or name != NOTE):
                    self._columns.append(name)
                self.own[number][name] = self.spelled(value)
        columns = {name: [line.get(name) for line in self._lines] for name in self._columns}
        frame = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
        content = table_bytes(frame, self._path.name, self.table)
        write_bytes(content, self._path)
        self._content = content

    def part_results(self) -> None:
        """Put the notes before the results, so that none of several is later read as an input."""
        if self._columns[:1] == [NUMBER]:  # a user's own columns keep their order
            names = [name for name in self._columns if name != NOTE]
            at = min(names.index(spelling.find(goal, names) or NUMBER) for goal in self._goals)
            self._columns = [*names[:at], NOTE, *names[at:]] if at else self._columns

    def spelled(self, value: Any) -> str | None:
        comma = isinstance(value, float) and self.table is not None and self.table.writes_commas
        return None if value is None else str(value).replace(".", "," if comma else ".")

    def _on_disk(self) -> bytes:
        try:
            return self._path.read_bytes()
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise InputError(f"Cannot read {self._path}: {error.strerror}.") from error

    def _keep_edits(self, content: bytes) -> None:
        """Someone saved the file meanwhile, perhaps from a copy without the newest results."""
        mine, columns = self.own, self._columns
        try:
            self._read()
        except InputError as error:
            aside = self._path.with_stem(f"{self._path.stem}-edited-{time.time_ns():x}")
            write_bytes(content, aside)
            warnings.warn(f"{error} The edited file is kept as {aside}.", stacklevel=2)
            return
        goals = [spelling.find(goal, columns) or goal for goal in self._goals]
        for number, line in mine.items():
            if number not in self.own:
                self.own[number] = line
                self._lines.append(line)
                continue
            theirs = self.own[number]
            is_stale = all(theirs.get(goal) == spelling.PENDING for goal in goals)
            for name, cell in line.items():
                if name not in theirs or (is_stale and (cell is not None or name in goals)):
                    theirs[name] = cell
        self._columns = list(dict.fromkeys([*self._columns, *columns]))

    def _read(self) -> None:
        table = read_table(self._path, self._goals)
        if table.notes or table.unnamed or (table.rows != np.arange(len(table)) + 2).any():
            raise InputError(
                f"{table.name} holds more than a header and rows, and writing it again would lose "
                "the rest. Copy the table alone to a new file."
            )
        ids, self._lines = run_ids(table), table.cells.to_dicts()
        self.table, self._columns = table, list(table.columns)
        self.own = {i: line for i, line in zip(ids, self._lines, strict=True) if i >= 0}


def run_ids(table: Table) -> list[int]:
    """Each line's number, or -1."""
    if (name := table.find(NUMBER)) is None:
        return [-1] * len(table)
    values = numbers.read_numbers(table, name)
    wrong = (values < 0) | (values > 2**53) | (values % 1 != 0) | ~values.is_first_distinct()
    table.refuse(wrong & values.is_not_null(), name, "is not a new whole number. Empty the cell.")
    return values.cast(pl.Int64).fill_null(-1).to_list()
