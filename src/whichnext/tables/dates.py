"""Dates in their usual spellings. Whether the day or the month comes first is never guessed."""

import polars as pl

from whichnext.tables import numbers, spelling
from whichnext.tables.table import Table

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?:{'|'.join(_MONTHS)})[a-z]*\.?"
_TIME = (
    r"(?:(?:t|,?\s+)(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d(?:\.\d+)?))?\s*(?<half>[ap]m)?"
    r"\s*(?:z|utc|(?<zone>[+-]\d\d):?(?<zone_minute>\d\d)?)?)?"
)
_DATE = (
    rf"^(?:[a-z]+day,?\s+)?(?<a>\d{{4}}|\d\d?|{_NAME})(?:st|nd|rd|th)?(?<mark>[-/. ]) ?"
    rf"(?<b>\d\d?|{_NAME})(?:st|nd|rd|th)?(?:[-/. ]|[,.] )(?<c>\d{{4}}|\d\d?){_TIME}$"
)


def are_dates(cells: pl.Series) -> bool:
    if cells.dtype != pl.String:
        return cells.dtype in (pl.Date, pl.Datetime)
    cells = _plain(numbers.sample(cells)).drop_nulls()
    parts = cells.str.extract_groups(_DATE).struct.unnest()
    # 1.2.3 and 1-2-3 are more often a version or a code.
    has_year = (parts["a"].str.len_chars() > 2) | (parts["c"].str.len_chars() > 1)
    return bool(2 * has_year.sum() > len(cells))


def read_dates(table: Table, name: str, advice: str = "") -> pl.Series:
    """A column as datetimes, null where a cell is empty or says NA or the like."""
    if table.cells[name].dtype in (pl.Date, pl.Datetime):
        return table.cells[name].dt.epoch("us").cast(pl.Datetime("us"))
    cells = _plain(table.cells[name])
    parts = cells.str.extract_groups(_DATE).struct.unnest()
    orders = [table.reading.dates] if table.reading.dates else ["dmy", "mdy"]
    readings = [_assemble(parts, order) for order in orders]
    best = max(readings, key=pl.Series.count)
    why = f"is not a date like the others. Correct it or leave it empty{advice}."
    table.refuse(best.is_null() & cells.is_not_null(), name, why)
    if len(readings) == 2 and readings[0].count() == readings[1].count():
        differ = (readings[0] != readings[1]) & (parts["mark"] != ".")  # 03.04. is always 3 April
        why = (
            "is ambiguous: the day or the month may come first. Say which with --dates dmy or "
            "--dates mdy, write dates as 2026-03-04, or leave the column out with --ignore."
        )
        table.refuse(differ, name, why)
    return best.alias(name)


def _plain(cells: pl.Series) -> pl.Series:
    cells = spelling.tidy(cells).str.to_lowercase()
    return spelling.blank(cells, cells.is_in(spelling.MISSING))


def _assemble(parts: pl.DataFrame, order: str) -> pl.Series:
    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    year_first = a.str.contains(r"^\d{4}$")
    month_first = a.str.contains("^[a-z]") | (b.str.contains(r"^\d") & (order == "mdy"))
    year = pl.when(year_first).then(a).otherwise(c).cast(pl.Int32, strict=False)
    year = year + pl.when(year < 69).then(2000).when(year < 100).then(1900).otherwise(0)
    month = pl.when(month_first & ~year_first).then(a).otherwise(b).str.head(3)
    month = month.replace(_MONTHS, [str(number) for number in range(1, 13)])
    day = pl.when(year_first).then(c).when(month_first).then(b).otherwise(a)
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)

    def count(field: str) -> pl.Expr:
        return pl.col(field).cast(pl.Float64, strict=False).fill_null(0)

    hour = pl.when(pl.col("half").is_null()).then(count("hour")).otherwise(count("hour") % 12)
    hour += 12 * pl.col("half").eq_missing("pm") - count("zone")
    minute = count("minute") - count("zone_minute") * count("zone").sign()
    microseconds = ((hour * 3600 + minute * 60 + count("second")) * 1e6).cast(pl.Int64)
    moment = date.cast(pl.Datetime("us")) + pl.duration(microseconds=microseconds)
    return parts.select(moment).to_series()
