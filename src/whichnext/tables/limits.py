"""How large a file may be. Each limit is checked before the work that it bounds."""

from whichnext.errors import InputError

FILE_BYTES = 2 * 2**30  # also after gunzipping
PACKING = 200  # how many times its own size a gzipped file may unpack to, beyond SMALL_BYTES
SMALL_BYTES = 64 * 2**20
WORKBOOK_BYTES = 512 * 2**20  # unpacked
COLUMNS = 10_000
CELLS = 500_000_000
SPARE_CELLS = 10_000_000  # that a ragged or scattered table may span beyond those it holds
CELL_CHARACTERS = 1_000_000
CLASSES = 1000


def check(name: str, what: str, count: int, most: int, advice: str) -> None:
    if count > most:
        raise InputError(f"{name} is past the limit of {most:,} {what}. {advice}")


def check_bytes(name: str, size: int, most: int | None = None) -> None:
    advice = "Split it, or give the candidates as a folder of Parquet files."
    check(name, "bytes", size, most or FILE_BYTES, advice)


def check_shape(name: str, rows: int, columns: int, held: int | None = None) -> None:
    """`held` counts the cells in the file, where the rectangle around them can be far larger."""
    check(name, "columns", columns, COLUMNS, "Keep only the columns that matter.")
    check(name, "cells", rows * columns, CELLS, "Split it into smaller files.")
    if held is not None:
        advice = "Delete the stray cells far to the right of the table or below it."
        check(name, "unused cells", rows * columns - 2 * held, SPARE_CELLS, advice)
