"""Where a search stands: the best measured, the best predicted, and how good the model is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from whichnext import asking
from whichnext.arrays import Positions
from whichnext.history import sorted_ids
from whichnext.learner import Learner
from whichnext.screening import remaining
from whichnext.sheets import trust

LISTED = 10  # rows of the Pareto front, and suspects, that are spelled out


@dataclass(frozen=True)
class Standing:
    best: Positions  # the best measured row, or the Pareto front
    best_predicted: tuple[int, float] | None  # its id and value, over measured and open rows
    held: Sequence[trust.HeldOut]
    suspects: Sequence[trust.Suspect]
    lines: list[str]  # all this in words
    warnings: list[str]


def assess(learner: Learner, name_of: Callable[[int], str]) -> Standing:
    """`name_of` says how people find the row with an id, such as "row 12 (C011)"."""
    history, names = learner.history, _to_predict(learner)
    held, suspects = _tested(learner)
    searching = learner.goals[0].optimises and bool(history.answers)
    best = learner.best() if searching else sorted_ids(())
    modelled = learner.task == "optimise" and len(best) and learner.goals[0].name in names
    predicted = _best_predicted(learner) if modelled else None
    lines = _best_lines(learner, best, name_of) if searching else []
    if predicted is not None:
        lines.append(f"Best predicted: {float(f'{predicted[1]:.4g}'):g}, {name_of(predicted[0])}.")
    if learner.task == "find":
        lines += _found_lines(learner)
    for found in held:
        lines.append(f"Model{f' of {found.goal.name}' * (len(learner.goals) > 1)}: {found}.")
    if not held:
        lines.append(_too_early(learner))
    return Standing(best, predicted, held, suspects, lines, _warnings(suspects, name_of))


def warnings(learner: Learner, name_of: Callable[[int], str]) -> list[str]:
    """Those of `assess`, which spares its pass over all candidates."""
    return _warnings(_tested(learner)[1], name_of)


def _tested(learner: Learner) -> tuple[list[trust.HeldOut], list[trust.Suspect]]:
    held = [found for name in _to_predict(learner) if (found := trust.held_out(learner, name))]
    return held, [s for h in held if not h.goal.has_classes for s in trust.suspects(learner, h)]


def _warnings(suspects: Sequence[trust.Suspect], name_of: Callable[[int], str]) -> list[str]:
    return [
        f"Check {name_of(suspect.id)}: {suspect}. If it is a slip, correct it: it steers the model."
        for suspect in suspects[:LISTED]
    ]


def _to_predict(learner: Learner) -> list[str]:
    """The goals, less those of several that are inputs too, such as a price."""
    names = [goal.name for goal in learner.goals]
    if len(names) == 1 or not learner.history.answers:
        return names
    inputs = {group.name for group in learner.source.domain.groups}
    return [name for name in names if name not in inputs] or names


def _best_lines(learner: Learner, best: Positions, name_of: Callable[[int], str]) -> list[str]:
    def described(i: int) -> str:
        answers = learner.history.answers[i]
        values = ", ".join(f"{goal.name} {answers[goal.name]:.10g}" for goal in learner.goals)
        return f"{values}, {name_of(i)}"

    if not len(best):
        return ["No measured row has every result and meets every limit yet."]
    if learner.task == "optimise":
        return [f"Best measured: {described(best[0])}."]
    first = learner.goals[0]
    order = sorted(
        best.tolist(), key=lambda i: -first.sign * learner.history.answers[i][first.name]
    )
    rest = [f"  and {len(best) - LISTED} more; whichnext report shows all"] * (len(best) > LISTED)
    title = "Pareto front (measured rows that no other beats on every goal):"
    return [title, *(f"  {described(i)}" for i in order[:LISTED]), *rest]


def _best_predicted(learner: Learner) -> tuple[int, float] | None:
    history, goals = learner.history, learner.goals
    if getattr(learner.source, "on_disk", False):  # it would take a second pass over the files
        return None
    ids = np.delete(np.arange(len(learner.source)), sorted_ids(history.failed))
    X = learner.source.features(ids)
    means = np.column_stack([learner.fitted(goal.name).predict(X) for goal in goals])
    met = ((means >= [g.low for g in goals]) & (means <= [g.high for g in goals])).all(axis=1)
    if not met.any():
        return None
    merit = asking.merits(goals[0].sign * means[:, :1], goals)[:, 0]
    at = np.argmax(np.where(met, merit, -np.inf))
    return int(ids[at]), float(means[at, 0])


def _found_lines(learner: Learner) -> list[str]:
    target = learner.goals[0].target
    if learner.history.answers and asking.class_code(learner.classes_, target) is None:
        seen = ", ".join(map(str, learner.classes_[:LISTED]))
        return [f"No row has the class {target!r} yet. Classes so far: {seen}."]
    return [] if learner.source.domain.is_space else [f"Class {target}: {remaining(learner)}"]


def _too_early(learner: Learner) -> str:
    count = len(learner.history.answers)
    if not count:
        return "No results yet, so there is no model."
    if learner.goals[0].has_classes and len(learner.classes_) == 1:
        return "Only one class has been seen, so there is no model yet."
    return f"Model: {count} result{'s are' if count > 1 else ' is'} too few to test it on."
