"""The user's own workbook, with rows added and marked pending. Its formulas and sheets stay."""

import io
import re
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import openpyxl
import polars as pl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.formatting.rule import CellIsRule
from openpyxl.formula.translate import Translator
from openpyxl.styles import PatternFill
from openpyxl.worksheet.cell_range import CellRange

from whichnext.tables import formulas, numbers, xlsx, xlsx_writer
from whichnext.tables.marks import as_shown, format_kind
from whichnext.tables.spelling import PENDING
from whichnext.tables.table import Table

MOST_BYTES = 20 * 2**20  # unpacked; openpyxl takes about a second for each two megabytes
_WAITING = re.compile(rf'=IF\(COUNT\([A-Z\d,]+\)=0,"{PENDING}",(.*)\)', re.DOTALL)


def with_pending(
    table: Table,
    goals: Sequence[str],
    rows: Sequence[int],
    new: pl.DataFrame,
    as_text: Collection[str],
) -> bytes | None:
    """Marks these spreadsheet rows, and `new` ones below the table.

    None if the table is not from an xlsx file, or that is too large or has no room below it.
    """
    data = table.path.read_bytes() if table.sheet and table.path else b""
    if not data.startswith(b"PK") or (old := xlsx.Archive(data, table.name)).size > MOST_BYTES:
        return None
    try:
        book = openpyxl.load_workbook(io.BytesIO(data), rich_text=True)
    except Exception:  # it is stricter than the reader, in ways that it does not list
        return None
    sheet = _Sheet(book[table.sheet], table, {n: at + 1 for n, at in table.places.items()})
    added = sheet.spare_rows(len(new))
    if added is None or sheet.has_merged(goals, [*rows, *added]):
        return None
    sheet.add(added, new, as_text)
    marked = [sheet.mark(row, goal) for row in (*rows, *added) for goal in goals]
    book.template, book.calculation.fullCalcOnLoad = False, True
    book.save(buffer := io.BytesIO())
    # openpyxl drops what formulas last showed, and only a spreadsheet program can work it out.
    values = {title: old.results(title) for title in (own.title for own in book.worksheets)}
    new_cells = [cell.coordinate for row in added for cell in sheet.cells[row]]
    values[sheet.cells.title] |= dict.fromkeys(new_cells, ("str", ""))
    values[sheet.cells.title] |= dict.fromkeys(marked, ("str", PENDING))
    return xlsx.Archive(buffer.getvalue(), table.name).with_results(values)


@dataclass
class _Sheet:
    """Rows and columns count from 1."""

    cells: Any  # openpyxl's worksheet
    table: Table
    places: dict[str, int]

    def spare_rows(self, count: int) -> range | None:
        """The rows after the last that holds more than formulas. None if that is a footer."""
        columns, last = set(self.places.values()), self.cells.max_row
        while count and last > self.table.header_row:
            cells = (self.cells.cell(last, column) for column in columns)
            if any(cell.value is not None and cell.data_type != "f" for cell in cells):
                break
            last -= 1
        is_footer = last > self.table.rows.max(initial=self.table.header_row)
        return None if count and is_footer else range(last + 1, last + 1 + count)

    def has_merged(self, goals: Sequence[str], rows: Sequence[int]) -> bool:
        return any(
            span.min_row <= row <= span.max_row
            and (
                row not in self.table.rows
                or any(span.min_col <= self.places[goal] <= span.max_col for goal in goals)
            )
            for span in self.cells.merged_cells.ranges
            for row in rows
        )

    def add(self, rows: range, new: pl.DataFrame, as_text: Collection[str]) -> None:
        """Each row takes the formats and formulas of the one above it."""
        for name in new.columns if rows else ():
            if name not in self.places:
                self.places[name] = place = max(self.cells.max_column, *self.places.values()) + 1
                self._write(self.cells.cell(self.table.header_row, place), name, True)
        for row, values in zip(rows, new.iter_rows(named=True), strict=True):
            for name, place in self.places.items():
                cell, above = self.cells.cell(row, place), self.cells.cell(row - 1, place)
                if row - 1 > self.table.header_row and cell.value is None:
                    cell._style = copy(above._style)
                    if formula := _formula(above):
                        moved = Translator(formula, above.coordinate)
                        cell.value = moved.translate_formula(cell.coordinate)
                if values.get(name) is not None:
                    self._write(cell, values[name], name in as_text)
        for own in self.cells.tables.values() if rows else ():
            span = CellRange(own.ref)
            if span.min_row == self.table.header_row and span.max_row < rows[-1]:
                span.expand(down=rows[-1] - span.max_row)
                own.ref = span.coord
                if own.autoFilter:
                    own.autoFilter.ref = span.coord

    def mark(self, row: int, goal: str) -> str:
        """A formula stays, and shows `pending` until its measurement is in. Returns the place."""
        cell = self.cells.cell(row, self.places[goal])
        empty = ",".join(sorted(self._empty_sources(cell, set())))
        cell.value = f'=IF(COUNT({empty})=0,"{PENDING}",{_formula(cell)[1:]})' if empty else PENDING
        if "%" not in cell.number_format and numbers.has_percent(self.table.cells[goal]):
            cell.number_format = xlsx_writer.PERCENT
        column = f"{cell.column_letter}1:{cell.column_letter}{2**20}"
        if not any(column in str(own.sqref) for own in self.cells.conditional_formatting):
            fill = PatternFill(bgColor=xlsx_writer.PENDING_COLOUR)
            rule = CellIsRule("equal", [f'"{PENDING}"'], fill=fill)
            self.cells.conditional_formatting.add(column, rule)
        return str(cell.coordinate)

    def _empty_sources(self, cell: Any, seen: set[int]) -> set[str]:
        """The empty cells of its own row that a formula reads, directly or through others."""
        formula, found = _formula(cell), set[str]()
        places = {place + 1 for place in formulas.sources_of(formula, cell.row)}
        places |= {place for name, place in self.places.items() if f"[{name}]" in formula}
        for place in (places & {*self.places.values()}) - seen:
            seen.add(place)
            source = self.cells.cell(cell.row, place)
            is_empty = source.value is None
            found |= {source.coordinate} if is_empty else self._empty_sources(source, seen)
        return found

    def _write(self, cell: Any, spelled: Any, is_text: bool) -> None:
        value, code = xlsx_writer.cell_value(spelled, self.table.writes_commas, is_text)
        if isinstance(value, str) and value.isdecimal() and format_kind(cell.number_format):
            is_shown = as_shown(float(value), format_kind(cell.number_format)) == value
            value = int(value) if is_shown else value  # 007, in a column that pads its numbers
        if isinstance(value, str):
            cell.value = ILLEGAL_CHARACTERS_RE.sub("\ufffd", value)
            cell.data_type = "s"  # also if it begins with =
            return
        cell.value = value
        if ("%" in code) != ("%" in cell.number_format) or cell.number_format == "General":
            cell.number_format = code or "General"


def _formula(cell: Any) -> str:
    """As the user wrote it, or empty."""
    if cell.data_type != "f" or not isinstance(cell.value, str):
        return ""
    waiting = _WAITING.fullmatch(cell.value)
    return f"={waiting[1]}" if waiting else cell.value
