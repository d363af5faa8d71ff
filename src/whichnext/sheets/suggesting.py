"""What to try next, as data: the picks, and what the user should know beside them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from whichnext.arrays import Positions
from whichnext.errors import ExhaustedError, unknown
from whichnext.learner import Learner
from whichnext.sheets import beforehand, forecasts, rounds, standing
from whichnext.sheets.listing import Listing
from whichnext.sheets.sheet import Sheet
from whichnext.strategies.exploring import adapts
from whichnext.tables import spelling


@dataclass(frozen=True)
class Suggestions:
    picks: Listing  # best first
    standing: standing.Standing
    notes: list[str]


def suggest(
    sheet: Sheet,
    learner: Learner,
    n: int | str = 1,
    *,
    fix: Mapping[str, str] | None = None,
    replicates: int = 1,
    level: float = 0.9,
) -> Suggestions:
    """`learner` is a new one from `sheet.learner()`."""
    repeats = _set_aside(sheet, learner, n)
    batch = learner.ask(n, fix=_fixed(sheet, fix or {}), replicates=replicates)
    ids = batch.ids
    if sheet.space is None:  # a replicate is shown as the row that it repeats
        ids = np.repeat(ids[::replicates], replicates)
        places, cells, typed = sheet.shown(ids)
    else:
        typed = learner.source.table(ids)  # type: ignore[attr-defined]
        places, cells = pl.DataFrame(), typed
    known = beforehand.values(sheet.goals, typed)
    expected = forecasts.forecast(learner, learner.source.features(ids), level, known=known)
    picks = Listing(ids, places, cells, typed, expected, level, batch.scores)
    notes = _notes(sheet, learner, n, len(ids) // replicates, int(np.isin(ids, repeats).sum()))
    return Suggestions(picks, standing.assess(learner, sheet.name_of), notes)


def _set_aside(sheet: Sheet, learner: Learner, n: int | str) -> Positions:
    """Skip the candidates that must not be offered. Returns those that repeat a measured row."""
    results = sheet.results
    barred = np.union1d(rounds.twins(sheet, results.pending | results.failed), sheet.off_limits)
    done = np.setdiff1d(rounds.twins(sheet, results.answered), barred)
    left = int(sheet.untried.sum()) - len(np.union1d(barred, sheet.blank))
    if sheet.space is None and not left:
        goal, files = sheet.goals[0].name, " or ".join(table.name for table in sheet.tables)
        raise ExhaustedError(
            f"No candidates{' within the limits' * bool(len(sheet.off_limits))} are left in "
            f"{files}: {results.answered.sum():,} rows are answered and {results.pending.sum():,} "
            f"pending. Add rows with an empty {goal!r} cell, or give rows with --candidates or "
            "ranges with --space."
        )
    enough = left - len(done) >= (n if isinstance(n, int) else 1)
    learner.skip(np.append(barred, done) if enough else barred)
    return done


def _fixed(sheet: Sheet, fix: Mapping[str, str]) -> dict[str, str]:
    names, found = sheet.inputs.columns, {}
    for wanted, value in fix.items():
        if (name := spelling.find(wanted, names)) is None:
            raise unknown("input to fix, named", wanted, names)
        found[name] = value
    return found


def _notes(sheet: Sheet, learner: Learner, n: int | str, got: int, repeats: int) -> list[str]:
    notes = list(getattr(learner.source, "notes", ()))
    if adapts(learner.strategy):
        notes.append(
            "This strategy learns from the answers to its own earlier picks. suggest keeps no "
            "history, so it starts afresh and does not adapt. A study does: see whichnext new."
        )
    if isinstance(n, int) and got < n:
        why = "are left" if learner.budget is None else "are left that fit the budget"
        notes.append(f"Only {got} of the {n} candidates asked for {why}.")
    if repeats:
        notes.append(
            f"No new rows are left, so the batch repeats {repeats} that you have measured."
        )
    if sheet.cost or learner.budget is not None:
        notes.append(f"This batch costs {learner.spent:g}.")
    if sheet.space is not None and sheet.results.untried.any():
        notes.append("With --space, rows with an empty goal cell are not used. Mark them pending.")
    return notes
