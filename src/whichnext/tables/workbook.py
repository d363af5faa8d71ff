"""The table in an Excel workbook."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any
from xml.etree.ElementTree import ParseError

import fastexcel
import numpy as np
import polars as pl

from whichnext.errors import InputError, unknown
from whichnext.tables import formulas, layout, spelling, xlsx
from whichnext.tables.marks import Marks
from whichnext.tables.table import Table

_DAMAGE = (
    fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, ParseError, pl.exceptions.PolarsError,
    KeyError, UnicodeError, EOFError, NotImplementedError,
)  # fmt: skip


def read_workbook(
    data: bytes, name: str, hints: Sequence[str], wanted: str | None, leaning: Mapping[str, int]
) -> Table:
    """The wanted sheet, or the likeliest. `leaning` speaks for or against sheets by name."""
    tables, problems = [], []
    try:
        book = (_Book if data.startswith(b"PK") else _old_book)(data, name)
        for title in book.titles if wanted is None else [_title(book.titles, wanted, name)]:
            try:
                grid, marks = book.read(title)
                tables.append(_sheet(grid, marks, title, name, hints))
            except InputError as error:  # it matters only if no other sheet serves
                problems.append((title, error))
    except BaseException as error:  # a panic in the Rust library is no Exception
        if not isinstance(error, _DAMAGE) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            f"{name} is damaged, locked with a password or not a workbook. Save it again as xlsx."
        ) from error
    best = _likeliest(tables, hints, leaning)
    if problems and (best is None or not any(map(best.find, hints))):
        raise problems[0][1]
    if best is None:
        return Table(name, pl.DataFrame(), np.arange(0))
    others = [table.sheet for table, _ in tables if table.columns and table is not best]
    if others or problems:
        listed = ", ".join(map(repr, [*others, *(title for title, _ in problems)]))
        how = f"{'--candidates-sheet' if leaning else '--sheet'} chooses another."
        best.note(f"{name}: read the sheet {best.sheet!r}, not {listed}. {how}")
    return best


def _likeliest(
    tables: Sequence[tuple[Table, bool]], hints: Sequence[str], leaning: Mapping[str, int]
) -> Table | None:
    """The first visible sheet with the most hinted columns, unless it is a mere summary."""
    found = {id(table): sum(table.find(hint) is not None for hint in hints) for table, _ in tables}
    most = max(found.values(), default=0)
    longest = max((len(table) for table, _ in tables if found[id(table)] == most), default=0)

    def merit(entry: tuple[Table, bool]) -> tuple[int, ...]:
        table, visible = entry
        hits, lean = found[id(table)], leaning.get(table.sheet or "", 0)
        return 2 * hits >= most, lean, visible, hits, len(table) >= min(longest, 5)

    return max((entry for entry in tables if entry[0].columns), key=merit, default=(None,))[0]


def _title(titles: Sequence[str], wanted: str, name: str) -> str:
    numbered = {str(number): title for number, title in enumerate(titles, 1)}
    if title := spelling.find(wanted, titles) or numbered.get(wanted):
        return title
    raise unknown("sheet", wanted, titles, name)


def _sheet(
    grid: pl.DataFrame, marks: Marks, title: str, name: str, hints: Sequence[str]
) -> tuple[Table, bool]:
    """A sheet's table, and whether the sheet is visible."""
    grid = pl.DataFrame(map(_times, grid))
    waiting = formulas.stand_ins(grid, marks.formulas)
    table = layout.find_table(name, grid, hints, merged=marks.merged, stand_ins=waiting)
    if any(spelling.UNCALCULATED in shown.values() for shown in marks.shown.values()):
        table.note(f"{name} has formulas without a value. To get them, save it in Excel.")
    return replace(table, sheet=title), marks.visible


def _times(cells: pl.Series) -> pl.Series:
    """Dates without midnight, and durations, which Excel keeps as its first days, as 30:00:00."""
    moments = cells.filter(cells.str.contains(r"^\d{4}-\d\d-\d\d \d\d:"))
    if len(moments) and (moments < "1900-02").all():
        parts = cells.str.extract_groups(r"^(?:1899-12-31|1900-01-(\d\d)) (\d\d)(:.*)").struct
        days, hours = (parts[at].cast(pl.Int64) for at in (0, 1))
        clock = (24 * days.fill_null(0) + hours).cast(pl.String) + parts[2]
        cells = clock.fill_null(cells).alias(cells.name)
    return cells.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")


def _old_book(data: bytes, name: str) -> Any:
    from whichnext.tables.xls import Book

    return Book(data, name)


class _Book:
    """An xlsx file: the values from fastexcel, and the rest from its XML."""

    def __init__(self, data: bytes, name: str) -> None:
        self._archive, self._book = xlsx.Archive(data, name), fastexcel.read_excel(data)
        self.titles = self._archive.titles

    def read(self, title: str) -> tuple[pl.DataFrame, Marks]:
        marks, columns = self._archive.inspect(title), {}
        texts, values = (
            self._book.load_sheet(title, header_row=None, skip_rows=0, dtypes=kind)
            for kind in ("string", "float")
        )
        places = [column.absolute_index for column in texts.available_columns()]
        for place, text, exact in zip(places, texts.to_polars(), values.to_polars(), strict=True):
            # Text alone will not do: it rounds numbers to nine decimals, so 1e-12 becomes 0.
            rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
            text = exact.cast(pl.String).zip_with(rounded, text)
            shown = {r: cell for r, cell in marks.shown.get(place, {}).items() if r < len(text)}
            columns[str(place)] = text.scatter(list(shown), list(shown.values())) if shown else text
        return pl.DataFrame(columns), replace(marks, visible=texts.visible == "visible")
