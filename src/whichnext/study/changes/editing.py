"""Changing a study's settings in mid-campaign. Every answer stays."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from whichnext import answers
from whichnext.errors import InputError, unknown
from whichnext.goals import parse_requirement
from whichnext.sheets.results import read_results
from whichnext.study.changes.entry import Entry
from whichnext.study.changes.sheet_lines import spelled_classes
from whichnext.study.changes.starting import plain_options
from whichnext.study.file.log import Log
from whichnext.study.file.settings import Settings
from whichnext.study.learning.replay import Replay
from whichnext.study.rows.layout import Layout
from whichnext.study.rows.view import View
from whichnext.tables import spelling

EDITABLE = ("goal", "require", "model", "strategy", "budget", "record", "space", "classes")


def edit(log: Log, author: str, changes: dict[str, Any], objects: dict[str, Any]) -> None:
    for name in changes.keys() - EDITABLE:
        raise unknown("changeable setting", name, EDITABLE)
    old = log.settings
    new = _changed(old, Layout(old), changes, log.path)
    if new == old:
        return
    _check_answers(log, new)
    view = None if set(new.results) <= set(old.results) else View(log)
    log.append([new.event()], author, "edit")
    if view is not None:
        _adopt_columns(log, view, old, author)
    Replay(log).learner(objects | changes)  # or else nothing is stored


def add_classes(log: Log, author: str, names: Sequence[Any]) -> None:
    old = log.settings
    if not old.goals[0].has_classes:
        raise InputError(f"{old.goals[0].name!r} is a number, so it has no classes.")
    classes = spelled_classes([*old.classes, *names], list(log.classes()))
    if classes != old.classes:
        log.append([replace(old, classes=classes).event()], author, "edit")


def _changed(old: Settings, layout: Layout, changes: dict[str, Any], path: Path) -> Settings:
    def own(name: str) -> str:
        name = spelling.find(name, layout.roles) or name
        if name in layout.inputs and (old.space is not None or layout.roles[name] != "number"):
            raise InputError(
                f"{name!r} is an input of this study, so it cannot be a result."
                + " Limit it by its bounds or a constraint." * (old.space is not None)
            )
        return name

    if "space" in changes and (old.space is None or changes["space"] is None):
        raise InputError("A study keeps its kind of candidates: a pool of rows, or a space.")
    goal = changes.get("goal", old.goal)
    if not isinstance(goal, Mapping) and len(old.goal) > 1:
        raise InputError(f"Name the goal, as in {{{old.goals[0].name!r}: {goal!r}}}.")
    named = goal if isinstance(goal, Mapping) else dict.fromkeys(old.goal, goal)
    goal = {own(str(name)): kind for name, kind in named.items()}
    new = replace(old, **plain_options(changes | {"goal": goal}, path))
    limited = [(text, parse_requirement(text)[0]) for text in new.require]
    new = replace(new, require=[text.replace(name, own(name), 1) for text, name in limited])
    if not new.goals:
        raise InputError(
            f"{new.aims[0].name!r} is an input of this study, "
            "so it cannot be a result. A search may aim at it or limit it beside a measured one."
        )
    if new.space is not None and old.space is not None:
        for name in new.space["variables"].keys() ^ old.space["variables"].keys():
            raise InputError(
                f"Only one of the old and new spaces has {name!r}. Bounds, steps, choices and "
                "constraints can change; to drop a variable, give it one value. For a new "
                "variable, export the study, add its column, and start a new study from that."
            )
    is_same = new.goals[0].has_classes and new.goals[0].name == old.goals[0].name
    if not is_same and "classes" not in changes:
        new = replace(new, classes=[])
    goals = {goal.name for goal in new.goals}  # one that is dropped is still exported
    kept = dict.fromkeys([*old.results, *new.record])
    return replace(new, record=[name for name in kept if name not in goals])


def _check_answers(log: Log, settings: Settings) -> None:
    states = log.all_states()
    for goal in settings.goals:
        known = {i: s.outcomes[goal.name] for i, s in states.items() if goal.name in s.outcomes}
        if known:
            answers.read_outcomes(list(known.values()), np.array(list(known)), [goal], ())


def _adopt_columns(log: Log, view: View, old: Settings, author: str) -> None:
    """A column that was only carried along gives its values to the goal that now names it."""
    entry = Entry(log)
    table = view.layout.table(view.cells, "The study")
    for goal in log.settings.goals:
        if goal.name in table.columns and goal.name not in old.results:
            results = read_results(table, [goal], labelled=False)
            ids = [
                i for i in view.order if results.answered[i] and view.state(i).status != "failed"
            ]
            entry.tell(ids, results.values[ids])
    entry.store(author, "edit")
