"""A study's columns as the user knows them, whether it came from a file or from Python."""

from datetime import datetime
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import is_sparse
from whichnext.features.containers import Table as Typed
from whichnext.features.domain import SAMPLE_ROWS
from whichnext.features.encoding import Encoding
from whichnext.sheets.roles import INPUTS, kind_of
from whichnext.study.file.settings import Settings
from whichnext.tables import spelling, writer
from whichnext.tables.options import Reading
from whichnext.tables.table import Table


def as_frame(table: Typed) -> pl.DataFrame:
    """A sparse row is not something to read, so it has no columns to show."""
    if isinstance(table, pl.DataFrame):
        return table
    if is_sparse(table):
        return pl.DataFrame()
    return pl.DataFrame(table, [f"x{i}" for i in range(table.shape[1])], orient="row").fill_nan(
        None
    )


class Layout:
    def __init__(self, settings: Settings) -> None:
        self._settings, saved = settings, settings.layout
        self.noise: dict[str, str] = saved.get("noise", {})  # by goal, the column of its deviation
        self.decimal: str | None = saved.get("decimal")
        self.separator: str | None = saved.get("separator")
        self.dates: str | None = saved.get("dates")
        self.roles: dict[str, str] = dict(saved["roles"])
        self.roles |= {name: self.roles.get(name, "result") for name in settings.record}
        self.roles |= {name: "result" for name, role in self.roles.items() if role == "goal"}
        self.roles |= {goal.name: "goal" for goal in settings.goals}

    def named(self, *wanted: str) -> list[str]:
        return [name for name, role in self.roles.items() if role in wanted]

    @cached_property
    def inputs(self) -> dict[str, str]:
        """For each column that the candidates hold, its name among them."""
        if self._settings.space is None:
            return {name: name for name in self.named(*INPUTS, "cost")}
        variables = self._settings.space["variables"]
        return {spelling.find(name, self.roles) or name: name for name in variables}

    @property
    def id_column(self) -> str:
        return self.spare("id")

    def spare(self, name: str) -> str:
        """A name for a column of the study's own, which none of the user's has."""
        taken = {spelling.fold(column) for column in self.roles}
        while spelling.fold(name) in taken:
            name = f"study {name}"
        return name

    def spell(self, value: Any) -> str | None:
        """A value as the user's file would have it."""
        if isinstance(value, bool | datetime):
            return str(value).lower().removesuffix(" 00:00:00")
        if not isinstance(value, float):
            return None if value is None else str(value)
        text = repr(value).removesuffix(".0")
        return text.replace(".", ",") if self.decimal == "," else text

    def table(self, cells: pl.DataFrame, name: str, rows: Any = None) -> Table:
        """Cells that are to be read, or written, as the user's file was."""
        rows = np.arange(len(cells)) if rows is None else np.asarray(rows)
        reading = Reading(decimal=self.decimal, dates=self.dates)
        return Table(name, cells, rows, reading, self.separator, self.decimal)

    def as_given(self, rows: Any, ids: Any) -> Any:
        """A pool from pandas gives pandas rows, indexed by id, where that is installed."""
        if not self._settings.layout.get("pandas") or find_spec("pandas") is None:
            return rows
        return import_module("pandas").DataFrame({c.name: c.to_numpy() for c in rows}, index=ids)

    def file_bytes(self, frame: pl.DataFrame, name: str | Path) -> bytes:
        """In the format that the name says, with the separator that the user's file had."""
        as_text = self.named("id", "category", "notes", "text")
        return writer.table_bytes(frame, Path(name).name, self.table(frame, ""), as_text)


def roles_of(candidates: Any, encoding: Encoding) -> dict[str, str]:
    """For a space, or a table that came from Python with its types."""
    if hasattr(candidates, "variables"):
        from whichnext.candidates.space.variables import holds_numbers

        variables = candidates.variables.items()
        return {name: "number" if holds_numbers(one) else "category" for name, one in variables}
    roles = {column.name: _role(column) for column in as_frame(candidates[:SAMPLE_ROWS])}
    for role, names in (
        ("text", encoding.text),
        ("image", encoding.images),
        ("ignored", encoding.ignore),
    ):
        roles |= dict.fromkeys(roles.keys() & names, role)
    return roles


def _role(column: pl.Series) -> str:
    if column.dtype.is_numeric():
        return "number"
    kind = kind_of([column])
    return "category" if kind in ("number", "date") and not column.dtype.is_temporal() else kind
