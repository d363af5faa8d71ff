"""Options that several commands share, so that each has one name and one definition."""

from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from whichnext.cli.parsing import Group, argument, flag, option
from whichnext.errors import InputError
from whichnext.sheets import job
from whichnext.tables import options as tables

__all__ = ["argument", "flag", "option"]


class Style(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


Names = Sequence[str]
Name = str | None
File = Annotated[Path, argument("FILE", "A CSV, TSV, Excel or Parquet file.")]
FileOrStudy = Annotated[Path, argument("FILE|STUDY", "A table, or a study, which has its goal.")]
Count = Annotated[str, option("-n", "N|auto", "How many rows; 5 by default.")]
Candidates = Annotated[Path | None, option("--candidates", "FILE|FOLDER", "Rows to choose from.")]
CandidatesSheet = Annotated[Name, option("--candidates-sheet", "NAME", "Their sheet.")]
SpaceFile = Annotated[Path | None, option("--space", "FILE", "Ranges to choose in, as TOML.")]
Format = Annotated[Style, option("--format", "table|csv|json", "How to print the result.")]
Out = Annotated[Path | None, option("--out", "FILE", "Write this file. Never one of the inputs.")]
Fix = Annotated[Names, option("--fix", "COL=VALUE", "Hold an input at a value for this batch.")]
Replicates = Annotated[int, option("--replicates", "K", "Repeat each run K times.")]
Budget = Annotated[float | None, option("--budget", "AMOUNT", "The most to spend, in cost.")]
Level = Annotated[float, option("--level", "P", "How often intervals hold; 0.9 by default.")]
Scheduler = Annotated[Name, option("--scheduler", "ADDRESS", "A Dask scheduler to work on.")]
Seed = Annotated[int, option("--seed", "K", "The same seed gives the same result.")]
Model = Annotated[Name, option("--model", "NAME", "gp, bnn, logistic, linear, forest, svm.")]
Strategy = Annotated[Name, option("--strategy", "NAME", "Such as margin or ucb:kappa=3.")]


def _aim(
    maximize: Annotated[Names, option("--maximize --maximise", "COL", "Seek its highest.")] = (),
    minimize: Annotated[Names, option("--minimize --minimise", "COL", "Seek its lowest.")] = (),
    match: Annotated[Names, option("--match", "COL=VALUE", "Seek this value.")] = (),
    regress: Annotated[Names, option("--regress", "COL", "Learn to predict a number.")] = (),
    classify: Annotated[Names, option("--classify", "COL", "Learn to predict a class.")] = (),
    find: Annotated[Names, option("--find", "COL=CLASS", "Seek members of a class.")] = (),
    require: Annotated[Names, option("--require", "LIMIT", "Such as 'impurity <= 2'.")] = (),
) -> job.Aim:
    plain = {"maximize": maximize, "minimize": minimize, "regress": regress, "classify": classify}
    goals = [(name, kind) for kind, names in plain.items() for name in names]
    for kind, items in (("match", match), ("find", find)):
        goals += [(name, f"{kind}={value}") for name, value in pairs(items, f"--{kind}").items()]
    return job.Aim.of(goals, require)


def _columns(
    ignore: Annotated[Names, option("--ignore", "COL", "Keep it out of the model.")] = (),
    use: Annotated[Names, option("--use", "COL", "It is an input, whatever it seems.")] = (),
    category: Annotated[Names, option("--category", "COL", "It holds categories.")] = (),
    text: Annotated[Names, option("--text", "COL", "It holds free text.")] = (),
    image: Annotated[Names, option("--image", "COL", "It holds paths of images.")] = (),
    embedding: Annotated[Names, option("--embedding", "COL", "It holds your vectors.")] = (),
    noise: Annotated[Names, option("--noise", "COL", "A result's standard deviation.")] = (),
    cost: Annotated[Name, option("--cost", "COL", "The price of each row.")] = None,
    text_model: Annotated[Name, option("--text-model", "ID", "What embeds text, or tfidf.")] = None,
    image_model: Annotated[Name, option("--image-model", "ID", "What embeds images.")] = None,
) -> job.Columns:
    return job.Columns(
        ignore, use, category, text, noise, cost, image, embedding, text_model, image_model
    )


def _reading(
    sheet: Annotated[Name, option("--sheet", "NAME", "A workbook's sheet.")] = None,
    encoding: Annotated[Name, option("--encoding", "NAME", "Such as cp1252.")] = None,
    decimal: Annotated[Name, option("--decimal", ".|,", "The decimal mark.")] = None,
    dates: Annotated[Name, option("--dates", "dmy|mdy", "The order in 03/04/2026.")] = None,
) -> tables.Reading:
    return tables.Reading(sheet, encoding, decimal, dates)


def _method(
    model: Model = None,
    strategy: Strategy = None,
    xi: Annotated[float | None, option("--xi", "X", "The least gain, for ei and pi.")] = None,
    kappa: Annotated[float | None, option("--kappa", "K", "Deviations to add, for ucb.")] = None,
    seed: Seed = 0,
) -> job.Method:
    for name, value, owner in (("xi", xi, "ei"), ("kappa", kappa, "ucb")):
        if value is not None:
            strategy = strategy or owner
            strategy += f"{',' if ':' in strategy else ':'}{name}={value}"
    return job.Method(model, strategy, seed)


Aim = Annotated[job.Aim, Group("Goal", _aim)]
Method = Annotated[job.Method, Group("Method (the defaults need no tuning)", _method)]
Columns = Annotated[job.Columns, Group("Columns (where they are misjudged)", _columns)]
Reading = Annotated[tables.Reading, Group("Reading (where the file leaves it open)", _reading)]


def check_none_for_study(aim: Aim, columns: Columns, *others: Any) -> None:
    if aim.goals or columns != job.Columns() or any(others):
        raise InputError("A study keeps its own goal, model and columns. Leave those options out.")


def count(text: str) -> int | str:
    """The value of -n, as `Learner.ask` takes it."""
    if text == "auto":
        return text
    if not (text.isdecimal() and len(text) < 12 and int(text)):
        raise InputError(f"-n takes a whole number, 1 or more, or auto, not {text!r}.")
    return int(text)


def pairs(items: Names, flag: str) -> dict[str, str]:
    """Values such as temp=60, by name."""
    found: dict[str, str] = {}
    for item in items:
        name, _, value = (part.strip() for part in item.partition("="))
        if not (name and value):
            raise InputError(f"Write {flag} as COLUMN=VALUE, not {item!r}.")
        if found.setdefault(name, value) != value:
            raise InputError(f"{flag} gives {name!r} two values. Give it one.")
    return found
