"""How commands speak: results on standard output, notes and progress on standard error.

Users' text stays text: no control character reaches a terminal, and no formula a spreadsheet.
"""

from __future__ import annotations

import json
import math
import re
import shutil
import sys
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathlib import Path

    import polars as pl

    from whichnext.learner import Learner
    from whichnext.sheets.listing import Listing
    from whichnext.tables.table import Table

SHORT = 40  # characters that a cell may always have
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[<>+-]?[\d.,]+(e[+-]?\d+)?%?")
_LONG_DECIMAL = re.compile(r"-?\d+\.\d{7,}([eE][+-]?\d+)?")


def plain(text: object) -> str:
    """One line that a terminal shows as it is."""
    return _CONTROL.sub(lambda found: " " if found[0].isspace() else "\ufffd", str(text))


def say(*lines: str) -> None:
    """Print lines of a result."""
    for line in lines:
        print(plain(line))


def note(*lines: str) -> None:
    for line in lines:
        print(plain(line), file=sys.stderr)


def show(frame: pl.DataFrame, style: str = "table") -> None:
    """Print a frame as a table, as CSV, or as a JSON list of objects."""
    if style == "json":
        print(json_text(frame.to_dicts()))
    elif style == "csv":
        from whichnext.tables.writer import csv_text

        text = csv_text(frame)
        print("\n".join(map(plain, text.split("\n"))) if sys.stdout.isatty() else text, end="")
    else:
        say(*table_lines(frame.columns, frame.rows()))


def show_listing(listing: Listing, style: str = "table") -> None:
    if style == "json":
        print(json_text(listing.records()))
    else:
        show(listing.frame(readable=style == "table"), style)


def is_json(out: Path) -> bool:
    return out.suffix.lower() == ".json"


def check_out(out: Path | None, inputs: Sequence[Path | None]) -> None:
    """Refuse a bad --out for a table or JSON before the work starts."""
    from whichnext.tables import writer

    if out is not None:
        writer.check_target(out, inputs)
        if not is_json(out):
            writer.table_suffix(out.name)


def write_listing(listing: Listing, out: Path, like: Table | None = None) -> None:
    from whichnext.tables import writer

    if is_json(out):
        writer.write_bytes(f"{json_text(listing.records())}\n".encode(), out)
    else:
        as_text = set(listing.cells.columns) - set(listing.inputs.columns)
        writer.write_table(listing.frame(), out, like=like, as_text=as_text)


def features(learner: Learner) -> list[str]:
    """The line that says how text and images became numbers, if there are any."""
    encoder = getattr(learner.source, "encoder", None)
    return [f"Features: {line}"] if encoder and (line := encoder.summary()) else []


def json_text(data: Any) -> str:
    """Strict JSON: NaN and infinity become null, and dates text."""
    return json.dumps(_finite(data), indent=2, default=str)


def _finite(data: Any) -> Any:
    if isinstance(data, Mapping):
        return {str(name): _finite(value) for name, value in data.items()}
    if isinstance(data, list | tuple):
        return [_finite(value) for value in data]
    if hasattr(data, "tolist"):
        return _finite(data.tolist())
    return None if isinstance(data, float) and not math.isfinite(data) else data


def number(value: float) -> str:
    """Four significant digits, and no exponent for everyday sizes."""
    return f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.4g}"


def table_lines(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    """Aligned columns. Long text is cut short; a number never is."""
    titled = [[_cell(value) for value in column] for column in zip(header, *rows, strict=True)]
    widths = [max(map(len, cells)) for cells in titled]
    # Long columns share what the others leave of the line.
    short = [width for width in widths if width <= SHORT]
    left = shutil.get_terminal_size((160, 24)).columns - sum(short) - 2 * len(widths)
    room = max(SHORT, left // max(1, len(widths) - len(short)))
    columns = []
    for whole in titled:
        title, *cells = (cell if len(cell) <= room else f"{cell[: room - 3]}..." for cell in whole)
        right = all(_NUMBER.fullmatch(cell) for cell in cells if cell)
        width = max(map(_width, [title, *cells]))
        columns.append([_pad(cell, width, right) for cell in (title, "-" * width, *cells)])
    return ["  ".join(line).rstrip() for line in zip(*columns, strict=True)]


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else number(value)
    text = "" if value is None else plain(str(value)[:1000]).strip()
    return f"{float(text):.6g}" if _LONG_DECIMAL.fullmatch(text) else text


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    shown = [c for c in text if not unicodedata.combining(c)]
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in shown)


def _pad(text: str, width: int, right: bool) -> str:
    spaces = " " * (width - _width(text))
    return spaces + text if right else text + spaces


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """A bar on a terminal. It yields `update(done, total=None, status="")`."""
    if not sys.stderr.isatty():
        yield lambda done, total=None, status="": None
        return
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        TextColumn,
        TimeRemainingColumn,
    )

    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(plain(description), total=total, status="")

        def update(done: float, total: float | None = None, status: str = "") -> None:
            bar.update(task, completed=done, total=total, status=plain(status))

        yield update
