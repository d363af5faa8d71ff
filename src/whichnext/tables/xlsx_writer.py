"""A frame as a workbook in which numbers, percentages and dates are Excel's own."""

import io
import re
from collections.abc import Collection
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any

import polars as pl
import xlsxwriter

from whichnext.tables import limits, numbers, spelling

PERCENT, PENDING_COLOUR = "0.0%", "FFEB9C"
_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.(\d+))?(?:([eE][+-]\d\d?)|\s*(%))?")
_DATE = re.compile(r"(?:19[1-9]|2\d\d)\d-\d\d-\d\d( \d\d:\d\d:\d\d)?")


def workbook_bytes(frame: pl.DataFrame, comma: bool, as_text: Collection[str]) -> bytes:
    """`comma` is the texts' decimal mark. The columns `as_text` keep their exact spelling."""
    limits.check("A workbook", "rows", len(frame), 2**20 - 1, "Write CSV or Parquet.")
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True, "nan_inf_to_errors": True}) as book:
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        style = cache(lambda code: book.add_format({"num_format": code}) if code else None)
        pending = {"type": "cell", "criteria": "==", "value": f'"{spelling.PENDING}"'}
        pending["format"] = book.add_format({"bg_color": f"#{PENDING_COLOUR}"})
        sheet.freeze_panes(1, 0)
        for place, column in enumerate(frame):
            is_text = column.name in as_text
            # What is typed into an empty or pending cell must become a percentage like the rest.
            usual = PERCENT if not is_text and numbers.has_percent(column) else ""
            lengths = column.head(200).cast(pl.String).str.len_chars().drop_nulls()
            width = min(max(8, len(column.name), *lengths), 40) + 2
            sheet.set_column(place, place, width, style(usual))
            if spelling.says(column, spelling.PENDING).any():
                sheet.conditional_format(1, place, len(frame), place, pending)
            sheet.write_string(0, place, column.name, bold)
            for row, cell in enumerate(column, 1):
                value, code = cell_value(cell, comma, is_text)
                if isinstance(value, str):
                    sheet.write_string(row, place, value, style(usual))
                elif value is not None:
                    sheet.write(row, place, value, style(code or (usual and "General")))
                elif usual:
                    sheet.write_blank(row, place, None, style(usual))
    return buffer.getvalue()


def cell_value(cell: Any, comma: bool, is_text: bool) -> tuple[Any, str]:
    """What goes in a cell, and the format that makes it look as it was spelled."""
    if isinstance(cell, int) and abs(cell) >= 10**15:  # Excel would round it
        return str(cell), ""
    if not isinstance(cell, str):
        return cell, ""
    limits.check("A workbook", "characters a cell", len(cell), 32767, "Write CSV.")
    if not is_text and (date := _DATE.fullmatch(cell)):
        with suppress(ValueError):  # 30 February stays text
            return datetime.fromisoformat(cell), "yyyy-mm-dd" + " hh:mm:ss" * bool(date[1])
    found = _NUMBER.fullmatch(cell.strip().translate({44: ".", 46: ","} if comma else {}))
    if not found or (is_text and any(found.groups())):
        return cell, ""
    decimals, power, percent = found.groups("")
    code = f"0.{'0' * len(decimals[:9])}".rstrip(".")
    if percent:
        return float(f"{found[0].rstrip('%').rstrip()}e-2"), f"{code}%"
    return float(found[0]), code if decimals.endswith("0") and not power else ""
