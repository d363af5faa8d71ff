"""One arrival, given without a container around it."""

from numbers import Real
from typing import Any

import numpy as np

from whichnext.features.series import is_missing


def as_rows(rows: Any, width: int | None) -> Any:
    """A lone row in a container, and anything else as it is. `width` is that of earlier rows."""
    if isinstance(rows, str) or (isinstance(rows, dict) and not all(map(np.ndim, rows.values()))):
        return [rows]
    if width == 1 or not _is_one_row(rows):
        return rows
    if hasattr(rows, "iloc"):
        return rows.to_frame().T
    array = np.asarray(rows)
    return array[None] if array.dtype.kind in "biuf" else [rows]


def _is_one_row(rows: Any) -> bool:
    """A flat run of cells with a number among them, or a row of a pandas frame."""
    if hasattr(rows, "iloc"):
        return rows.ndim == 1 and rows.index.dtype.kind not in "iu"
    if isinstance(rows, np.ndarray):
        return rows.ndim == 1 and rows.dtype.kind in "biuf"
    flat = isinstance(rows, list | tuple) and rows and isinstance(rows[0], Real | str | None)
    return bool(flat) and any(isinstance(cell, Real) and not is_missing(cell) for cell in rows)
