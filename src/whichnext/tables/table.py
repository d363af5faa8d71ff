"""A table as the user wrote it, with the row numbers that their spreadsheet shows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.errors import InputError, unknown
from whichnext.tables import spelling
from whichnext.tables.options import Reading


@dataclass(frozen=True)
class Table:
    name: str  # of the file, for messages
    cells: pl.DataFrame  # text as it was spelled, null where empty; Parquet keeps its own types
    rows: Positions  # the spreadsheet's row number for each row of `cells`
    reading: Reading = field(default_factory=Reading)
    separator: str | None = None  # None unless it was a text file
    decimal: str | None = None  # the decimal mark, if the user or the file's numbers tell it
    unnamed: tuple[str, ...] = ()  # columns without a header, called "column D" and so on
    path: Path | None = None
    sheet: str | None = None
    header_row: int = 1
    places: Mapping[str, int] = field(default_factory=dict)  # of its columns in the file, from 0
    # By column, a mask of the cells that a formula fills from empty ones, such as with 0.
    stand_ins: Mapping[str, Array] = field(default_factory=dict)
    # What was skipped or decided, for the user to see. Reading a column's values may add to it.
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def columns(self) -> list[str]:
        return self.cells.columns

    @property
    def folder(self) -> Path:
        """Where relative paths in its cells start."""
        path = (self.path or Path()).absolute()
        return path if path.is_dir() else path.parent

    @property
    def writes_commas(self) -> bool:
        """Whether new numbers get a decimal comma. Where Excel uses semicolons, 1.05 is a date."""
        return self.decimal == "," or (self.decimal is None and self.separator == ";")

    def find(self, name: str) -> str | None:
        """The column's own name, whatever the letter case and spacing of `name`."""
        return spelling.find(name, self.columns)

    def column(self, name: str) -> str:
        """`find`, or an error that offers the nearest name."""
        if (found := self.find(name)) is None:
            raise unknown("column", name, self.columns, self.name)
        return found

    def cell(self, position: int, column: str) -> str:
        """Where a cell is and what it holds, as a message begins."""
        value = str(cell).strip() if (cell := self.cells[column][position]) is not None else ""
        return f"{self.name}, row {self.rows[position]}, column {column!r}: {value!r:.60}"

    def refuse(self, wrong: pl.Series, column: str, why: str) -> None:
        """Raise an error that names the first cell where `wrong` holds, if there is one."""
        if wrong.any():
            first, *others = wrong.arg_true().head(6)
            rows = ", ".join(str(self.rows[at]) for at in others)
            also = f" Also see row{'s' * (len(others) > 1)} {rows}." if others else ""
            raise InputError(f"{self.cell(first, column)} {why}{also}")

    def without_stand_ins(self, names: Sequence[str]) -> Table:
        """With these columns empty where their formulas only wait for a measurement."""
        cells = self.cells
        for name in names:
            if (mask := self.stand_ins.get(name)) is not None and mask.any():
                cells = cells.with_columns(spelling.blank(cells[name], pl.Series(mask)))
                self.note(
                    f"{self.cell(int(mask.argmax()), name)} comes from a formula on empty cells. "
                    f"Such rows ({mask.sum():,}) count as not measured until those are filled in."
                )
        left = {name: mask for name, mask in self.stand_ins.items() if name not in names}
        return replace(self, cells=cells, stand_ins=left)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)
