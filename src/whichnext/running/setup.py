"""What `whichnext run` works on: a study, or a space or candidates with a results file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.candidates.space import Space
from whichnext.candidates.space.source import SpaceSource
from whichnext.errors import InputError
from whichnext.learner import Learner
from whichnext.sheets import inputs
from whichnext.sheets.job import Aim, Columns, Method
from whichnext.sheets.making import make_sheet
from whichnext.sheets.results import read_results
from whichnext.sheets.roles import INPUTS
from whichnext.study import Study, is_study
from whichnext.tables.options import Reading
from whichnext.tables.reader import from_frame, read_table
from whichnext.tables.writer import check_target

RESULTS = Path("runs.csv")


@dataclass(frozen=True)
class Setup:
    learner: Any
    path: Path  # of the study or the results
    noise: dict[str, str]
    table: pl.DataFrame | None = None
    roles: Mapping[str, str] = field(default_factory=dict)  # of the table's columns
    notes: Sequence[str] = ()

    @property
    def results(self) -> Path | None:
        return None if isinstance(self.learner, Study) else self.path

    @property
    def folder(self) -> Path:
        return self.path.with_name(f"{self.path.stem}-logs")

    def validation(self, path: Path, reading: Reading) -> tuple[Any, Any]:
        """The inputs and answers of a file's answered rows."""
        goals = [goal for goal in self.learner.goals if goal.kind != "limit"]
        table, source = read_table(path, [g.name for g in goals], reading), self.learner.source
        known = read_results(table, goals, labelled=True)
        if self.table is None:
            rows = inputs.in_space(table, source.space, {})[1]
        else:
            found = {name: role for name, role in self.roles.items() if role in INPUTS}
            rows = inputs.read_like(table, found, inputs.levels_of(self.table, found))
        answered = np.flatnonzero(known.answered)
        return rows[answered], known.values[answered]


def from_words(
    words: Sequence[str],
    aim: Aim,
    method: Method,
    columns: Columns,
    reading: Reading,
    space: Path | None,
    candidates: Path | None,
    results: Path | None,
    max_cost: float | None,
) -> tuple[Setup, Sequence[str]]:
    """The job, and the program with its arguments. The first word may be a study."""
    if space is None and candidates is None and is_study(words[0]):
        settled = aim.goals or aim.require or results or max_cost or columns.cost
        if settled or method != Method():
            raise InputError(
                "A study has its own goal, method, costs and results. Leave those options out, "
                "or change them with `whichnext edit`."
            )
        study = Study(words[0])
        table = None if isinstance(study.source, SpaceSource) else study.table()
        noise = _noise(study.goals, columns)
        return Setup(study, study.path, noise, table, study.layout.roles), words[1:]
    if (space is None) == (candidates is None):
        raise InputError("Give one of --space FILE, --candidates FILE, or a study before the --.")
    goals, path = aim.parsed(), results or RESULTS
    check_target(path, [space, candidates])
    if candidates is not None:
        return _on_pool(candidates, aim, method, columns, reading, path, max_cost), words
    learner = Learner(
        Space.from_toml(space or ""),
        aim.goals,
        method.model,
        method.strategy,
        method.seed,
        require=aim.require,
        costs=columns.cost,
        budget=max_cost,
    )
    return Setup(learner, path, _noise(goals, columns)), words


def _on_pool(
    file: Path,
    aim: Aim,
    method: Method,
    columns: Columns,
    reading: Reading,
    path: Path,
    max_cost: float | None,
) -> Setup:
    nothing_known = from_frame(pl.DataFrame(), str(path))
    roles = replace(columns, noise=())  # here it names a result, not a column
    sheet = make_sheet(nothing_known, aim, roles, candidates=read_table(file, (), reading))
    table = sheet.cells.drop(goal.name for goal in sheet.goals)
    learner = sheet.learner(method, max_cost)
    return Setup(learner, path, _noise(sheet.goals, columns), table, sheet.roles, sheet.notes)


def _noise(goals: Sequence[Any], columns: Columns) -> dict[str, str]:
    if len(columns.noise) > len(goals):
        raise InputError("Give at most one --noise for each goal, in the order of the goals.")
    return {goal.name: name for goal, name in zip(goals, columns.noise, strict=False)}
