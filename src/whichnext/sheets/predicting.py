"""Forecasts for every row that has no answer."""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Positions
from whichnext.errors import ExhaustedError, InputError
from whichnext.learner import Learner
from whichnext.sheets import beforehand, forecasts, inputs
from whichnext.sheets.folder import FolderSheet
from whichnext.sheets.job import Aim, Columns
from whichnext.sheets.listing import Listing
from whichnext.sheets.opening import read_candidates, read_sheet
from whichnext.sheets.sheet import Sheet
from whichnext.tables import writer
from whichnext.tables.options import Reading
from whichnext.tables.table import Table

PART_ROWS = 250_000  # of a folder, in memory at a time


def read(
    file: Path,
    aim: Aim,
    columns: Columns,
    reading: Reading,
    candidates: Path | None,
    candidates_sheet: str | None,
    space: Path | None,
) -> tuple[Sheet, Table | None]:
    """The sheet, and the rows to predict if they are not its own, as with a space."""
    own = None if space else candidates
    more: dict[str, Any] = {"candidates": own, "candidates_sheet": candidates_sheet, "space": space}
    sheet = read_sheet(file, aim, columns, reading, choosing=True, **more)
    if space and candidates:
        return sheet, read_candidates(candidates, sheet.table, reading, candidates_sheet)
    return sheet, None


def predict(sheet: Sheet, learner: Learner, level: float, rows: Table | None = None) -> Listing:
    """For `rows`, or else every row of the sheet that is untried or pending."""
    if rows is not None:
        rows = inputs.renamed(rows, sheet.table, sheet.named("goal"))
        return predict_rows(learner, rows, inputs.in_space(rows, sheet.space, {})[1], level)
    ids = np.append(np.arange(sheet.offset), _own(sheet))
    if not len(ids):
        raise ExhaustedError(
            f"Every row of {sheet.table.name} has an answer, so there is nothing to predict. Add "
            "rows with an empty goal cell, or name a file of them with --candidates."
        )
    return _listing(sheet, learner, ids, level)


def predict_rows(learner: Learner, rows: Table, typed: pl.DataFrame, level: float) -> Listing:
    """For the rows of another file, whose inputs are `typed`."""
    expected = forecasts.predictions(learner, learner.source.encode(typed), level)
    places = pl.DataFrame({"row": rows.rows})
    return Listing(np.arange(len(rows)), places, rows.cells, typed, expected, level)


def is_large(sheet: Sheet) -> bool:
    """Whether the predictions must be written in parts."""
    return isinstance(sheet, FolderSheet) and sheet.offset > PART_ROWS


def write_in_parts(sheet: Sheet, learner: Learner, level: float, out: Path | None) -> int:
    """`predict` into one Parquet file, in bounded memory. Returns the number of rows."""
    if out is None or out.suffix.lower() != ".parquet":
        raise InputError(
            f"Predictions for a folder of over {PART_ROWS:,} rows are written as Parquet. Add "
            "--out predictions.parquet."
        )
    own, starts = _own(sheet), range(0, sheet.offset, PART_ROWS)
    parts = (
        np.arange(at, at + PART_ROWS)
        if at != starts[-1]
        else np.append(np.arange(at, sheet.offset), own)
        for at in starts
    )
    frames = (_listing(sheet, learner, ids, level).frame() for ids in parts)
    writer.write_parquet_parts(frames, out, sheet.paths)
    return sheet.offset + len(own)


def _own(sheet: Sheet) -> Positions:
    return sheet.ids(sheet.results.untried | sheet.results.pending)


def _listing(sheet: Sheet, learner: Learner, ids: Positions, level: float) -> Listing:
    places, cells, typed = sheet.shown(ids)
    source = learner.source  # a folder's would keep the rows that it is asked for by id
    X = source.encode(typed) if isinstance(sheet, FolderSheet) else source.features(ids)
    known = beforehand.values(sheet.goals, typed)
    return Listing(
        ids, places, cells, typed, forecasts.predictions(learner, X, level, known), level
    )
