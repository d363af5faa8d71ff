"""A spreadsheet as a learner, for Python programs."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import Any

from whichnext.errors import InputError, unknown
from whichnext.learner import Learner
from whichnext.sheets.job import Aim, Columns, Method
from whichnext.sheets.opening import read_sheet
from whichnext.tables.options import Reading
from whichnext.tables.reader import Source


def from_file(
    file: Source,
    goal: Mapping[str, str],
    model: Any = None,
    strategy: Any = None,
    seed: int = 0,
    *,
    space: Any = None,
    require: str | Sequence[str] = (),
    **options: Any,
) -> Learner:
    """A learner that knows what a file says, read as the command reads it.

    `space` is a `Space` or its file. `options` are the command's for columns and reading, such as
    `ignore=["operator"]` or `sheet="Runs"`. Ids count the file's data rows from 0.
    """
    if not isinstance(goal, Mapping):
        raise InputError(f"Name the goal's column, as in {{'yield': {goal!r}}}.")
    known = {field.name: (kind, field) for kind in (Columns, Reading) for field in fields(kind)}
    given: dict[type, dict[str, Any]] = {Columns: {}, Reading: {}}
    for name, value in options.items():
        if name not in known:
            raise unknown("option", name, known)
        kind, field = known[name]
        given[kind][name] = _listed(value) if field.default == () else value
    columns, reading = Columns(**given[Columns]), Reading(**given[Reading])
    sheet = read_sheet(
        file, Aim(goal, _listed(require)), columns, reading, space=space, choosing=True
    )
    learner = sheet.learner(Method(model, strategy, seed))
    learner.skip(sheet.off_limits)
    return learner


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names
