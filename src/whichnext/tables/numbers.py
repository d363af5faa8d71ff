"""Numbers as people write them: decimal commas, thousands marks, percentages, a unit."""

import re

import numpy as np
import polars as pl

from whichnext.tables import spelling
from whichnext.tables.table import Table

SAMPLE_ROWS = 2000
LARGEST = 1e150  # its square is still finite
_POWER = "(?:[eE][+-]?[0-9]+)?"
_BY_COMMAS = "[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}"  # 1,234 and India's 1,23,456
_BY_POINTS = r"[1-9][0-9]{0,2}(?:\.[0-9]{3})+"
_POINT = rf"[+-]?(?:(?:[0-9]+|{_BY_COMMAS})(?:\.[0-9]*)?|\.[0-9]+){_POWER}"
_COMMA = rf"[+-]?(?:(?:[0-9]+|{_BY_POINTS})(?:,[0-9]+)?|,[0-9]+){_POWER}"
_CLOCK = r"^([0-9]{1,4}):([0-5][0-9])(?::([0-5][0-9](?:\.[0-9]+)?))?$"
_MONEY = "[$€£¥₹]"
# A unit is a sign, or a word after a space. Without the space, "1a" and "2b" are names.
_UNIT = rf"\s*(%|‰|°\s?[CF]?|{_MONEY})$|\s+([^\W\d][^\s]{{0,9}})$"
# What a slip or a detection limit makes of a number: 4O.2, 4..2, <0.1, ~5, 3±1.
_NEARLY = r"^(?:[<>≤≥~≈]=?\s*[+-]?[0-9.,]+|[+-]?[0-9Ool]*[.,]+[0-9Ool.,]+|[0-9.,]+\s*±.*)$"


def is_numeric(cell: str) -> bool:
    """Whether one cell looks like a number, well spelled or not."""
    return bool(re.fullmatch(rf"[\s<>~(+\-−]*{_MONEY}?\s*[.,]?\d[\d\s.,'’eEO+\-]*[%)]?\s*", cell))


