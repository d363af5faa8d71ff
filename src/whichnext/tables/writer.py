"""The one writer: atomic, never over an input, and with no live formula made from users' text."""

import gzip
import io
import os
import secrets
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import polars as pl

from whichnext.errors import InputError
from whichnext.tables import spelling
from whichnext.tables.table import Table

PathLike = str | os.PathLike[str]
SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".csv.gz", ".tsv.gz")
_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_HARMLESS = r"^\s*([+-]+|[+-]?[$€£]?[\d.,'’ ]+([eE][+-]?\d+)?\s*(%|°?\pL{0,4}))\s*$"


def check_target(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    """Refuse a path that cannot be written or is one of the inputs. Call it before long work."""
    path = Path(path)
    try:
        if path.is_dir() or not path.absolute().parent.is_dir():
            raise InputError(f"Cannot write {path}. Name a file in a folder that exists.")
        for given in filter(None, inputs):
            if path.exists() and Path(given).exists() and path.samefile(given):
                raise InputError(f"{path} is an input, and is never replaced. Choose a new name.")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


@contextmanager
def replacing(path: PathLike, inputs: Iterable[PathLike | None] = ()) -> Iterator[Path]:
    """A new file to fill, which takes the place of `path` only once it is whole and on disk."""
    check_target(path, inputs)
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"Cannot write {path}: it is not an ordinary file.")
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        draft.touch(target.stat().st_mode & 0o777 if target.exists() else 0o666, exist_ok=False)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. It is unchanged.") from error


def write_bytes(data: bytes, path: PathLike, inputs: Iterable[PathLike | None] = ()) -> None:
    with replacing(path, inputs) as draft:
        draft.write_bytes(data)


def write_table(
    frame: pl.DataFrame,
    path: PathLike,
    inputs: Iterable[PathLike | None] = (),
    like: Table | None = None,
    as_text: Collection[str] = (),
) -> None:
    """Write in the format that the name's ending says."""
    write_bytes(table_bytes(frame, Path(path).name, like, as_text), path, inputs)


def write_parquet_parts(
    frames: Iterable[pl.DataFrame], path: PathLike, inputs: Iterable[PathLike | None] = ()
) -> None:
    """One file from frames that do not fit in memory together. Their columns may differ."""
    with replacing(path, inputs) as draft, tempfile.TemporaryDirectory("", ".", draft.parent) as at:
        parts: list[pl.LazyFrame] = []
        for frame in frames:
            frame.write_parquet(part := Path(at, str(len(parts))))
            parts.append(pl.scan_parquet(part, glob=False))
        pl.concat(parts, how="diagonal_relaxed").sink_parquet(draft)


def table_suffix(name: str) -> str:
    for suffix in SUFFIXES:
        if name.lower().endswith(suffix):
            return suffix
    raise InputError(
        f"Cannot write a table as {name}. End its name in .csv, .tsv, .xlsx or .parquet."
    )


def table_bytes(
    frame: pl.DataFrame, name: str, like: Table | None = None, as_text: Collection[str] = ()
) -> bytes:
    """A file's content. It keeps the separator and decimal mark of the table `like`.

    In a workbook, text that spells a plain number becomes one, except in the columns `as_text`.
    """
    suffix, comma = table_suffix(name), like is not None and like.writes_commas
    if suffix == ".xlsx":
        from whichnext.tables.xlsx_writer import workbook_bytes

        return workbook_bytes(flat(frame), comma, as_text)
    if suffix == ".parquet":
        frame.write_parquet(buffer := io.BytesIO())
        return buffer.getvalue()
    usual = ";" if like is not None and like.separator == ";" else ","
    text = csv_text(frame, usual if ".csv" in suffix else "\t", comma)
    data = text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark
    return gzip.compress(data, mtime=0) if suffix.endswith(".gz") else data


def csv_text(
    frame: pl.DataFrame, separator: str = ",", decimal_comma: bool = False, header: bool = True
) -> str:
    """CSV in which text that a spreadsheet would run starts with an apostrophe."""
    columns = [_disarmed(column) for column in flat(frame)]
    if decimal_comma:
        columns = [
            c.cast(pl.String).str.replace(".", ",", literal=True) if c.dtype.is_float() else c
            for c in columns
        ]
    names = _disarmed(pl.Series(frame.columns, dtype=pl.String))
    safe = pl.DataFrame([column.alias(name) for column, name in zip(columns, names, strict=True)])
    return safe.write_csv(separator=separator, include_header=header)


def _disarmed(column: pl.Series) -> pl.Series:
    if column.dtype != pl.String:
        return column
    live = column.str.contains(_FORMULA) & ~column.str.contains(_HARMLESS)
    return ("'" + column).zip_with(live, column).alias(column.name) if live.any() else column


def flat(frame: pl.DataFrame) -> pl.DataFrame:
    """Numbers as they are, and everything else as text."""

    def plain(column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric():
            return column.fill_nan(None) if column.dtype.is_float() else column
        return spelling.as_text(column)

    return pl.DataFrame([plain(column) for column in frame])
