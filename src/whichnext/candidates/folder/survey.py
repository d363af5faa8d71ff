"""A few rows that show an encoder all that it would learn from the whole folder."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from whichnext.candidates.folder.files import Block, Files, detached
from whichnext.errors import InputError
from whichnext.features.columns import MAX_LEVELS, numbers, words

ID = "whichnext: id"  # a column that the rows carry


def witnesses(files: Files, numeric: Sequence[str], categories: Sequence[str]) -> pl.DataFrame:
    """Rows that hold each number's lowest and highest value and an empty cell, and each level.

    A level has two rows if it has that many, since a single one may get no feature.
    """
    parts: list[pl.DataFrame] = []
    for part in files.each(partial(_of_block, numeric, categories)):
        parts.append(part)
        if len(parts) == 32:
            parts = [_among(pl.concat(parts), numeric, categories)]
    return _among(pl.concat(parts), numeric, categories)


def _of_block(numeric: Sequence[str], categories: Sequence[str], block: Block) -> pl.DataFrame:
    frame = block.read().with_row_index(ID).with_columns(pl.col(ID).cast(pl.Int64) + block.first)
    try:
        return _among(frame, numeric, categories)
    except InputError as error:
        raise InputError(f"In {block.path}, from position {block.offset}: {error}") from error


def _among(frame: pl.DataFrame, numeric: Sequence[str], categories: Sequence[str]) -> pl.DataFrame:
    positions: list[Any] = []
    for name in numeric:
        values = numbers(frame[name])
        gaps = np.isnan(values)
        if not gaps.any():
            positions += [values.argmin(), values.argmax()]
        elif gaps.all():
            positions += [0]
        else:
            positions += [gaps.argmax(), np.nanargmin(values), np.nanargmax(values)]
    for name in categories:
        column = frame[name]
        ends = column.arg_unique(), len(column) - 1 - column.reverse().arg_unique()
        places = pl.concat(ends)
        by_level = words(column.gather(places)).arg_sort()  # so that block order plays no part
        positions += places.gather(by_level).head(2 * MAX_LEVELS).to_list()
    return detached(frame, np.unique(positions).astype(np.intp))
