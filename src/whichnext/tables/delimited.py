"""CSV and TSV bytes to a grid of text, one row for each row that a spreadsheet would show."""

import codecs
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence

import polars as pl
import webencodings

from whichnext.errors import InputError
from whichnext.tables import limits
from whichnext.tables.spelling import fold

SEPARATORS = "\t;,|"  # in order of preference: a decimal comma also splits every row evenly
_CHUNK_CELLS = 500_000


def decode(data: bytes, name: str, encoding: str | None) -> str:
    """A byte-order mark names the encoding; otherwise it is `encoding`, or UTF-8."""
    codec = codecs.lookup(encoding or "utf-8")
    try:
        text: str = webencodings.decode(data, webencodings.Encoding(codec.name, codec), "strict")[0]
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: this is not {encoding or 'UTF-8'} text. Name its encoding, as "
            "in --encoding cp1252 for Excel on Western Windows, or save it as CSV UTF-8."
        ) from error
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{name}, line {line}: a NUL character. Either this is not a CSV, TSV, Excel or "
            "Parquet file, or it needs --encoding."
        )
    return text.removesuffix("\x1a")


def find_separator(text: str, hints: Sequence[str]) -> str:
    """The one that sets a hinted column name apart, and splits the first rows most evenly."""
    if declared := re.match(r'"?sep=([^\r\n"])"?[\r\n]', text):
        return declared[1]
    wanted = set(map(fold, hints))

    def merit(separator: str) -> tuple[bool, int]:
        head = io.StringIO(text[:100_000], newline=None)
        rows = [row for row in itertools.islice(csv.reader(head, delimiter=separator), 200) if row]
        split = [row for row in rows if len(row) > 1]
        hinted = any(fold(cell) in wanted for row in split[:30] for cell in row)
        return hinted, max(Counter(map(len, split)).values(), default=0)

    merits = {separator: merit(separator) for separator in SEPARATORS}
    best = max(merits, key=merits.__getitem__)
    first = text[:1000].splitlines()[:1]
    # A lone column of sentences holds commas too, but its header does not.
    is_lone = first and fold(first[0]) in wanted and not merits[best][0]
    if is_lone:
        return "\t"
    return best if merits[best][1] else ","


def split(text: str, name: str, separator: str) -> tuple[pl.DataFrame, pl.Series]:
    """The cells, and how many of them each row spells out."""
    rows = _quoted(text, name, separator) if '"' in text else _plain(text, name, separator)
    parts, widths, count, widest, held = [], [], 0, 1, 0
    for chunk in rows:
        widths.append(chunk.list.len())
        count, held = count + len(chunk), held + int(widths[-1].sum())
        widest = max(widest, int(widths[-1].to_numpy().max()))
        limits.check_shape(name, count, widest, held)
        fields = [str(i) for i in range(widest)]
        parts.append(chunk.list.to_struct(fields=fields).struct.unnest())
    if not parts:
        return pl.DataFrame(), pl.Series(dtype=pl.UInt32)
    return pl.concat(parts, how="diagonal"), pl.concat(widths)


def _plain(text: str, name: str, separator: str) -> Iterator[pl.Series]:
    """Without quotes a row is a line, and Polars splits lines many times faster than `csv`."""
    start = 0
    while start < len(text):
        stop = text.find("\n", start + 8 * _CHUNK_CELLS) + 1 or len(text)
        piece = text[start:stop].replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        lines = pl.Series([piece]).str.split("\n").explode()
        widest = lines.str.count_matches(separator, literal=True).to_numpy().max()
        limits.check_shape(name, 1, int(widest) + 1)
        yield lines.str.split(separator)
        start = stop


def _quoted(text: str, name: str, separator: str) -> Iterator[pl.Series]:
    """`csv` reads a stray quote, as in 5" pipe, the way a spreadsheet does; Polars does not."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS + 1))
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    # The sentinel is swallowed only by a quote that never closes.
    reader = csv.reader(itertools.chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    cells: list[str] = []
    held = number = 0
    try:
        for number, row in enumerate(reader, 1):
            if row == ["\0"]:
                break
            if row and row[-1].endswith("\0"):
                raise InputError(f'{name}, row {number}: a quote (") opens and never closes.')
            cells.append("\0".join(row))
            if (held := held + len(row) + 1) > _CHUNK_CELLS:
                yield pl.Series(cells).str.split("\0")
                cells, held = [], 0
    except csv.Error as error:
        raise InputError(
            f"{name}, row {number + 1}: a cell is past the limit of {limits.CELL_CHARACTERS:,} "
            'characters. Shorten it, or close its quote (").'
        ) from error
    if cells:
        yield pl.Series(cells).str.split("\0")
