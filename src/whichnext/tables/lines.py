"""JSON Lines or CSV from a pipe, row by row as it arrives. A bad line is reported and skipped."""

import codecs
import csv
import io
import json
import re
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from whichnext.errors import InputError, unknown
from whichnext.tables import delimited, limits, spelling

NAME = "standard input"
LINE_CHARACTERS = limits.CELL_CHARACTERS
QUOTED_LINES = 1000  # that one CSV row may span
PREAMBLE = 20  # lines that may be neither a header nor a JSON object before one is
_UNDECODED = re.compile("[\ud800-\udfff\0]")

Line = tuple[int, str]  # its number and text


@dataclass(frozen=True)
class Record:
    number: int  # of its first line
    inputs: list[Any]  # in the order of `Parser.inputs`
    whole: Any  # the JSON line as it came, or all the cells of the CSV row


def arrived(source: io.BufferedIOBase, encoding: str | None) -> Iterator[list[Line]]:
    """The whole lines that have come so far, without waiting for more.

    Of a line that is too long, only enough is kept to tell so.
    """
    decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")("surrogateescape")
    newlines, rest, count = io.IncrementalNewlineDecoder(decoder, True), "", 0
    while True:
        data = source.read1(2**18)
        try:
            *whole, rest = (rest + newlines.decode(data, not data)).split("\n")
        except UnicodeError as error:
            raise InputError(f"{NAME} is not {encoding} text. Check --encoding.") from error
        rest = rest[: LINE_CHARACTERS + 1]
        yield list(enumerate([*whole, rest] if rest and not data else whole, count + 1))
        count += len(whole)
        if not data:
            return


class Parser:
    """Tells the format by the first line.

    A JSON object may leave out the `optional` inputs. Only a cell outside `one_line` may hold a
    line break, so that a stray quote among numbers holds up no later row.
    """

    def __init__(
        self,
        inputs: Sequence[str],
        optional: Collection[str],
        one_line: Collection[str],
        report: Callable[[str], None],
    ) -> None:
        self.inputs, self._optional, self._one_line = inputs, optional, one_line
        self._report = report
        self.is_json = False
        self.header: list[str] = []  # of CSV
        self.separator = ","
        self._places: list[int] = []  # of the inputs in the header
        self._strays = 0
        self._open: list[Line] = []  # the lines of a CSV row whose quote has not closed yet
        csv.field_size_limit(max(csv.field_size_limit(), LINE_CHARACTERS + 1))

    def records(self, lines: list[Line]) -> list[Record]:
        found, queue = [], deque(lines)
        while queue:
            number, text = line = queue.popleft()
            if not self._open and not text.strip():
                continue
            try:
                if record := self._read(line):
                    found.append(record)
            except (ValueError, csv.Error) as error:
                if isinstance(error, InputError):
                    raise
                (number, _), *others = self._open or [line]
                queue.extendleft(reversed(others))  # they may be sound rows in themselves
                self._open = []
                self._report(f"{NAME}, line {number}: {error}")
        return found

    def close(self) -> list[Record]:
        """The rows that an unclosed quote has held up."""
        found = []
        while self._open:
            ((number, _), *others), self._open = self._open, []
            self._report(f'{NAME}, line {number}: a quote (") opens and never closes.')
            found += self.records(others)
        if self._strays and not (self.is_json or self.header):
            raise self._no_format()
        return found

    def _read(self, line: Line) -> Record | None:
        number, text = line
        if self.header:
            self._open.append(line)
        if sum(len(held) for _, held in self._open or [line]) > LINE_CHARACTERS:
            raise ValueError(f"it is past the limit of {LINE_CHARACTERS:,} characters.")
        if _UNDECODED.search(text):
            raise ValueError("it is not text in the expected encoding. See --encoding.")
        if self.header:
            return self._row()
        if not self.is_json and text.strip() == "[":
            raise InputError(
                f"{NAME} is one JSON array. Give an object a line, as jq -c '.[]' does."
            )
        if self.is_json or text.lstrip().startswith("{"):
            self.is_json = True
            return Record(number, self._object(text), text)
        self._start(text)
        return None

    def _start(self, text: str) -> None:
        separator = delimited.find_separator(text, self.inputs)
        header = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        names = [name.strip() for name in header]
        found = [spelling.find(name, names) for name in self.inputs]
        if not any(found):
            self._strays += 1
            if self._strays > PREAMBLE:
                raise self._no_format()
            raise ValueError("it is neither a JSON object nor a header that names the inputs.")
        for name, own in zip(self.inputs, found, strict=True):
            if own is None:
                raise unknown("input column", name, names, f"the header on {NAME}")
            if names.count(own) > 1:
                raise InputError(f"The header on {NAME} has {own!r} twice. Rename one.")
        self.header, self.separator = header, separator
        self._places = [names.index(own or "") for own in found]

    def _row(self) -> Record | None:
        texts = [text + "\n" for _, text in self._open]
        if len(texts) > QUOTED_LINES:
            raise ValueError(f'a quote (") stays open for more than {QUOTED_LINES:,} lines.')
        if len(texts) > 1 and '"' not in texts[-1]:
            return None
        # The sentinel is swallowed only by a quote that is still open.
        dialect: Any = {"delimiter": self.separator, "skipinitialspace": True}
        cells = next(csv.reader([*texts, "\0"], **dialect))
        if cells[-1].endswith("\0"):
            names = dict(zip(self._places, self.inputs, strict=True))
            if len(cells) > len(self.header) or names.get(len(cells) - 1) in self._one_line:
                raise ValueError('a quote (") opens and does not close.')
            return None
        if len(texts) > 1:  # a stray quote must not pair up with one in a later row
            next(csv.reader(texts, strict=True, **dialect))
        if cells == self.header or not "".join(cells).strip():  # files joined, or a gap in a sheet
            self._open = []
            return None
        if len(cells) != len(self.header):
            raise ValueError(f"it has {len(cells)} cells, and the header has {len(self.header)}.")
        number, self._open = self._open[0][0], []
        return Record(number, [cells[place] for place in self._places], cells)

    def _object(self, text: str) -> list[Any]:
        try:
            row = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
        except json.JSONDecodeError as error:
            raise ValueError(f"it is not JSON: {error.msg} at character {error.colno}.") from error
        except RecursionError as error:
            raise ValueError("it is nested too deeply.") from error
        if not isinstance(row, dict):
            raise ValueError("it is not a JSON object.")
        cells = []
        for name in self.inputs:
            own = name if name in row else spelling.find(name, row)
            if own is None and name not in self._optional:
                raise ValueError(f"it has no {name!r}. Give null where a value is unknown.")
            cell = row.get(own)
            if isinstance(cell, dict | list):
                raise ValueError(f"{name!r} holds several values. Give it one.")
            if isinstance(cell, str) and not cell.isascii() and _UNDECODED.search(cell):
                raise ValueError(f"{name!r} holds an escape that is not a character.")
            cells.append(str(cell).lower() if isinstance(cell, bool) else cell)
        return cells

    def _no_format(self) -> InputError:
        return InputError(
            f"{NAME} must be JSON Lines, or CSV with a header that names the inputs: "
            f"{', '.join(self.inputs[:20])}."
        )
