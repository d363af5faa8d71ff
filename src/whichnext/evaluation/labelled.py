"""A table whose answers are known, made ready to be replayed as if they were not."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from whichnext import answers as answering
from whichnext.arrays import Array, Positions
from whichnext.candidates import copies
from whichnext.errors import InputError, unknown
from whichnext.features import containers
from whichnext.features.encoding import Encoding
from whichnext.goals import Goal

FEWEST_ROWS = 10
COMMON_COPIES, COMMON_SHARE = 20, 0.1


@dataclass(frozen=True)
class Labelled:
    rows: Any  # in the user's container, without the results
    results: Array  # (rows, goals): classes, or numbers with NaN where the run failed
    encoding: Encoding
    left_out: int  # rows that lacked an answer

    @classmethod
    def read(cls, rows: Any, answers: Any, goals: Sequence[Goal], encoding: Encoding) -> Labelled:
        """`answers` is a column's name, a value for each row, or a table of named results."""
        names = [goal.name for goal in goals]
        if isinstance(rows, Mapping | pl.LazyFrame) or (
            isinstance(rows, Sequence) and containers.has_names(rows)
        ):
            rows = containers.as_table(rows)
        hidden = {*names} - {"y"} | {getattr(answers, "name", None)}
        if isinstance(answers, str):
            if answers not in getattr(rows, "columns", ()):
                raise unknown("column", answers, getattr(rows, "columns", ()), "the frame")
            answers, hidden = rows, {*names}
        if hasattr(answers, "columns") and len(answers.columns) > 1:
            for name in set(names) - set(answers.columns):
                raise unknown("column", name, answers.columns)
            answers = {name: answers[name] for name in names}
        hidden |= {*getattr(answers, "columns", answers if isinstance(answers, Mapping) else ())}
        if hasattr(rows, "columns"):  # an answer among the inputs would give the game away
            rows = nw.from_native(rows).drop(*(c for c in rows.columns if c in hidden)).to_native()
            encoding = replace(encoding, ignore=[c for c in encoding.ignore if c not in hidden])
        count = containers.as_table(rows).shape[0]
        kept, results = _complete(answering.result_columns(answers, count, names, ()), goals)
        if len(kept) < FEWEST_ROWS:
            raise InputError(
                f"A comparison replays rows whose answers are known, and needs {FEWEST_ROWS} or "
                f"more. Only {len(kept)} of the {count} rows have {', '.join(map(repr, names))}."
            )
        return cls(containers.take_original(rows, kept), results, encoding, count - len(kept))

    def __len__(self) -> int:
        return len(self.results)

    def groups(self) -> Positions:
        """A number for each row, shared by rows with the same inputs.

        A very common row will recur among new rows too, so each of its copies stands alone.
        """
        table = containers.as_table(self.rows)
        if isinstance(table, pl.DataFrame):
            table = table.drop(self.encoding.ignore, strict=False)
        elif isinstance(table, np.ndarray):
            table = pl.DataFrame(table, orient="row")  # whose hash takes NaN as a value
        groups = copies.copy_groups(copies.fingerprints(table, table)) if table.shape[1] else None
        alone = np.arange(len(self))
        if groups is None:
            return alone
        common = np.bincount(groups)[groups] > max(COMMON_COPIES, COMMON_SHARE * len(self))
        return np.where(common, alone + len(self), groups)


def read_results(outcomes: Any, ids: Positions, goals: Sequence[Goal]) -> Array:
    """(rows, goals), checked as `tell` checks them."""
    columns, _ = answering.read_outcomes(outcomes, ids, goals, ())
    for goal in goals:
        if goal.name not in columns:
            raise unknown("result", goal.name, columns, "the answers")
    kind = object if goals[0].has_classes else float
    return np.array([columns[goal.name] for goal in goals], dtype=kind).T


def as_outcomes(results: Array, goals: Sequence[Goal]) -> Any:
    """What `tell` takes: one result as a plain array, several as a dict of them."""
    if results.dtype != object and np.isnan(results).any():
        results = np.where(np.isnan(results), answering.FAILED, results.astype(object))
    if len(goals) == 1:
        return results[:, 0]
    return {goal.name: column for goal, column in zip(goals, results.T, strict=True)}


def _complete(columns: dict[str, list[Any]], goals: Sequence[Goal]) -> tuple[Positions, Array]:
    """The rows with every result. A failed run is an outcome only where one searches."""
    cells = np.array(list(columns.values()), dtype=object).T
    empty = np.equal(cells, np.array(None))
    ids = np.flatnonzero(~empty.all(axis=1))
    results = read_results(dict(zip(columns, cells[ids].T, strict=True)), ids, goals)
    if goals[0].has_classes:
        return ids, results
    failed = (np.isnan(results).sum(axis=1) > empty[ids].sum(axis=1)) & goals[0].optimises
    results[failed] = np.nan
    usable = failed | ~np.isnan(results).any(axis=1)
    return ids[usable], results[usable]
