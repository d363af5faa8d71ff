"""Tables in and out of the file, in blocks, so that reading a few rows reads little else."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Positions, is_sparse, stack
from whichnext.errors import InputError
from whichnext.features.containers import Table
from whichnext.study.file.database import StorageError
from whichnext.study.file.log import Log

BLOCK_BYTES = 256 * 1024
COLUMN_BYTES = 4096  # in a block at the least, since Parquet has a fixed cost for each column


def store(log: Log, name: str, table: Table) -> None:
    count = table.shape[0]
    width = table.width if isinstance(table, pl.DataFrame) else 1
    step = max(1, max(BLOCK_BYTES, width * COLUMN_BYTES) * count // max(_size(table), 1))
    for first in range(0, max(count, 1), step):
        block = table[first : first + step]
        row = (name, first, block.shape[0], *packed(block))
        log.db.execute("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", row)


def fetch(log: Log, name: str, ids: Positions | None = None) -> Callable[[], Table | None]:
    """All the rows of a stored table, or those of some distinct, ascending ids that it has.

    They are decoded when the result is called, which need not hold up the file's writers.
    """
    query = "SELECT first, count FROM blocks WHERE name = ? ORDER BY first"
    if not (spans := log.db.execute(query, (name,)).fetchall()):
        return lambda: None
    ids = np.arange(sum(spans[-1])) if ids is None else ids
    ends = np.searchsorted(ids, np.sum(spans, axis=1)).tolist()
    wanted: dict[int, Any] = {
        first: slice(None) if high - low == count else ids[low:high] - first
        for (first, count), low, high in zip(spans, [0, *ends], ends, strict=False)
        if high > low
    } or {0: slice(0)}
    query = "SELECT format, data FROM blocks WHERE name = ? AND first = ?"
    stored = {first: log.db.execute(query, (name, first)).fetchone() for first in wanted}

    def decode() -> Table:
        parts = [_decoded(first, *stored[first])[at] for first, at in wanted.items()]
        return (
            pl.concat(parts, rechunk=True) if isinstance(parts[0], pl.DataFrame) else stack(parts)
        )

    return decode


def _size(table: Table) -> int:
    if isinstance(table, pl.DataFrame):
        return int(table.estimated_size())
    return 12 * table.nnz + 4 * table.shape[0] if is_sparse(table) else table.nbytes


def packed(block: Table) -> tuple[str, bytes]:
    buffer = io.BytesIO()
    if isinstance(block, pl.DataFrame):
        for name in block.select(pl.selectors.object()).columns:
            raise InputError(f"Column {name!r} holds Python objects, which a study cannot keep.")
        block.write_parquet(buffer, statistics=False)
        return "parquet", buffer.getvalue()
    if is_sparse(block):
        from scipy import sparse

        sparse.save_npz(buffer, block, compressed=False)
        return "npz", buffer.getvalue()
    np.save(buffer, np.ascontiguousarray(block), allow_pickle=False)
    return "npy", buffer.getvalue()


def unpacked(kind: str, data: bytes) -> Table:
    if kind == "parquet":
        return pl.read_parquet(data)
    if kind == "npy":
        return np.load(io.BytesIO(data), allow_pickle=False)
    from scipy import sparse

    return sparse.load_npz(io.BytesIO(data))  # never unpickles


def _decoded(first: int, kind: str, data: bytes) -> Table:
    try:
        return unpacked(kind, data)
    except (ValueError, pl.exceptions.PolarsError) as error:
        raise StorageError(
            f"The study's rows are damaged from id {first} on. Keep the file, and go back to a "
            "copy. 'whichnext export --history' still gives every answer."
        ) from error
