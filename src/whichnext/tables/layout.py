"""Finds the table in a grid: its header, and the rows around and inside it that are not data."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from whichnext.errors import InputError
from whichnext.tables import limits, numbers, spelling
from whichnext.tables.spelling import fold, letters
from whichnext.tables.table import Table

HEAD_ROWS = 100  # the header is among this many rows, not counting empty ones
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|avg|median|std\.? ?(dev)?|stdev|sd|min|max|count):?"
)
_NOT_UNITS = (*spelling.MISSING, spelling.PENDING, spelling.FAILED)
Row = Sequence[str | None]


def find_table(
    name: str,
    grid: pl.DataFrame,
    hints: Sequence[str],
    widths: pl.Series | None = None,
    merged: Sequence[tuple[int, int, int]] = (),
    stand_ins: Mapping[str, np.ndarray] | None = None,
) -> Table:
    """A grid's columns are named by their place from 0. `widths` counts a text row's cells.

    `merged` are a workbook's cells that span rows, as (column, first row, last row).
    `stand_ins` are the rows, by column, whose formula waits for a measurement.
    """
    grid = _cleaned(grid)
    filled = _filled(grid)
    rows = np.flatnonzero(filled)
    if not len(rows):
        return Table(name, pl.DataFrame(), rows)
    head = grid[rows[:HEAD_ROWS]].rows()
    at = _header(head, hints)
    if widths is not None:
        _check_widths(name, grid, int(rows[at]), widths)
    header, body = head[at], rows[at + 1 :]
    skipped = {"above the header": rows[:at]}
    if _is_units(head[at + 1 :]):
        skipped["units"], body = body[:1], body[1:]
    for why, find in (("the header again", _repeats), ("a comment or summary", _asides)):
        skipped[why] = find(grid, header, body, filled)
        body = body[~np.isin(body, skipped[why])]
    notes = [
        f"{name}: skipped row{'s' * (len(found) > 1)} {_listed(found + 1)} ({why})."
        for why, found in skipped.items()
        if len(found)
    ]
    grid = _unmerged(grid, [span for span in merged if span[1] > rows[at]])
    whole = len(body) and body[-1] - body[0] == len(body) - 1
    cells = grid.slice(int(body[0]), len(body)) if whole else grid[body]
    waiting = {place: np.isin(body, found) for place, found in (stand_ins or {}).items()}
    table = Table(name, cells, body + 1, stand_ins=waiting, notes=notes)
    table = _named(table, header, int(rows[at]) + 1)
    check_cell_lengths(table)
    return table


def check_cell_lengths(table: Table) -> None:
    most = limits.CELL_CHARACTERS
    for column in table.cells.select(pl.selectors.string()):
        if (column.str.len_bytes() > most).any():
            why = f"is past the limit of {most:,} characters in a cell. Shorten it."
            table.refuse(column.str.len_chars() > most, column.name, why)


def _cleaned(grid: pl.DataFrame) -> pl.DataFrame:
    """Empty cells become null, and the apostrophe that disarms a formula is taken off."""
    cell = pl.all()
    grid = grid.select(pl.when(cell.str.strip_chars() != "").then(cell).name.keep())
    armed = [c.name for c in grid.select(cell.str.starts_with("'").any()) if c.item()]
    return grid.with_columns(pl.col(armed).str.replace(r"^'(\s*[=+\-@\d])", "$1"))


def _unmerged(grid: pl.DataFrame, merged: Sequence[tuple[int, int, int]]) -> pl.DataFrame:
    """A merged cell's value stands in each of its rows."""
    sources: dict[str, np.ndarray] = {}
    for place, first, last in merged:
        if str(place) not in sources:
            sources[str(place)] = np.arange(len(grid))
        sources[str(place)][first : last + 1] = first
    return grid.with_columns(grid[c][rows] for c, rows in sources.items() if c in grid.columns)


def _filled(grid: pl.DataFrame) -> np.ndarray:
    if grid.is_empty():
        return np.zeros(0, dtype=int)
    return grid.select(pl.sum_horizontal(pl.all().is_not_null())).to_series().to_numpy()


def _header(head: Sequence[Row], hints: Sequence[str]) -> int:
    """The first row that spans the table, by preference one that holds a hinted name."""
    wanted = set(map(fold, hints))
    if all(head[0]) and any(fold(cell or "") in wanted for cell in head[0]):
        return 0
    filled = np.array([[cell is not None for cell in row] for row in head])
    wide = filled[filled.sum(axis=1) >= min(2, int(filled.sum(axis=1).max()))]
    used = np.flatnonzero(wide.mean(axis=0) >= min(0.5, wide.mean(axis=0).max()))
    spans = filled[:, used[1:] if len(used) > 1 else used].mean(axis=1)  # an index has no name
    hinted = [any(cell and fold(cell) in wanted for cell in row) for row in head[:50]]

    def merit(at: int) -> tuple[bool | np.bool, ...]:
        return hinted[at] and spans[at] > 0.5, hinted[at] and filled[at].sum() > 1, spans[at] == 1

    best = max(range(len(hinted)), key=merit)
    return 0 if hinted[0] and len(used) == 1 else best


