"""The cells of an old xls file, as they are shown. Its formulas are known by their values alone."""

import io
from typing import Any

import polars as pl
import xlrd

from whichnext.tables import limits
from whichnext.tables.marks import Marks, as_shown, format_kind

LAST_DAY = 2_900_000  # in the year 9839


class Book:
    def __init__(self, data: bytes, name: str) -> None:
        try:
            _check_chains(data)
            book = xlrd.open_workbook(
                file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
            )
            codes = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
            self._sheets = {sheet.name: sheet for sheet in book.sheets()}
        except Exception as error:  # xlrd meets a damaged file with whatever error arises
            raise EOFError from error
        self.titles = list(self._sheets)
        self._kinds = dict(enumerate(map(format_kind, codes)))
        self._name, self._epoch = name, book.datemode

    def read(self, title: str) -> tuple[pl.DataFrame, Marks]:
        sheet = self._sheets[title]
        rows = [list(map(self._text, cells)) for cells in sheet.get_rows()]
        limits.check_shape(self._name, len(rows), sheet.ncols, sum(map(len, rows)))
        grid = {
            str(at): pl.Series(
                [row[at] if at < len(row) else None for row in rows], dtype=pl.String
            )
            for at in range(sheet.ncols)
        }
        merged = [(a, top, end - 1) for top, end, a, b in sheet.merged_cells if b == a + 1]
        return pl.DataFrame(grid), Marks(merged=merged, visible=not sheet.visibility)

    def _text(self, cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code.get(cell.value, "#VALUE!")
        if cell.ctype == xlrd.XL_CELL_BOOLEAN:
            return "true" if cell.value else "false"
        if cell.ctype == xlrd.XL_CELL_DATE and 0 <= cell.value < LAST_DAY:
            return str(xlrd.xldate_as_datetime(cell.value, self._epoch))
        if isinstance(cell.value, float):
            return as_shown(cell.value, self._kinds.get(cell.xf_index, ""))
        return cell.value.encode(errors="replace").decode()


def _check_chains(data: bytes) -> None:
    """xlrd would follow a damaged chain of small sectors round and round."""
    file = xlrd.compdoc.CompDoc(data, io.StringIO())
    small = [e for e in file.dirlist if e.etype == 2 and 0 < e.tot_size < file.min_size_std_stream]
    links = [at for at in (*file.SSAT, *(entry.first_SID for entry in small)) if at >= 0]
    if len(set(links)) < len(links):
        raise EOFError
