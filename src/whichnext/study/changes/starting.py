"""Making a study. It takes its name only once a learner has replayed it."""

import dataclasses
import difflib
import math
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import InputError
from whichnext.features.containers import as_table
from whichnext.features.encoding import Encoding
from whichnext.features.images import image_table
from whichnext.goals import SOLE
from whichnext.sheets.job import Aim, Columns
from whichnext.sheets.making import make_sheet
from whichnext.sheets.opening import is_parquet_folder, read_sheet
from whichnext.sheets.roles import INPUTS
from whichnext.sheets.sheet import Sheet
from whichnext.study.changes.entry import Entry
from whichnext.study.changes.sheet_lines import spelled_classes
from whichnext.study.file import blocks
from whichnext.study.file.database import creating
from whichnext.study.file.log import Log, dumps, loads
from whichnext.study.file.settings import Settings
from whichnext.study.learning.replay import Replay
from whichnext.study.rows.layout import roles_of
from whichnext.tables import spelling
from whichnext.tables.options import Reading
from whichnext.tables.reader import from_frame, read_table
from whichnext.tables.table import Table


def create(
    path: Path,
    candidates: Any,
    options: dict[str, Any],
    author: str,
    spelled: pl.DataFrame | None = None,
    fill: Callable[[Entry], None] | None = None,
) -> None:
    """`spelled` is the user's own cells, and `fill` enters what is known already."""
    tables: dict[str, Any] = {"sheet": spelled}
    encoding = options["encoding"] or Encoding()
    if isinstance(candidates, str | os.PathLike):
        encoding = dataclasses.replace(encoding, folder=str(candidates))
        candidates = image_table(candidates).select("image")
    is_pandas = hasattr(candidates, "iloc")
    if hasattr(candidates, "variables"):
        options = options | {"space": candidates}
    elif hasattr(type(candidates), "as_source"):
        raise InputError("A study holds its candidates, so give a table or a space, not a folder.")
    else:
        tables["candidates"] = candidates = as_table(candidates)
    layout = options.get("layout") or {"roles": roles_of(candidates, encoding), "pandas": is_pandas}
    inputs = [name for name, role in layout["roles"].items() if role in INPUTS]
    goal = options["goal"] if spelled is not None else _named_goal(options["goal"], inputs)
    options = options | {"goal": goal, "layout": layout, "encoding": encoding}
    costs = options.get("costs")
    if callable(costs):
        raise InputError("A study cannot keep a function. Write the cost as text, like '2 + x'.")
    if not isinstance(costs, str | None):
        tables["costs"], options = np.asarray(costs, dtype=float), options | {"costs": True}
    settings = Settings(**plain_options(options, path))
    with creating(path) as db:
        log = Log(db)
        for name, table in tables.items():
            if table is not None:
                blocks.store(log, name, table)
        log.append([settings.event()], author, "new")
        if fill is not None:
            fill(entry := Entry(log))
            entry.store(author, "new")
        Replay(log).learner(options)


def first_sheet(
    file: Path | None, aim: Aim, columns: Columns, reading: Reading, **more: Any
) -> Sheet:
    """`read_sheet`, except that there need be no results yet, or even a column for them."""
    if more["candidates"] is not None and is_parquet_folder(more["candidates"]):
        raise InputError("A study holds its candidates, so give a file of them, not a folder.")
    if more["candidates"] is None and more["space"] is None:
        if file is None:
            raise InputError("Name a FILE of rows, or a --space: whichnext new STUDY FILE GOAL.")
        if file.is_file():
            table = read_table(file, [goal.name for goal in aim.parsed()], reading)
            return make_sheet(with_goal_columns(table, aim), aim, columns, choosing=True)
        if file.is_dir():
            table = dataclasses.replace(from_frame(_images(file, aim), str(file)), path=file)
            return make_sheet(with_goal_columns(table, aim), aim, columns)
    return read_sheet(file or b"", aim, columns, reading, choosing=True, **more)


def _images(folder: Path, aim: Aim) -> pl.DataFrame:
    """The subfolders' names are the classes, whatever the goal calls them, and never an input."""
    images, goal = image_table(folder), aim.parsed()[0]
    return images.rename({"label": goal.name}) if goal.has_classes else images.drop("label")


def with_goal_columns(table: Table, aim: Aim) -> Table:
    """A name close to a column's is taken for a slip, and left to be refused."""
    folded = [spelling.fold(name) for name in table.columns]
    for goal in aim.parsed() if table.columns else ():
        if not difflib.get_close_matches(spelling.fold(goal.name), folded, cutoff=0.7):
            table.note(f"{table.name} has no column {goal.name!r}, so the study adds an empty one.")
            empty = pl.lit(None, pl.String).alias(goal.name)
            table = dataclasses.replace(table, cells=table.cells.with_columns(empty))
    return table


def create_from_sheet(path: Path, sheet: Sheet, options: dict[str, Any], author: str) -> None:
    table = sheet.table
    noise = [] if sheet.noise is None else sheet.noise.columns
    layout = {
        "roles": dict(sheet.roles),
        "noise": dict(zip(noise, map(table.column, sheet.columns.noise), strict=False)),
        "separator": table.separator,
        "decimal": table.decimal,
        "dates": table.reading.dates,
    }
    options = options | {"goal": sheet.aim.goals, "require": sheet.aim.require, "layout": layout}
    options |= {"costs": sheet.cost, "encoding": sheet.encoding if sheet.space is None else None}
    if (goal := sheet.goals[0]).has_classes:
        seen = sheet.results.values[goal.name].drop_nulls().unique().to_list()
        wanted = [goal.target] * (goal.kind == "find")
        options["classes"] = spelled_classes([*wanted, *options["classes"]], seen)
    candidates = sheet.inputs if sheet.space is None else sheet.space
    measured = sheet.results.values.drop(sheet.named("number"), strict=False)
    results = dataclasses.replace(sheet.results, values=measured)
    teach: Any = dataclasses.replace(sheet, results=results).teach
    create(path, candidates, options, author, sheet.cells, lambda entry: teach(entry.ledger))


def _named_goal(goal: Any, inputs: list[str]) -> Any:
    """An unnamed goal is called y, unless an input is."""
    if not isinstance(goal, Mapping):
        return {next(n for n in (SOLE, "result", "study result") if n not in inputs): goal}
    for name in goal.keys() & inputs:
        raise InputError(
            f"{name!r} is both a goal and an input, so the model would see its answers. Drop "
            "that column from the candidates, and tell its values."
        )
    return goal


def plain_options(options: Mapping[str, Any], path: Path) -> dict[str, Any]:
    plain = dict(options)
    if "goal" in plain:
        plain["goal"] = dict(plain["goal"])
    for name in {"require", "record", "classes"} & plain.keys():
        listed = [plain[name]] if isinstance(plain[name], str) else plain[name]
        plain[name] = [v.item() if isinstance(v, np.generic) else v for v in listed]
    for name in {"model", "strategy"} & plain.keys():
        if not isinstance(plain[name], str | None):
            plain[name] = {"object": repr(plain[name])}
    for name in {"seed", "budget"} & plain.keys():
        plain[name] = None if plain[name] == math.inf else np.asarray(plain[name]).item()
    if plain.get("space") is not None:
        plain["space"] = plain["space"].to_plain()
    if "encoding" in plain:
        encoding = plain["encoding"]
        folder = Path(os.path.relpath(Path(encoding.folder).resolve(), path.resolve().parent))
        plain["encoding"] = dataclasses.asdict(encoding) | {"folder": folder.as_posix()}
    return loads(dumps(plain))
