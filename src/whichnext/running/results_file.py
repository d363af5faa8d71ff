"""A run kept in a spreadsheet, and resumed from it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.candidates.space import Space
from whichnext.candidates.space.source import SpaceSource
from whichnext.errors import InputError
from whichnext.learner import Learner
from whichnext.running.evaluations import Evaluation
from whichnext.running.records import Records
from whichnext.running.results_sheet import NOTE, NUMBER, ResultsSheet, run_ids
from whichnext.sheets import inputs
from whichnext.sheets.results import Results, read_results
from whichnext.tables import numbers, spelling
from whichnext.tables.table import Table

FAILURE = "Failed: "  # begins the note where the goal is a class, as "failed" may be one
MOST_INPUTS = 500  # a wider pool's rows are written by their number alone


class FileRecords(Records):
    """A row with a `run_id` is this run's. Any other is an old result, learned from and kept."""

    def __init__(
        self, learner: Learner, noise: Mapping[str, str], table: pl.DataFrame | None, path: Path
    ) -> None:
        super().__init__(learner, noise, table)
        source = learner.source
        self._space = source.space if isinstance(source, SpaceSource) else None
        self._has_classes = learner.goals[0].has_classes
        variables = list(self.named(0) if self._space is None else self._space.variables)
        self._titles = {goal.name: self.title(goal.name, variables) for goal in learner.goals}
        self._goals = list(self._titles.values())
        self._numbers: dict[int, int] = {}
        if self._space is not None:
            names = [*variables, *self._goals, NUMBER, NOTE]
            for name in {name for name in names if names.count(name) > 1}:
                raise InputError(
                    f"Two columns of {path} would have the same name, {name!r}. Rename the "
                    "variable, or give the goal a name of its own."
                )
        self._sheet = ResultsSheet(path, self._goals)
        if self._sheet.table is not None and len(self._sheet.table):
            self._load(self._sheet.table)

    def number(self, i: int) -> int:
        if self._space is not None and i not in self._numbers:
            self._numbers[i] = max([0, *self._numbers.values(), *self._sheet.own]) + 1
        return self._numbers.get(i, i)

    def begin(self, ids: list[int]) -> None:
        pending = dict.fromkeys(self._goals, spelling.PENDING) | {NOTE: None}
        self._sheet.save({self.number(i): self._if_new(i) | pending for i in ids})

    def finish(self, evaluation: Evaluation) -> None:
        mark, note = None, evaluation.why or None
        if evaluation.status == "failed" and self._has_classes:
            note = f"{FAILURE}{note}"
        elif evaluation.status == "failed":
            mark = spelling.FAILED
        # A further result never takes the place of an input or a goal.
        taken = set(map(spelling.fold, [NUMBER, NOTE, *self.named(evaluation.id), *self._goals]))
        results = {
            self._titles.get(name, name): value
            for name, value in evaluation.results.items()
            if name in self._titles or spelling.fold(name) not in taken
        }
        cells = dict.fromkeys(self._goals, mark) | {NOTE: note} | results
        if len(cells) > 2:
            self._sheet.part_results()
        self._sheet.save({self.number(evaluation.id): cells})
        super().finish(evaluation)

    def leave(self, ids: list[int]) -> None:
        """They stay pending, and the next run takes them up."""

    def _if_new(self, i: int) -> dict[str, Any]:
        return {} if self.number(i) in self._sheet.own else self._inputs(i)

    def _inputs(self, i: int) -> dict[str, Any]:
        row = self.named(i)
        if self._space is not None:
            return {name: "None" if value is None else value for name, value in row.items()}
        names = row.keys() - {NUMBER, NOTE, *self._goals} if len(row) <= MOST_INPUTS else set()
        return {name: value for name, value in row.items() if name in names}

    def _load(self, table: Table) -> None:
        learner, numbered = self._learner, np.array(run_ids(table))
        own = numbered >= 0
        results = self._results(table, own)
        space = self._space
        ids = self._in_pool(table, numbered) if space is None else self._in_space(table, space)
        self.ids = ids[own].tolist()
        self._numbers = dict(zip(self.ids, numbered[own].tolist(), strict=True))
        new = ~np.isin(ids, [*learner.history.answers, *learner.history.failed])
        if (own & new).any():  # as if just asked for, so that their cost counts as spent
            learner.replay([{"kind": "ask", "ids": ids[own & new].tolist()}])
        told = np.flatnonzero(results.answered & new)
        noise = {
            goal: numbers.read_numbers(table, table.column(name))[told]
            for goal, name in self._noise.items()
            if table.find(name)
        }
        learner.tell(ids[told], results.values[told], noise=noise or None)
        learner.fail(ids[results.failed & new])
        learner.hold(ids[new & ~results.answered & ~results.failed & (own | results.pending)])

    def _results(self, table: Table, own: Array) -> Results:
        goals = [replace(goal, name=self._titles[goal.name]) for goal in self.learner.goals]
        results = read_results(table, goals, labelled=True)
        values = results.values.rename(dict(zip(self._goals, self._titles, strict=True)))
        if not self._has_classes:
            return replace(results, values=values)
        # The oracle's classes stand as it spelled them: "-" is an answer, and "Aa" is not "aa".
        cells = spelling.blank(table.cells[table.column(self._goals[0])], pl.Series(results.marked))
        labels = cells.zip_with(pl.Series(own), values.to_series().cast(pl.String))
        answered = labels.is_not_null().to_numpy()
        notes = table.cells.get_column(NOTE, default=[None] * len(table))
        failed = own & ~answered & [(note or "").startswith(FAILURE) for note in notes]
        return Results(_typed(labels).to_frame(values.columns[0]), answered, results.marked, failed)

    def _in_space(self, table: Table, space: Space) -> Positions:
        """Each line's id. A learner that has run on this file before knows some of them."""
        source = self._learner.source
        columns = source.plain(inputs.in_space(table, space, {})[1])["columns"]
        known: dict[Any, list[int]] = {}
        for i in sorted(self._learner.history.closed):
            known.setdefault(tuple(source.rows([i])[0].values()), []).append(i)
        points = list(zip(*columns.values(), strict=True))
        ids = np.array([known[point].pop(0) if known.get(point) else -1 for point in points])
        new = np.flatnonzero(ids < 0)
        ids[new] = self._learner.add([dict(zip(columns, points[at], strict=True)) for at in new])
        return ids

    def _in_pool(self, table: Table, numbered: Positions) -> Positions:
        ids = numbered.copy()
        for at in np.flatnonzero(ids >= 0):
            if ids[at] >= len(self._learner.source) or not self._is_on_its_line(int(ids[at])):
                raise InputError(
                    f"{table.cell(int(at), table.column(NUMBER))} is not that candidate. Resume "
                    "with the same candidates in the same order, or choose a new results file."
                )
        if len(old := np.flatnonzero(ids < 0)):
            ids[old] = self._learner.add(table.cells[old])
        return ids

    def _is_on_its_line(self, i: int) -> bool:
        line = self._sheet.own[i]
        return all(
            _same(self._sheet.spelled(value) or "", line[name] or "")
            for name, value in self._inputs(i).items()
            if name in line
        )


def _typed(labels: pl.Series) -> pl.Series:
    """Booleans and whole numbers as what they were before they were written."""
    if spelling.says(labels.drop_nulls(), "true", "false").all():
        return labels.str.to_lowercase() == "true"
    whole = labels.str.replace(r"[.,]0$", "")
    return whole.cast(pl.Int64) if whole.str.contains(r"^(0|-?[1-9]\d{0,14})$").all() else labels


def _same(cell: str, other: str) -> bool:
    """A spreadsheet program may have respelled a number."""
    try:
        return bool(np.isclose(float(cell), float(other), rtol=1e-6, atol=0, equal_nan=True))
    except ValueError:
        return spelling.fold(cell) == spelling.fold(other)
