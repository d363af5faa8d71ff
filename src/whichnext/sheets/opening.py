"""Opens the files and folders that the user names, as a sheet."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from whichnext.errors import InputError
from whichnext.features.images import image_table
from whichnext.sheets.job import Aim, Columns
from whichnext.sheets.making import make_sheet
from whichnext.sheets.sheet import Sheet
from whichnext.tables.options import Reading
from whichnext.tables.reader import Source, from_frame, read_table
from whichnext.tables.table import Table


def read_sheet(
    file: Source,
    aim: Aim,
    columns: Columns | None = None,
    reading: Reading | None = None,
    *,
    candidates: Source | None = None,
    candidates_sheet: str | None = None,
    space: Any = None,
    labelled: bool = False,
    choosing: bool = False,
    name: str = "",
    scheduler: Any = None,
) -> Sheet:
    """`space` is a `Space` or its file, and with one `file` need not exist yet.

    `labelled` says that every row should have an answer, and `choosing` that a goal's column may
    be known before a run. `name` is for uploaded bytes.
    """
    hints = [goal.name for goal in aim.parsed()]
    if candidates is not None and space is not None:
        raise InputError("Give either --candidates or --space, not both.")
    if isinstance(space, str | Path):
        from whichnext.candidates.space import Space

        space = Space.from_toml(space)
    if space is not None and not isinstance(file, bytes) and not Path(file).exists():
        table = replace(from_frame(pl.DataFrame(), str(file)), path=Path(file))
        table.note(f"There is no file {file} yet, so the search starts from nothing.")
    else:
        table = _read(file, hints, reading, name)
    if isinstance(candidates, str | Path) and is_parquet_folder(candidates):
        from whichnext.sheets.folder import folder_sheet

        return folder_sheet(table, aim, columns, Path(candidates), scheduler, choosing)
    if scheduler is not None:
        raise InputError("--scheduler is for --candidates with a folder of Parquet files.")
    other = None
    if candidates is not None:
        other = read_candidates(candidates, table, reading, candidates_sheet, hints)
    return make_sheet(
        table, aim, columns, candidates=other, space=space, labelled=labelled, choosing=choosing
    )


def read_candidates(
    source: Source,
    beside: Table,
    reading: Reading | None,
    title: str | None,
    hints: Sequence[str] = (),
) -> Table:
    """The second file. `title` names its sheet; `hints` serve if the first file has no columns."""
    names = [name for name in beside.columns if name not in beside.unnamed] or hints
    # In the same workbook they are on another sheet; in another, maybe on one of that name.
    is_same = not isinstance(source, bytes) and Path(source) == beside.path
    leaning = {beside.sheet or "": -1 if is_same else 1}
    return _read(source, names, replace(reading or Reading(), sheet=title), leaning=leaning)


def is_parquet_folder(path: str | Path) -> bool:
    if not Path(path).is_dir():
        return False
    from whichnext.candidates.folder.files import parquet_files

    return bool(parquet_files(Path(path)))


def _read(
    source: Source,
    hints: Sequence[str],
    reading: Reading | None,
    name: str = "",
    leaning: Mapping[str, int] | None = None,
) -> Table:
    """A file's table, or a folder's images, each labelled by the subfolder that it is in."""
    if isinstance(source, bytes) or not Path(source).is_dir():
        return read_table(source, hints, reading, name, leaning)
    return replace(from_frame(image_table(source), str(source)), path=Path(source))
