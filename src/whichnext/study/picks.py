"""A study's next rows as people get them: with forecasts and reasons, or as a sheet to fill in."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from whichnext.errors import ExhaustedError, unknown
from whichnext.history import Event, sorted_ids
from whichnext.learner import Learner
from whichnext.sheets import forecasts, inputs, standing
from whichnext.sheets.forecasts import Forecast, forecast
from whichnext.sheets.listing import Listing
from whichnext.study.changes.replacing import check_sheet_target
from whichnext.study.changes.sheet_lines import LEVELS_FROM
from whichnext.study.file.log import Log
from whichnext.study.learning import reasons
from whichnext.study.learning.follower import Also
from whichnext.study.rows.view import View
from whichnext.study.study import Study
from whichnext.tables import spelling
from whichnext.tables.options import Reading
from whichnext.tables.reader import Source, read_table
from whichnext.tables.writer import write_bytes

LEVEL = 0.9


def suggest(
    study: Study,
    n: int | str,
    fix: Mapping[str, Any] | None = None,
    replicates: int = 1,
    audit: bool = False,
    action: str = "ask",
    also: Also | None = None,
) -> Listing:
    """`Study.ask`, keeping what was expected of each pick. An audit shows no forecast."""
    expected: list[Forecast] = []
    measured = study.layout.named("goal")

    def explain(learner: Learner, events: list[Event]) -> list[Any]:
        expected[:] = [] if audit else forecast(learner, reasons.picked(learner, events), LEVEL)
        return reasons.explain(learner, expected, events[-1], measured)

    names, fixed = study.layout.inputs, {}
    for name, value in (fix or {}).items():
        if (own := spelling.find(name, names)) is None:
            raise unknown("input to fix, named", name, names)
        fixed[names[own]] = value
    ask = partial(Learner.ask, n=n, fix=fixed, replicates=replicates, audit=audit)
    batch = study.asking(ask, action, explain=explain, also=also)
    return listing(study.view(batch.ids), expected, LEVEL, batch.scores)


def warnings(study: Study) -> list[str]:
    """Results that look like slips, and so may have steered the picks."""
    learner = study.learner()
    return [] if learner.goals[0].has_classes else standing.warnings(learner, study.name_of)


def pending(study: Study, also: Also | None = None) -> Listing:
    """The rows that are waiting for an answer, with what was expected when they were chosen."""
    view = study.view(waiting(study))
    if also is not None:
        with study.reading() as log:
            also(log, view.order)
    abouts = [view.state(i).about or {} for i in view.order]
    return listing(view, reasons.recalled(view.goals, abouts), LEVEL)


def waiting(study: Study) -> list[int]:
    """Pending ids in the order chosen, but for those that are queued for the page's labellers."""
    with study.reading() as log:
        return log.column(
            "SELECT id FROM states WHERE status = 'pending' AND id NOT IN (SELECT id FROM queue) "
            "ORDER BY call, json_extract(state, '$.place'), id"
        )


def predictions(
    study: Study,
    level: float = LEVEL,
    candidates: Source | None = None,
    reading: Reading | None = None,
) -> Listing:
    """Forecasts for the rows that have no answer, or for those of another file."""
    learner = study.learner()
    if candidates is not None:
        from whichnext.sheets.predicting import predict_rows

        layout = study.layout
        found = {name: layout.roles[name] for name in layout.inputs if layout.roles[name] != "cost"}
        table, levels = read_table(candidates, list(found), reading), {}
        if study.settings.space is None:  # a space matches its choices itself
            known = study.view(range(min(study.size, LEVELS_FROM))).typed.select(pl.col(pl.String))
            levels = inputs.levels_of(known, {name: found.get(name, "") for name in known.columns})
        typed = inputs.read_like(table, found, levels).rename(layout.inputs, strict=False)
        return predict_rows(learner, table, typed, level)
    history = learner.history
    ids = np.delete(np.arange(len(learner.source)), sorted_ids({*history.answers, *history.failed}))
    if not len(ids):
        raise ExhaustedError(
            f"Every row of {study.path} has an answer. Name rows to predict with --candidates."
        )
    expected = forecasts.predictions(learner, learner.source.features(ids), level)
    return listing(study.view(ids), expected, level)


def listing(view: View, expected: Sequence[Forecast], level: float, scores: Any = None) -> Listing:
    layout, ids = view.layout, np.array(view.order, dtype=np.intp)
    expected = [one for one in expected if one.goal.name not in layout.inputs]
    shown = [
        column
        for column in view.cells
        if column.name in layout.inputs or (column.count() and layout.roles[column.name] != "goal")
    ]
    typed = view.typed.select(name for name in layout.inputs if layout.roles[name] != "cost")
    places = pl.DataFrame({layout.id_column: ids})
    # A sparse row has no columns to show.
    return Listing(
        ids, places, pl.DataFrame(shown), typed if typed.width else places, expected, level, scores
    )


def sheet_writer(study: Study, path: Path) -> Also:
    """Writes the sheet within the ask, so that one that cannot be written undoes it."""
    with study.reading() as log:
        check_sheet_target(log, path)

    def write(log: Log, ids: list[int]) -> None:
        write_bytes(sheet_bytes(View(log, ids), path), path)

    return write


def sheet_bytes(view: View, name: str | Path) -> bytes:
    """The sheet to fill in: the ids, and the user's columns."""
    return view.layout.file_bytes(view.with_ids(), name)
