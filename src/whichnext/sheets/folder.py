"""A sheet whose candidates are a folder of Parquet files, read block by block."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.arrays import Array, Positions
from whichnext.candidates.folder import Folder
from whichnext.candidates.folder.files import Block, Files
from whichnext.sheets import beforehand, inputs, roles
from whichnext.sheets.job import Aim, Columns
from whichnext.sheets.making import make_sheet
from whichnext.sheets.sheet import Sheet
from whichnext.tables import spelling
from whichnext.tables.reader import from_frame
from whichnext.tables.table import Table

HEAD_ROWS, SLICES, SLICE_ROWS = 5000, 16, 500  # the rows from which columns get their roles


@dataclass(frozen=True)
class FolderSheet(Sheet):
    """`candidates` is only a sample of the folder, and `inputs` holds `table`'s rows alone."""

    files: Files
    typed: Files  # the same, read as `inputs` is

    @property
    def offset(self) -> int:
        return len(self.files)

    @property
    def paths(self) -> list[Path]:
        return [*super().paths, *dict.fromkeys(block.path for block in self.files.blocks)]

    @property
    def blank(self) -> Positions:
        return self.ids(inputs.are_blank(self.inputs) & self.results.untried)

    @property
    def off_limits(self) -> Positions:
        """None to list: they could be most of the folder, so `pool` passes over them."""
        return np.empty(0, dtype=np.intp)

    @property
    def pool(self) -> Any:
        return Folder(self.typed, where=beforehand.within_limits(self.goals, self.inputs))

    def teach(self, learner: Any) -> None:
        learner.add(self.inputs)
        super().teach(learner)
        if all(column.has_nulls() for column in learner.source.telling):  # or spare the pass
            learner.skip(self.candidates_where(inputs.are_blank))

    def own_inputs(self, mask: Array) -> pl.DataFrame:
        return self.inputs.filter(mask)

    def candidates_where(self, test: Callable[[pl.DataFrame], Array]) -> Positions:
        return np.sort(np.concatenate(list(self.typed.each(partial(_where, test)))))

    def name_of(self, i: int) -> str:
        small, local = self._around(np.array([i]))
        return small.name_of(int(local[0]))

    def shown(self, ids: Positions) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
        small, local = self._around(ids)
        places, cells, typed = small.shown(local)
        names = self.files.locate(ids)[0].set(pl.Series(ids >= self.offset), self.table.name)
        return places.with_columns(file=names), cells, typed

    def _around(self, ids: Positions) -> tuple[Sheet, Positions]:
        """An ordinary sheet that holds these rows, and their ids in it."""
        stored = np.unique(ids[ids < self.offset])
        names, positions = self.files.locate(stored)
        name = names[0] if len(stored) else ""
        picked = replace(
            _table(self.files.take(stored), name, self.table, self.named("goal")),
            rows=positions + 2,
        )
        typed = pl.concat([self.typed.take(stored), self.inputs], how="vertical_relaxed")
        small = replace(Sheet(**_fields(self)), candidates=picked, inputs=typed)
        beyond = ids - self.offset + len(stored)
        return small, np.where(ids < self.offset, np.searchsorted(stored, ids), beyond)


def folder_sheet(
    table: Table, aim: Aim, columns: Columns | None, folder: Path, scheduler: Any, choosing: bool
) -> FolderSheet:
    files, columns = Files.open(folder, scheduler), columns or Columns()
    sample = replace(from_frame(_sample(files), str(folder)), path=folder)
    make = partial(make_sheet, table, aim, candidates=sample, choosing=choosing)
    sheet = make(columns)
    if counters := [n for n in sheet.named("number") if _counts(sheet, n, len(files))]:
        sheet = make(replace(columns, ignore=[*columns.ignore, *counters]))
        sheet = replace(sheet, roles={**sheet.roles, **dict.fromkeys(counters, "id")})
    read = partial(
        _typed,
        replace(
            sheet.table, cells=sheet.table.cells.clear(), rows=sheet.table.rows[:0], stand_ins={}
        ),
        sheet.named("goal"),
        {name: sheet.roles[name] for name in sheet.inputs.columns},
        inputs.levels_of(sheet.inputs, sheet.roles),
    )
    sheet = replace(sheet, inputs=sheet.inputs[len(sample) :])
    return FolderSheet(**_fields(sheet), files=files, typed=files.prepared(read))


def _fields(sheet: Sheet) -> dict[str, Any]:
    return {field.name: getattr(sheet, field.name) for field in fields(Sheet)}


def _sample(files: Files) -> pl.DataFrame:
    """The first rows, and runs of rows from all through the folder."""
    starts = np.linspace(0, max(len(files) - SLICE_ROWS, 0), SLICES).astype(int)
    ids = np.union1d(np.arange(HEAD_ROWS), starts[:, None] + np.arange(SLICE_ROWS))
    return files.take(ids[ids < len(files)])


def _counts(sheet: Sheet, name: str, count: int) -> bool:
    """Whether a column would be taken for a running index, if the sample had no gaps in it."""
    sample, table = sheet.tables
    if len(sample) == count or spelling.find(name, sheet.columns.use):
        return False
    values = sheet.inputs[name]
    drawn = values[: len(sample)].drop_nulls().to_numpy()
    spans = len(drawn) and 0 <= drawn.min() < 0.01 * count < 0.99 * count < drawn.max()
    if not spans or drawn.max() > count + len(table) or (drawn % 1).any():
        return False
    ranks = sheet.inputs.with_columns(values.rank("dense"))
    parts = [
        replace(sample, cells=ranks[: len(sample)]),
        replace(table, cells=ranks[len(sample) :]),
    ]
    nobody = np.zeros(len(values), dtype=bool)
    return roles.infer(parts, {}, nobody, nobody)[name] == "id"


def _table(frame: pl.DataFrame, name: str, like: Table, goals: list[str]) -> Table:
    return inputs.renamed(replace(from_frame(frame, name), reading=like.reading), like, goals)


def _typed(
    like: Table,
    goals: list[str],
    found: Mapping[str, str],
    levels: Mapping[str, pl.Series],
    frame: pl.DataFrame,
    block: Block,
) -> pl.DataFrame:
    table = _table(frame, str(block.path), like, goals)
    return inputs.read_like(replace(table, rows=table.rows + block.offset), found, levels)


def _where(test: Callable[[pl.DataFrame], Array], block: Block) -> Positions:
    return block.first + np.flatnonzero(test(block.read()))
