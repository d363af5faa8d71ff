"""A study's rows as the user spelled them, with the answers filled in. It needs no model."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array
from whichnext.study.file import blocks
from whichnext.study.file.log import Log
from whichnext.study.file.states import State
from whichnext.study.rows.excerpt import Excerpt
from whichnext.study.rows.layout import Layout, as_frame
from whichnext.tables.spelling import FAILED


class View:
    """Some rows, or all. Once made, it no longer needs the transaction."""

    def __init__(self, log: Log, ids: Iterable[int] | None = None) -> None:
        self.layout, self.goals = Layout(log.settings), log.settings.goals
        order = np.arange(len(log)) if ids is None else np.fromiter(ids, np.intp)
        self.order: list[int] = order.tolist()
        self.states, self.last = log.latest(None if ids is None else self.order)
        self._excerpt = Excerpt(log, order, self.states)
        self._places = self._excerpt.places(order)
        self._spelled = log.rows_in("sheet")  # how many ids the user's file had
        self._own = blocks.fetch(log, "sheet", self._excerpt.ids)

    def state(self, i: int) -> State:
        return self.states.get(i) or State()

    @cached_property
    def typed(self) -> pl.DataFrame:
        """The inputs as the model has them, under the user's names for them."""
        return self._named(self._excerpt.table())

    @cached_property
    def cells(self) -> pl.DataFrame:
        """Every column of the user's, a row for each id in `order`."""
        changes: dict[str, dict[int, str | None]] = {name: {} for name in self.layout.roles}
        for at, i in self._named_rows.items():
            for name, text in self._changes(i, at).items():
                changes.get(name, {})[at] = text
        columns = self._unchanged()
        for name, changed in changes.items():
            if changed:
                column = self._text(columns[name])
                columns[name] = column.scatter(list(changed), list(changed.values()))
        return pl.DataFrame(columns)

    def text(self, name: str) -> list[str | None]:
        return self._text(self.cells[name]).to_list()

    def with_ids(self) -> pl.DataFrame:
        ids = pl.Series(self.layout.id_column, self.order, pl.Int64)
        return ids.to_frame().hstack(self.cells)

    def detailed(self) -> pl.DataFrame:
        """`cells` with each row's id and status, and who last changed it and when."""
        ids = self._named_rows.values()
        extra: dict[str, list[Any]] = {"status": [self.states[i].status for i in ids]}
        if any(self.states[i].audit for i in ids):
            extra["audit"] = ["yes" if self.states[i].audit else None for i in ids]
        extra |= {name: [self.last[i][name] for i in ids] for name in ("by", "time")}
        columns = [
            pl.Series(["open" if name == "status" else None], dtype=pl.String)
            .new_from_index(0, len(self.order))
            .scatter(list(self._named_rows), pl.Series(values, dtype=pl.String))
            .alias(self.layout.spare(name))
            for name, values in extra.items()
        ]
        return self.with_ids().hstack(columns)

    def items(self) -> list[dict[str, Any]]:
        """Each row as plain data."""
        texts = {name: self.text(name) for name in self.cells.columns}
        inputs = self.typed.drop(self.layout.named("vector")).to_dicts() or [{}] * len(self.order)
        return [
            {"id": i, "status": state.status, "audit": state.audit, "answer": state.outcomes}
            | {"inputs": inputs[at], "cells": {name: cells[at] for name, cells in texts.items()}}
            | {name: self.last.get(i, {}).get(name) for name in ("by", "time")}
            | (state.about or {})
            for at, i in enumerate(self.order)
            for state in [self.state(i)]
        ]

    def real(self) -> Array:
        """False for a point in a space that was suggested and then given up."""
        real = np.ones(len(self.order), dtype=bool)
        for at, i in self._named_rows.items() if self._excerpt.is_space else ():
            real[at] = i < self._spelled or self.states[i].status not in ("open", "skipped")
        return real

    @cached_property
    def _named_rows(self) -> dict[int, int]:
        """By position, the ids that some event has named."""
        places = np.flatnonzero(np.isin(self.order, list(self.states)))
        return {at: self.order[at] for at in places.tolist()}

    @cached_property
    def _suggested(self) -> pl.DataFrame:
        return self._named(self._excerpt.table(as_suggested=True))

    def _named(self, table: Any) -> pl.DataFrame:
        frame = as_frame(table)
        names = {theirs: own for own, theirs in self.layout.inputs.items() if theirs != own}
        return frame.rename(names, strict=False)[self._places] if frame.width else frame

    def _unchanged(self) -> dict[str, pl.Series]:
        """From the user's file where the row was in it, and otherwise from the candidates."""
        blank = pl.Series(dtype=pl.String).clear(len(self.order))
        own = pl.DataFrame() if (own := self._own()) is None else own
        is_whole = len(own) == len(self.order)
        spelled = (own[self._places] if is_whole and own.width else own).to_dict()
        needs_more = not is_whole or self.layout.inputs.keys() - spelled.keys()
        columns, suggested = {}, self._suggested.to_dict() if needs_more else {}
        for name in self.layout.roles:
            typed = suggested.get(name, blank)
            if name not in spelled:
                columns[name] = self._text(typed) if self.layout.decimal == "," else typed
            elif is_whole:
                columns[name] = spelled[name]
            else:
                later = typed.gather(self._places.argsort())[len(own) :]
                both = pl.concat([self._text(spelled[name]), self._text(later)])
                columns[name] = both.gather(self._places)
        return columns

    def _text(self, column: pl.Series) -> pl.Series:
        if column.dtype.is_float() or column.dtype.is_nested() or column.dtype == pl.Duration:
            return pl.Series(column.name, map(self.layout.spell, column.to_list()), pl.String)
        return column.cast(pl.String).clone()

    def _changes(self, i: int, at: int) -> dict[str, str | None]:
        state, spell = self.states[i], self.layout.spell
        if i < self._spelled and self.last[i]["action"] == "new":
            # The file's own spelling stands, but for the word "pending".
            return {goal.name: None for goal in self.goals if state.status == "pending"}
        changes = dict.fromkeys([*(goal.name for goal in self.goals), *self.layout.noise.values()])
        changes |= state.cells | {name: spell(value) for name, value in state.outcomes.items()}
        noise = self.layout.noise
        changes |= {
            noise[name]: spell(value) for name, value in state.noise.items() if name in noise
        }
        if state.status == "failed":
            changes |= dict.fromkeys((goal.name for goal in self.goals), FAILED)
        if state.used and self._suggested.width:
            before, now = self._suggested.row(at, named=True), self.typed.row(at, named=True)
            changes |= {name: spell(value) for name, value in now.items() if value != before[name]}
        return changes
