"""The table in an Excel workbook."""

from __future__ import annotations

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
        archive = xlsx.Archive(data, name) if data.startswith(b"PK") else _old_book(data)
        book = fastexcel.read_excel(data)
        for title in book.sheet_names if wanted is None else [_title(book, wanted, name)]:
            try:
                tables.append(_sheet(book, archive, title, name, hints))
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


def _old_book(data: bytes) -> Any:
    from whichnext.tables.xls import Book

    return Book(data)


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


def _title(book: Any, wanted: str, name: str) -> str:
    numbered = {str(number): title for number, title in enumerate(book.sheet_names, 1)}
    if title := spelling.find(wanted, book.sheet_names) or numbered.get(wanted):
        return title
    raise unknown("sheet", wanted, book.sheet_names, name)


def _sheet(
    book: Any, archive: Any, title: str, name: str, hints: Sequence[str]
) -> tuple[Table, bool]:
    """A sheet's table, and whether the sheet is visible."""
    marks = archive.inspect(title)
    as_text, as_numbers = (
        book.load_sheet(title, header_row=None, skip_rows=0, dtypes=kind)
        for kind in ("string", "float")
    )
    columns = {}
    places = [column.absolute_index for column in as_text.available_columns()]
    for place, text, exact in zip(places, as_text.to_polars(), as_numbers.to_polars(), strict=True):
        # Text alone will not do: it rounds numbers to nine decimals, so 1e-12 becomes 0.
        rounded = (text.cast(pl.Float64, strict=False) != exact).fill_null(False)
        text = exact.cast(pl.String).zip_with(rounded, text)
        text = text.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
        if shown := {r: cell for r, cell in marks.shown.get(place, {}).items() if r < len(text)}:
            text = text.scatter(list(shown), list(shown.values()))
        columns[str(place)] = text
    grid = pl.DataFrame(columns)
    waiting = formulas.stand_ins(grid, marks.formulas)
    table = layout.find_table(name, grid, hints, merged=marks.merged, stand_ins=waiting)
    if any(spelling.UNCALCULATED in shown.values() for shown in marks.shown.values()):
        table.note(f"{name} has formulas without a value. To get them, save it in Excel.")
    return replace(table, sheet=title), as_text.visible == "visible"