def sample(cells: pl.Series) -> pl.Series:
    """Filled cells from all over a column."""
    cells = cells.drop_nulls()
    return cells.gather_every(len(cells) // SAMPLE_ROWS + 1) if len(cells) > SAMPLE_ROWS else cells


def are_numbers(cells: pl.Series) -> bool:
    """Whether most cells are numbers, so that the others are slips rather than categories."""
    if cells.dtype != pl.String:
        return cells.dtype.is_numeric()
    cells = sample(cells)
    if 2 * np.isfinite(cells.cast(pl.Float64, strict=False).to_numpy()).sum() > len(cells):
        return True
    cells = spelling.tidy(cells).drop_nulls()
    marks = (*spelling.MISSING, *spelling.ERRORS, spelling.PENDING, spelling.FAILED)
    cells = cells.filter(~spelling.says(cells, *marks))
    parts = _parse(cells)
    found = parts["point"].is_not_null() | parts["comma"].is_not_null()
    if parts["unit"].n_unique() > 3:  # "2 eggs", "3 cats" and "4 dogs" are phrases
        found &= parts["unit"].is_null()
    nearly = found | cells.str.contains(_NEARLY)
    return (found.any() and 2 * nearly.sum() > len(cells)) or are_clock_times(cells)


def are_clock_times(cells: pl.Series) -> bool:
    """Whether the cells are times. 1:30 may be a ratio, so without seconds the name decides."""
    found = sample(cells).str.strip_chars().str.extract_groups(_CLOCK).struct.unnest()
    is_named = re.search(r"(?i)time|duration|hours|\bh+:m", cells.name)
    return 2 * found["1" if is_named else "3"].count() > len(found)


def usual_unit(cells: pl.Series) -> str:
    """What most often follows a column's numbers, such as "%" or " mg", or else nothing."""
    cells = spelling.tidy(sample(cells))
    units = cells.filter(cells.str.contains(r"^\W*\d")).str.extract(_UNIT, 0).drop_nulls()
    return units.mode().sort()[0] if len(units) else ""


def has_percent(cells: pl.Series) -> bool:
    if cells.dtype != pl.String or not cells.str.contains("[%％]").any():
        return False
    return usual_unit(cells).strip() == "%"


def decimal_mark(cells: pl.DataFrame) -> str | None:
    """The mark that a file's numbers use, if those that can be read only one way agree."""
    texts = cells.gather_every(len(cells) * cells.width // 50_000 + 1).select(pl.selectors.string())
    if texts.is_empty():
        return None
    every = pl.Series([cell for row in texts.rows() for cell in row], dtype=pl.String)
    every = every.filter(every.str.contains(r"^\W*\d*[.,][\d.,]*\d\b[^,]{0,12}$"))
    if not every.str.contains(",", literal=True).any():  # the usual case, and quick
        return "." if (~every.str.contains(r"^\W*[1-9]\d{0,2}(\.\d{3})+\b")).any() else None
    return _mark(_parse(every))


def read_numbers(
    table: Table, name: str, words: tuple[str, ...] = (), advice: str = ""
) -> pl.Series:
    """A column as floats. Cells that are empty, say NA or the like, or hold `words` are null."""
    cells = table.cells[name]
    if cells.dtype == pl.Duration:
        cells = cells.dt.total_microseconds() / 3.6e9  # hours
    elif not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
        cells = spelling.as_text(cells)
    values = _written(table, cells, words, advice) if cells.dtype == pl.String else cells
    values = values.cast(pl.Float64)
    if np.sum(np.abs(values.to_numpy()) <= LARGEST) == values.count():  # quicker than Polars
        return values
    values = values.fill_nan(None)
    table.refuse(values.abs() > LARGEST, name, "is infinite or too large. Correct it or empty it.")
    return values


def _written(table: Table, cells: pl.Series, words: tuple[str, ...], advice: str) -> pl.Series:
    """Plain numbers, with the file's decimal mark, are spared the slower look at each spelling."""
    commas = table.decimal == "," and not cells.str.contains(".", literal=True).any()
    plain = cells.str.replace(",", ".", literal=True) if commas else cells
    values = plain.cast(pl.Float64, strict=False)
    all_read = values.count() == cells.count() or (
        spelling.says(cells.filter(values.is_null()).drop_nulls(), *spelling.MISSING, *words).all()
    )
    if all_read and _dots_are_sure(table, cells):
        return values
    cells = spelling.blank(cells, spelling.says(cells, *spelling.MISSING, *words))
    if are_clock_times(cells):
        return _hours(table, spelling.tidy(cells), advice)
    return _spelled(table, spelling.tidy(cells), advice)


def _hours(table: Table, cells: pl.Series, advice: str) -> pl.Series:
    parts = cells.str.extract_groups(_CLOCK).struct.unnest().cast(pl.Float64)
    why = f"is not a time like the others. Correct it or leave it empty{advice}."
    table.refuse(parts["1"].is_null() & cells.is_not_null(), cells.name, why)
    return (parts["1"] + parts["2"] / 60 + parts["3"].fill_null(0) / 3600).alias(cells.name)


def _dots_are_sure(table: Table, cells: pl.Series) -> bool:
    """Whether 1.234 is a little more than one, in a column that holds no comma."""
    if table.decimal == "." or (table.decimal is None and table.separator != ";"):
        return True
    # A workbook's own numbers have a point whatever its texts have, and never end in .x0.
    doubtful = r"\.\d\d0$" if table.separator is None else r"\.\d{3}$"
    return not cells.str.contains(doubtful).any()


def _spelled(table: Table, cells: pl.Series, advice: str) -> pl.Series:
    name, parts = cells.name, _parse(cells)
    point, comma = parts["point"], parts["comma"]
    why = "stands for a formula that has no value yet. Open the file in Excel and save it."
    table.refuse(cells == spelling.UNCALCULATED, name, why)
    wrong = cells.is_not_null() & point.is_null() & comma.is_null()
    table.refuse(wrong, name, f"is not a number. Correct it or leave it empty{advice}.")
    _check_units(table, name, parts, advice)
    values, twofold = point.fill_null(comma), (point != comma).fill_null(False)
    if twofold.any():
        mark = _settle(table, cells, parts, twofold)
        values = comma.fill_null(point) if mark == "," else values
    return values.alias(name)


def _settle(table: Table, cells: pl.Series, parts: pl.DataFrame, twofold: pl.Series) -> str:
    """The decimal mark for cells such as 1,234, which can be read in two ways."""
    if table.reading.decimal:
        return table.reading.decimal
    mark = _mark(parts) or table.decimal
    grouped = twofold & cells.str.contains("." if mark == "," else ",", literal=True)
    if mark is None and not grouped.any() and table.separator != ";":
        return "."
    doubtful = grouped if grouped.any() or mark else twofold
    if mark is None or _stands_out(parts, grouped):
        why = (
            "is ambiguous: its mark may be a decimal mark or a thousands separator. Retype it, "
            "or name the file's decimal mark with --decimal '.' or --decimal ','."
        )
        table.refuse(doubtful, cells.name, why)
    if grouped.any():
        table.note(
            f"{table.cell(int(grouped.arg_true()[0]), cells.name)} is read with a thousands "
            f"separator, since the file's decimal mark is {mark!r}. --decimal overrules this."
        )
    return mark or "."


def _stands_out(parts: pl.DataFrame, grouped: pl.Series) -> bool:
    """Whether reading thousands would put those cells far above all the others."""
    sizes = parts.select(pl.coalesce("point", "comma").abs()).to_series()
    others = sizes.filter(~grouped).drop_nulls()
    return bool(grouped.any() and len(others) and (others < 100).all())


def _check_units(table: Table, name: str, parts: pl.DataFrame, advice: str) -> None:
    units, value = parts["unit"], parts["point"].fill_null(parts["comma"])
    if not units.count():
        return
    usual = units.drop_nulls().mode().sort()[0]
    table.refuse(units != usual, name, f"is not in {usual}, as the others are. Convert it{advice}.")
    bare = value.is_not_null() & units.is_null() & (value != 0)
    if usual == "%":
        if (value.filter(bare).abs() <= 1).all() and (value.abs() > 1).any():
            table.refuse(bare, name, "may be a fraction or a percentage. Write it with %.")
    elif bare.sum() > units.count() and not re.match(f"{_MONEY}|°", usual):
        table.refuse(units.is_not_null(), name, f"is not a plain number. Correct it{advice}.")


def _mark(parts: pl.DataFrame) -> str | None:
    points = (parts["point"].is_not_null() & parts["comma"].is_null()).any()
    commas = (parts["comma"].is_not_null() & parts["point"].is_null()).any()
    return None if points == commas else "." if points else ","


def _parse(cells: pl.Series) -> pl.DataFrame:
    """Each cell's unit, and its value if the decimal mark is a point and if it is a comma."""
    cell, bare = pl.col("cell"), pl.col("bare")
    money = cell.str.extract(rf"^[(+\-−]?\s*({_MONEY})")
    digits = (
        cell.str.replace(_UNIT, "")
        .str.replace(rf"{_MONEY}\s*", "")
        .str.replace_all("[−–]", "-")
        .str.replace(r"^\((.*)\)$", "-$1")  # an accountant's minus
        .str.replace_all(r"[\s'’](\d{3})\b", "$1")
    )
    point = bare.str.replace_all(",", "", literal=True)
    comma = bare.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    return (
        cells.str.strip_chars()
        .str.replace_many(list("０１２３４５６７８９．，－％"), list("0123456789.,-%"))
        .to_frame("cell")
        .with_columns(bare=digits)
        .select(
            unit=pl.coalesce(cell.str.extract(_UNIT, 1), cell.str.extract(_UNIT, 2), money),
            point=pl.when(bare.str.contains(f"^{_POINT}$")).then(point),
            comma=pl.when(bare.str.contains(f"^{_COMMA}$")).then(comma),
        )
        .cast({"point": pl.Float64, "comma": pl.Float64}, strict=False)
    )
