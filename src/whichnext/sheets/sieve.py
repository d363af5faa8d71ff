"""Of the lines that arrive on a pipe, pass on those worth labelling, given a labelled sheet."""

import io
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import InputError
from whichnext.sheets import inputs, roles
from whichnext.sheets.job import Method
from whichnext.sheets.sheet import Sheet
from whichnext.stream import Stream
from whichnext.tables import lines, spelling
from whichnext.tables.lines import Record
from whichnext.tables.table import Table
from whichnext.tables.writer import csv_text


class _Lines(Table):
    def cell(self, position: int, column: str) -> str:
        return super().cell(position, column).replace(", row ", ", line ", 1)


class Sieve:
    """`report` is told of each line that is skipped. `rule` is `Stream`'s budget and the like."""

    def __init__(
        self, sheet: Sheet, method: Method, report: Callable[[str], None], **rule: Any
    ) -> None:
        if sheet.aim.require or sheet.named("cost", "noise", "vector"):
            raise InputError("A stream takes no limits, costs, noise or columns of vectors.")
        self._sheet, self._names = sheet, sheet.named(*roles.INPUTS)
        rows = np.flatnonzero(sheet.results.answered)
        self.stream = Stream(
            sheet.aim.goals,
            method.model,
            method.strategy,
            method.seed,
            max_pending=1,  # no label comes back through a pipe
            encoding=sheet.encoding,
            **rule,
        )
        if not len(rows):
            raise InputError(f"{sheet.table.name} has no labelled row. Label a few first.")
        known = sheet.inputs[rows]
        self.stream.add(known, sheet.results.values[rows])
        if sheet.goals[0].has_classes and len(self.stream.classes_) < 2:
            raise InputError(f"{sheet.table.name} has only one class. Label a row of another.")
        self.stream.predict(known.head(1))  # fits now, so that the first arrival need not wait
        self._roles = {name: sheet.roles[name] for name in self._names}
        self._levels = inputs.levels_of(known, self._roles)
        self.skipped, self._report = 0, report
        gappy = [column.name for column in known if column.has_nulls()]
        self._parser = lines.Parser(self._names, gappy, sheet.named("number", "date"), self._skip)

    def passed(self, source: io.BufferedIOBase) -> Iterator[str]:
        """Text in the format that came in, each piece as soon as its lines are there."""
        parser, headed = self._parser, False
        for arrivals in lines.arrived(source, self._sheet.table.reading.encoding):
            records = parser.records(arrivals)
            if parser.header and not headed:
                headed = True
                yield self._csv([parser.header])
            yield self._worthwhile(records)
        yield self._worthwhile(parser.close())

    def _worthwhile(self, records: list[Record]) -> str:
        if not records:
            return ""
        try:
            first, batch = self.stream.seen, self.stream.offer(self._typed(records))
        except InputError as error:
            if len(records) > 1:  # halve until the bad lines stand alone
                half = len(records) // 2
                return self._worthwhile(records[:half]) + self._worthwhile(records[half:])
            place = f"{lines.NAME}, line {records[0].number}"
            self._skip(str(error) if str(error).startswith(place) else f"{place}: {error}")
            return ""
        chosen = [records[i - first].whole for i in batch.ids]
        if self._parser.is_json or not chosen:
            return "".join(f"{line}\n" for line in chosen)
        return self._csv(chosen)

    def _typed(self, records: list[Record]) -> pl.DataFrame:
        """The inputs, read by the rules of the labelled file."""
        known, separator = self._sheet.table, self._parser.separator
        # Settled beforehand, or a number's meaning would depend on the lines that came with it.
        mark = "." if self._parser.is_json else known.decimal or ".,"[separator == ";"]
        cells = pl.DataFrame(
            [record.inputs for record in records],
            dict.fromkeys(self._names, pl.String),
            orient="row",
        )
        table = _Lines(
            lines.NAME,
            pl.DataFrame([spelling.tidy(column) for column in cells]),
            np.array([record.number for record in records]),
            replace(known.reading, decimal=mark),
            separator,
            mark,
        )
        return inputs.read_like(table, self._roles, self._levels)

    def _csv(self, rows: list[list[str]]) -> str:
        schema = dict.fromkeys(map(str, range(len(rows[0]))), pl.String)
        frame = pl.DataFrame([[cell or None for cell in row] for row in rows], schema, orient="row")
        return csv_text(frame, self._parser.separator, header=False)

    def _skip(self, message: str) -> None:
        self.skipped += 1
        self._report(f"Skipped {message}")
