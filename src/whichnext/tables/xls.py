"""What an old xls file says that its cell values do not: errors, formats and merges."""

from __future__ import annotations

import io
from collections import defaultdict

import xlrd

from whichnext.tables.marks import Marks, as_shown, format_kind


class Book:
    def __init__(self, data: bytes) -> None:
        try:
            book = xlrd.open_workbook(
                file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
            )
            codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
            self._sheets = {sheet.name: sheet for sheet in book.sheets()}
        except Exception as error:  # xlrd meets a damaged file with whatever error arises
            raise EOFError from error
        self._kinds = {at: kind for at, code in enumerate(codes) if (kind := format_kind(code))}

    def inspect(self, title: str) -> Marks:
        sheet = self._sheets[title]
        shown: dict[int, dict[int, str]] = defaultdict(dict)
        for row, cells in enumerate(sheet.get_rows()):
            for column, cell in enumerate(cells):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    shown[column][row] = xlrd.error_text_from_code.get(cell.value, "#VALUE!")
                elif cell.ctype == xlrd.XL_CELL_NUMBER and cell.xf_index in self._kinds:
                    shown[column][row] = as_shown(cell.value, self._kinds[cell.xf_index])
        merged = [(a, top, end - 1) for top, end, a, b in sheet.merged_cells if b == a + 1]
        return Marks(shown, merged)
