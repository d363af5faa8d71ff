"""The one reader: CSV, TSV (also gzipped), xlsx, xls and Parquet, told apart by their content."""

import gzip
import io
import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from whichnext.errors import InputError
from whichnext.tables import delimited, layout, limits, numbers, spelling
from whichnext.tables.options import Reading
from whichnext.tables.table import Table

Source = str | os.PathLike[str] | bytes


def read_table(
    source: Source,
    hints: Sequence[str] = (),
    reading: Reading | None = None,
    name: str = "",
    leaning: Mapping[str, int] | None = None,
) -> Table:
    """The table in a file, or in uploaded bytes called `name`. An empty file has no columns.

    `hints` are column names to expect. They show where the header is, and on which sheet.
    `leaning` speaks for (1) or against (-1) a workbook's sheets by name.
    """
    reading = reading or Reading()
    path = None if isinstance(source, bytes) else Path(source)
    name = name or (str(path) if path else "the file")
    data = source if isinstance(source, bytes) else _contents(Path(source))
    limits.check_bytes(name, len(data))
    if data.startswith(b"\x1f\x8b"):
        data = _gunzipped(data, name)
    if data.startswith(b"PAR1") and data.endswith(b"PAR1"):
        table = _parquet(data, name)
    elif data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        from whichnext.tables.workbook import read_workbook

        table = read_workbook(data, name, hints, reading.sheet, leaning or {})
    else:
        text = delimited.decode(data, name, reading.encoding)
        del data
        separator = delimited.find_separator(text, hints)
        grid, widths = delimited.split(text, name, separator)
        del text
        table = replace(layout.find_table(name, grid, hints, widths), separator=separator)
    decimal = reading.decimal or numbers.decimal_mark(table.cells)
    return replace(table, reading=reading, decimal=decimal, path=path)


def _contents(path: Path) -> bytes:
    try:
        limits.check_bytes(str(path), path.stat().st_size)
        with path.open("rb") as file:
            return file.read() if path.is_file() else file.read(limits.FILE_BYTES + 1)
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}. Check its name and folder.") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def _gunzipped(data: bytes, name: str) -> bytes:
    most = min(limits.FILE_BYTES, max(limits.SMALL_BYTES, limits.PACKING * len(data)))
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as file:
            while block := file.read(2**22):
                unpacked.write(block)
                limits.check(name, "bytes unpacked", unpacked.tell(), most, "Unpack or split it.")
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file: {error}.") from error
    return unpacked.getvalue()


def _parquet(data: bytes, name: str) -> Table:
    try:
        scan = pl.scan_parquet(io.BytesIO(data))
        limits.check_shape(name, scan.select(pl.len()).collect().item(), len(scan.collect_schema()))
        cells = scan.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file. Write it again.") from error
    return from_frame(cells, name)


def from_frame(cells: pl.DataFrame, name: str) -> Table:
    """A frame as a table whose header is row 1."""
    names = [spelling.column_name(title) for title in cells.columns]
    if len(set(names)) < len(names):
        raise InputError(f"{name}: two columns' names differ only in spaces. Rename one.")
    cells = pl.DataFrame(map(pl.Series.alias, cells, names, strict=True)).with_columns(
        pl.selectors.float().fill_nan(None),
        (pl.selectors.categorical() | pl.selectors.enum()).cast(pl.String),
        pl.selectors.decimal().cast(pl.Float64),
    )
    table = Table(name, cells, np.arange(len(cells)) + 2)
    layout.check_cell_lengths(table)
    return table
