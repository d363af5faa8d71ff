"""One ask: what the strategy is shown, and the checks on what it returns."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scores
from whichnext.candidates.rows import Rows
from whichnext.candidates.source import Source
from whichnext.errors import WhichnextError
from whichnext.fitted import Fitted, fit_fresh
from whichnext.goals import Goal
from whichnext.history import History, sorted_ids
from whichnext.models import Model, Setting
from whichnext.strategies import Context, Selection, Strategy, feasibility
from whichnext.strategies.context import Feedback, Outcome


@dataclass(frozen=True)
class Batch:
    """What to label or measure next, in the order chosen."""

    ids: Positions
    rows: Any  # in the pool's own container; for a space, a list of dicts
    scores: Scores

    def __len__(self) -> int:
        return len(self.ids)


def context(
    source: Source,
    history: History,
    model: Model,
    fits: Sequence[Fitted],
    candidates: Rows,
    rng: np.random.Generator,
) -> Context:
    """All that a strategy may know. `fits` is empty until every goal has an answer."""
    tried = sorted_ids((history.answers.keys() - history.audit) | history.failed)
    shown = Context(
        candidates,
        source.features(sorted_ids(history.pending - history.audit)),
        rng,
        source.domain,
        tried=source.features(tried),
        state=history.state,
    )
    if fits and fits[0].model is not None:
        goals = [fit.goal for fit in fits]
        shown = replace(
            shown,
            outcomes=tuple(outcome_of(fit, model) for fit in fits),
            results=usable_results(history, goals)[1] if goals[0].optimises else None,
            feedback=feedback(history, fits[0].ids),
        )
    incomplete = history.incomplete(fit.goal.name for fit in fits) if len(fits) > 1 else []
    failed = np.isin(tried, list(history.failed))
    shown = feasibility.apply(shown, failed, np.isin(tried, incomplete))
    return shown if candidates.cheapness is None else shown.weighted(candidates.cheapness)


def outcome_of(fitted: Fitted, model: Model) -> Outcome:
    """A fitted goal as a strategy sees it, with the sign of `minimize` flipped throughout."""
    goal = fitted.goal
    low, high = sorted((goal.sign * goal.low, goal.sign * goal.high))
    target = class_code(fitted.classes, goal.target) if goal.kind == "find" else goal.target
    refit = partial(_refit, model, replace(fitted.setting, noise=None))
    return Outcome(fitted.model, fitted.X, fitted.y, refit, goal.kind != "limit", target, low, high)


def _refit(model: Model, setting: Setting, X: Features, y: Array) -> Any:
    """Where y lacks some classes, the model answers for those that it has."""
    if setting.classes is not None:
        seen, y = np.unique(y, return_inverse=True)
        setting = replace(setting, classes=setting.classes[seen])
    return fit_fresh(model, setting, X, y)


def class_code(classes: Array, wanted: Any) -> int | None:
    """Where a class is, whether it is given as itself or as the text that a command line holds."""
    for code, name in enumerate(classes.tolist()):
        spellings = {str(name).casefold(), str(name).removesuffix(".0")}
        if name == wanted or str(wanted).casefold() in spellings:
            return code
    return None


def usable_results(history: History, goals: Sequence[Goal]) -> tuple[Positions, Array]:
    """Ids and signed goal values of the rows that have every result and meet every limit."""
    ids = sorted_ids(history.answers.keys() - history.audit)
    cells = [[history.answers[i].get(goal.name, math.nan) for goal in goals] for i in ids.tolist()]
    values = np.array(cells, dtype=float).reshape(len(ids), len(goals))
    met = ((values >= [g.low for g in goals]) & (values <= [g.high for g in goals])).all(axis=1)
    values *= [goal.sign for goal in goals]
    return ids[met], values[met][:, [goal.kind != "limit" for goal in goals]]


def merits(results: Array, goals: Sequence[Goal]) -> Array:
    """`usable_results` with higher better in every column, also for a value to match."""
    merit = results.copy()
    for column, goal in enumerate(goals[: results.shape[1]]):
        if goal.kind == "match":
            merit[:, column] = -np.abs(merit[:, column] - goal.target)
    return merit


def feedback(history: History, labelled: Positions) -> tuple[Feedback, ...]:
    """Notes on the picks that have been answered since the strategy last ran."""
    answered = [i for i in history.notes if i in history.answers]
    places = np.searchsorted(labelled, answered)
    return tuple(
        Feedback(history.notes[i], int(at))
        for i, at in zip(answered, places, strict=True)
        if at < len(labelled) and labelled[at] == i
    )


def select(strategy: Strategy, context: Context, n: int) -> Selection:
    """The strategy's choice, refused unless it is distinct candidates with a score each."""
    chosen = Selection.of(strategy.select(context, n))
    positions = chosen.positions
    sound = (
        positions.dtype.kind in "iu"
        and positions.shape == chosen.scores.shape
        and positions.ndim == 1
        and 0 < positions.size <= n
        and np.diff(np.sort(positions)).all()
        and 0 <= positions.min() <= positions.max() < len(context.candidates)
        and not np.isnan(chosen.scores).any()
    )
    if not sound:
        raise WhichnextError(
            f"{strategy!r} must return up to {n} distinct positions below "
            f"{len(context.candidates)} and a score for each, not {positions} and {chosen.scores}."
        )
    # The logarithm of a score of 0 must still fit in JSON.
    return replace(chosen, scores=np.clip(chosen.scores.astype(float), -1e300, 1e300))


def keep(chosen: Selection, which: Positions) -> Selection:
    notes = chosen.notes and [chosen.notes[at] for at in which]
    return Selection(chosen.positions[which], chosen.scores[which], notes, chosen.state)


def affordable(costs: Scores, money: float) -> Positions:
    """Going down the batch, the picks that still fit."""
    if costs.sum() <= money:
        return np.arange(len(costs))
    kept = []
    for at, cost in enumerate(costs):
        if cost <= money:
            kept.append(at)
            money -= cost
    return np.array(kept, dtype=np.intp)