def _check_widths(name: str, grid: pl.DataFrame, header: int, widths: pl.Series) -> None:
    """A row longer than the header has a separator inside a value, which shifts its cells."""
    beyond = np.flatnonzero(_filled(grid[header:, widths[header] :]))
    if len(beyond):
        row = header + int(beyond[0])
        raise InputError(
            f"{name}, row {row + 1}: it has {widths[row]} cells and the header has "
            f"{widths[header]}. Put quotes around a value that holds the separator, such as a "
            "decimal comma, or give every column a name."
        )


def _is_units(rows: Sequence[Row]) -> bool:
    """Whether the first row has words above every column of numbers, and no data elsewhere."""
    if len(rows) < 2 or any(cell and numbers.is_numeric(cell) for cell in rows[0]):
        return False
    if all(cell is None or not cell.strip(" -–—") for cell in rows[0]):
        return True
    units, others = 0, 0
    for cell, *below in zip(*rows, strict=True):
        if cell is None or fold(cell) in _NOT_UNITS:
            continue
        values = [value for value in below if value and fold(value) not in _NOT_UNITS]
        if cell in values:
            return False
        if re.fullmatch(r"\s*(\(.*\)|\[.*\])\s*", cell):
            units += 1
        elif values:
            numeric = 2 * sum(map(numbers.is_numeric, values)) > len(values)
            units, others = units + numeric, others + (not numeric)
    return units > min(others, 1)


def _repeats(grid: pl.DataFrame, header: Row, body: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Rows that repeat the header, as where two files were joined."""
    named = [pl.nth(i) == cell for i, cell in enumerate(header) if cell is not None]
    if len(named) < 2:
        return body[:0]
    same = grid.select(pl.all_horizontal(named[:4]).fill_null(False)).to_series().to_numpy()
    return body[same[body]]


def _asides(grid: pl.DataFrame, header: Row, body: np.ndarray, filled: np.ndarray) -> np.ndarray:
    """Lines that start with #, and footnotes and totals under the table."""
    start = next(i for i, cell in enumerate(header) if cell is not None)
    first, width = grid.to_series(start), sum(cell is not None for cell in header)
    if width < 2 or not len(body):
        return body[:0]
    # Beside an empty label, a text to be classified also stands alone in its row.
    above = first[body[:20]].drop_nulls()
    is_wordy = 2 * above.str.contains(r"\S\s+\S+\s+\S").sum() > len(above)
    has_text = is_wordy or (width < 3 and not any(map(numbers.is_numeric, above)))
    hashed = first.str.starts_with("#").fill_null(False).to_numpy() & (filled == 1)
    found = [] if has_text else body[hashed[body]].tolist()
    tail, gap_above = [], 0
    for row in body[:-21:-1].tolist():
        label = fold(next(cell for cell in grid.row(row) if cell is not None))
        summary = bool(_SUMMARY.fullmatch(label)) and not _is_level(first, label, row)
        if not summary and (has_text or filled[row] > 1 or numbers.is_numeric(label)):
            break
        tail.append(row)
        if summary or not filled[row - 1] or len(label.split()) > 2 or label == "```":
            gap_above = len(tail)
    return np.unique(np.array(found + tail[:gap_above], dtype=int))


def _is_level(column: pl.Series, label: str, row: int) -> bool:
    """Whether a word such as "max" is one of the column's ordinary values."""
    return bool(spelling.says(column.head(row).tail(1000), label).any())


def _named(table: Table, header: Row, row: int) -> Table:
    names = {}
    for place, title, column in zip(table.columns, header, table.cells, strict=True):
        if title is not None:
            names[place] = spelling.column_name(title)
        elif column.count():
            names[place] = f"column {letters(int(place))}"
    for twice, count in Counter(names.values()).most_common(1):
        if count > 1:
            places = [letters(int(place)) for place, title in names.items() if title == twice]
            raise InputError(
                f"{table.name}, row {row}: columns {' and '.join(places[:5])} have the same "
                f"name, {twice!r:.60}. Rename or delete one."
            )
    return replace(
        table,
        cells=pl.DataFrame([table.cells[place].alias(title) for place, title in names.items()]),
        header_row=row,
        places={name: int(place) for place, name in names.items()},
        stand_ins={names[at]: mask for at, mask in table.stand_ins.items() if at in names},
        unnamed=tuple(name for name in names.values() if re.fullmatch("column [A-Z]{1,3}", name)),
    )


def _listed(rows: np.ndarray) -> str:
    return ", ".join(map(str, rows[:5])) + (", ..." if len(rows) > 5 else "")
