"""A folder's Parquet files as blocks of rows, and work on each block, here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext import cluster
from whichnext.arrays import Positions
from whichnext.blocks import cores, walk
from whichnext.errors import InputError

SUFFIXES = (".parquet", ".parq", ".pq")
BLOCK_BYTES = 2**23  # of rows as they are in memory; a thread holds a few times this
Prepare = Callable[[pl.DataFrame, "Block"], pl.DataFrame]


@dataclass(frozen=True)
class Block:
    path: Path
    offset: int  # in the file
    length: int
    first: int  # the id of its first row
    schema: pl.Schema
    prepare: Prepare | None = None

    def part(self, start: int, stop: int) -> Block:
        return replace(
            self, offset=self.offset + start, length=stop - start, first=self.first + start
        )

    def read(self) -> pl.DataFrame:
        with _reading(self.path):
            rows = _scan(self.path).slice(self.offset, self.length).select(self.schema.names())
            frame = rows.cast(self.schema).collect()
        if len(frame) != self.length:
            raise InputError(f"{self.path} changed while it was being read. Run this again.")
        return frame if self.prepare is None else self.prepare(frame, self)


@dataclass(frozen=True)
class Files:
    """Ids count the rows of the files in the order of their paths."""

    folder: Path
    blocks: Sequence[Block]
    scheduler: Any = None

    @classmethod
    def open(cls, folder: Path, scheduler: Any = None) -> Files:
        counts, schemas = {}, {}
        for path in parquet_files(folder):
            with _reading(path):
                above = [part.partition("=")[0] for part in folder.absolute().parts if "=" in part]
                scan = _scan(path).drop(above, strict=False)
                if count := scan.select(pl.len()).collect().item():
                    counts[path], schemas[path] = count, scan.collect_schema()
        if not counts:
            raise InputError(f"{folder} holds no Parquet file with rows, so no candidates.")
        schema = _shared(schemas)
        blocks: list[Block] = []
        first = 0
        for path, count in counts.items():
            if not blocks:
                head = Block(path, 0, min(count, 1000), 0, schema).read()
                most = max(int(BLOCK_BYTES / max(head.estimated_size() / len(head), 32)), 1)
            length = -(-count // -(-count // most))  # even blocks of no more than `most` rows
            blocks += [
                Block(path, at, min(length, count - at), first + at, schema)
                for at in range(0, count, length)
            ]
            first += count
        return cls(folder.absolute(), blocks, scheduler)

    def __len__(self) -> int:
        return self.blocks[-1].first + self.blocks[-1].length

    def prepared(self, prepare: Prepare) -> Files:
        """The same files, with each block passed through `prepare` as it is read."""
        return replace(self, blocks=[replace(block, prepare=prepare) for block in self.blocks])

    def each[T](self, work: Callable[[Block], T], blocks: Sequence[Block] = ()) -> Iterator[T]:
        """`work(block)` for these blocks or all, in any order. Few results wait at a time."""
        blocks = blocks or self.blocks
        if self.scheduler is not None:
            yield from (done for _, done in cluster.spread(work, blocks, None, self.scheduler))
            return
        for start in range(0, len(blocks), wave := 16 * cores()):
            now = blocks[start : start + wave]
            yield from walk(partial(_first_of, work, now), len(now), 1)

    def take(self, ids: Positions) -> pl.DataFrame:
        """These rows, in this order. Only the stretches that hold them are read."""
        wanted, back = np.unique(ids, return_inverse=True)
        blocks = [
            block.part(int(at[0]), int(at[-1]) + 1)
            for block in self.blocks
            if len(at := inside(wanted, block.first, block.length))
        ]
        if not blocks:
            return self.blocks[0].part(0, 1).read().clear()
        parts = dict(self.each(partial(_pick, wanted), blocks))
        return pl.concat([parts[first] for first in sorted(parts)], rechunk=True)[back]

    def locate(self, ids: Positions) -> tuple[pl.Series, Positions]:
        """The file that each id is in, named from the folder, and its position there."""
        firsts, offsets = np.array([(block.first, block.offset) for block in self.blocks]).T
        at = np.searchsorted(firsts, ids, side="right") - 1
        names = pl.Series([str(block.path.relative_to(self.folder)) for block in self.blocks])
        return names[at], ids - firsts[at] + offsets[at]


def inside(ids: Positions, first: int, length: int) -> Positions:
    """Those of the sorted `ids` that fall in a block, as positions in it."""
    start, stop = np.searchsorted(ids, [first, first + length])
    return ids[start:stop] - first


def _first_of[T](work: Callable[[Block], T], blocks: Sequence[Block], at: slice) -> T:
    return work(blocks[at.start])


def _pick(wanted: Positions, block: Block) -> tuple[int, pl.DataFrame]:
    return block.first, detached(block.read(), inside(wanted, block.first, block.length))


def detached(frame: pl.DataFrame, positions: Positions) -> pl.DataFrame:
    """Some rows as a copy. A gathered text still points into the block, and keeps it in memory."""
    return pl.read_ipc_stream(frame[positions].write_ipc_stream(None).getvalue())


def parquet_files(folder: Path) -> list[Path]:
    """Spark and its kin keep unfinished work under names that start with _ or a dot."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}. Check its name.")
    return sorted(
        path.absolute()
        for path in folder.rglob("*")
        if path.suffix.lower() in SUFFIXES
        and path.is_file()
        and not any(part[0] in "._" for part in path.relative_to(folder).parts)
    )


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path, glob=False, hive_partitioning=True)


def _shared(schemas: dict[Path, pl.Schema]) -> pl.Schema:
    """One schema that every file's columns fit, matched by name."""
    (first, shared), *others = schemas.items()
    for path, schema in others:
        for name in shared.keys() ^ schema.keys():
            raise InputError(
                f"Only one of {first} and {path} has the column {name!r}. Give every file in the "
                "folder the same columns."
            )
        for name, kind in schema.items():
            if kind == shared[name] or kind == pl.Null:
                continue
            if shared[name] == pl.Null:
                shared[name] = kind
            elif kind.is_numeric() and shared[name].is_numeric():
                whole = kind.is_integer() and shared[name].is_integer()
                shared[name] = pl.Int64() if whole else pl.Float64()
            elif all(k in (pl.String, pl.Categorical, pl.Enum) for k in (kind, shared[name])):
                shared[name] = pl.String()
            else:
                raise InputError(
                    f"The column {name!r} holds {kind} in {path}, but {shared[name]} in the files "
                    "before it. Write them with one type."
                )
    return shared


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError as error:
        raise InputError(
            f"{path} is gone. On a cluster, every worker must see the folder at this path."
        ) from error
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(
            f"Cannot read {path}: {reason}. Write it again, or move it out."
        ) from error
