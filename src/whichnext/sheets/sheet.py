"""One or two files, or a file and a space, as a job that a learner can take on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.features.encoding import Encoding
from whichnext.goals import Goal
from whichnext.learner import Learner
from whichnext.sheets import beforehand, inputs, roles
from whichnext.sheets.job import Aim, Columns, Method
from whichnext.sheets.results import Results
from whichnext.tables.table import Table


@dataclass(frozen=True)
class Sheet:
    """Ids count the rows of the candidates' file, if there is one, and then those of `table`."""

    table: Table
    candidates: Table | None  # with its columns named as in `table`
    space: Any
    aim: Aim  # with columns named as in `table`
    columns: Columns
    roles: Mapping[str, str]
    results: Results  # of `table`'s rows
    inputs: pl.DataFrame  # typed, a row for each id; the cost column is among them
    noise: pl.DataFrame | None  # of `table`'s rows, a column for each goal that has one

    @cached_property
    def goals(self) -> tuple[Goal, ...]:
        return self.aim.parsed()

    @property
    def tables(self) -> list[Table]:
        return [self.table] if self.candidates is None else [self.candidates, self.table]

    @property
    def offset(self) -> int:
        """The id of `table`'s first row."""
        return 0 if self.candidates is None else len(self.candidates)

    @property
    def paths(self) -> list[Path]:
        return [table.path for table in self.tables if table.path]

    @property
    def notes(self) -> list[str]:
        """What the user should know of how the files were read."""
        return [
            *(n for table in self.tables[::-1] for n in table.notes),
            roles.describe(self.roles),
        ]

    @property
    def cost(self) -> str | None:
        return next(iter(self.named("cost")), self.columns.cost)

    @property
    def encoding(self) -> Encoding:
        return Encoding(
            categories=self.named("category"),
            text=self.named("text"),
            images=self.named("image"),
            embeddings=self.named("vector"),
            text_model=self.columns.text_model,
            image_model=self.columns.image_model,
            folder=str(self.table.folder),
        )

    @cached_property
    def cells(self) -> pl.DataFrame:
        """Every column as it was spelled, a row for each id. Candidates have no goal cells."""
        return inputs.stacked([table.cells for table in self.tables]).select(
            pl.selectors.by_name(list(self.roles))
        )

    @cached_property
    def untried(self) -> Array:
        """A mask over the ids: the candidates."""
        return np.append(np.ones(self.offset, dtype=bool), self.results.untried)

    @cached_property
    def blank(self) -> Positions:
        """Ids of candidates with no input at all, such as rows numbered in advance."""
        return np.flatnonzero(inputs.are_blank(self.inputs) & self.untried)

    @cached_property
    def off_limits(self) -> Positions:
        """Ids of candidates that break a limit on a column that is known before the run."""
        return np.flatnonzero(~beforehand.meets_limits(self.goals, self.inputs) & self.untried)

    @property
    def pool(self) -> Any:
        """A learner's candidates."""
        return self.inputs if self.space is None else self.space

    def own_inputs(self, mask: Array) -> pl.DataFrame:
        """Typed inputs for a mask over `table`'s rows."""
        return self.inputs[self.ids(mask)]

    def candidates_where(self, test: Callable[[pl.DataFrame], Array]) -> Positions:
        """Ids in the candidates' file whose typed inputs pass a test."""
        return np.flatnonzero(test(self.inputs[: self.offset]))

    def named(self, *wanted: str) -> list[str]:
        """The columns that have one of these roles."""
        return [name for name, role in self.roles.items() if role in wanted]

    def place(self, i: int) -> tuple[Table, int]:
        """The file that an id is in, and the row number that a spreadsheet shows there."""
        table, position = (self.tables[0], i) if i < self.offset else (self.table, i - self.offset)
        return table, int(table.rows[position])

    def name_of(self, i: int) -> str:
        """How people find a row: its number, the file where there are two, and their own id."""
        if i >= len(self.inputs):
            return f"pick {i - len(self.inputs) + 1} below"
        table, row = self.place(i)
        names = [name for name in self.named("id") if name in table.columns][:1]
        own = [table.cells[name][int(i if i < self.offset else i - self.offset)] for name in names]
        file = f" of {Path(table.name).name}" if self.candidates is not None else ""
        return f"row {row}{file}" + "".join(f" ({cell})" for cell in own if cell is not None)

    def shown(self, ids: Positions) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        """A `Listing`'s places, cells and inputs for these ids."""
        places = pl.DataFrame({"row": np.concatenate([table.rows for table in self.tables])[ids]})
        if self.offset and (ids >= self.offset).any():
            names = pl.Series("file", [table.name for table in self.tables])
            places = places.with_columns(names[(ids >= self.offset).astype(int)])
        cells = self.cells[ids]
        unused = [c.name for c in cells if self.roles[c.name] not in roles.INPUTS and not c.count()]
        hidden = {*self.named("goal"), *unused}
        typed = self.inputs[ids]
        return (
            places,
            pl.DataFrame([column for column in cells if column.name not in hidden]),
            pl.DataFrame([column for column in typed if self.roles.get(column.name) != "cost"]),
        )

    def ids(self, mask: Any) -> Positions:
        """Ids for a mask over `table`'s rows, such as `results.answered`."""
        return self.offset + np.flatnonzero(mask)

    def learner(self, method: Method | None = None, budget: float | None = None) -> Learner:
        """A learner that knows all that the sheet says."""
        method = method or Method()
        learner = Learner(
            self.pool,
            self.aim.goals,
            method.model,
            method.strategy,
            method.seed,
            require=self.aim.require,
            costs=self.cost,
            budget=budget,
            encoding=self.encoding if self.space is None else None,
        )
        self.teach(learner)
        return learner

    def teach(self, learner: Learner) -> None:
        """Tell a new learner on `pool` the answers, the failures and the pending rows."""
        results = self.results
        if self.space is not None and len(self.inputs):
            learner.add(self.inputs)
        if results.answered.any():
            rows = np.flatnonzero(results.answered)
            noise = None if self.noise is None else self.noise[rows]
            learner.tell(self.ids(results.answered), results.values[rows], noise=noise)
        learner.fail(self.ids(results.failed))
        learner.hold(self.ids(results.pending))
        learner.skip(self.blank)
