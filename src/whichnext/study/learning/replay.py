"""A learner made afresh from a study's log."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from whichnext.defaults import opening
from whichnext.errors import InputError
from whichnext.features.containers import from_plain
from whichnext.goals import Goal
from whichnext.history import Event
from whichnext.learner import Learner
from whichnext.sheets import beforehand
from whichnext.study.file import blocks
from whichnext.study.file.log import Log, loads
from whichnext.study.file.settings import Settings
from whichnext.study.rows.excerpt import space_of
from whichnext.study.rows.layout import as_frame


class Replay:
    """What a learner is made from, read in one transaction."""

    def __init__(self, log: Log) -> None:
        self._settings = settings = log.settings
        self._path = log.path
        self._rows = blocks.fetch(log, "candidates")
        self._costs = blocks.fetch(log, "costs")() if settings.costs is True else settings.costs
        self._bodies = log.column("SELECT body FROM events WHERE kind != 'note' ORDER BY seq")

    def learner(self, objects: dict[str, Any]) -> Learner:
        settings = self._settings
        learner = Learner(
            self._rows() if settings.space is None else space_of(settings),
            settings.goal,
            _given("model", settings.model, objects),
            _given("strategy", settings.strategy, objects),
            settings.seed,
            require=settings.require,
            costs=self._costs,
            budget=settings.budget,
            encoding=settings.encoding_beside(self._path),
            record=settings.record,
        )
        events = self._events()
        _forget_other_defaults(learner, settings, events)
        catch_up(learner, settings, events, is_new=True)
        learner.journal = read_only
        return learner

    def _events(self) -> list[Event]:
        """Asks made by another method lose what only that method could use."""
        events: list[Event] = []
        method = self._settings.method
        for event in loads(f"[{','.join(self._bodies)}]"):
            if event["kind"] != "settings":
                events.append(event)
            elif (now := Settings(**event["settings"]).method) != method:
                method = now
                _forget(events)
        return events


def catch_up(
    learner: Learner, settings: Settings, events: list[Event], is_new: bool = False
) -> None:
    """Replay events, with what follows from aims on inputs.

    That is never stored, so it stays true when a row's inputs or the limits change.
    """
    known = [goal for goal in settings.aims if goal not in settings.goals]
    if not known:
        learner.replay(events)
        return
    if is_new:
        _skip_off_limits(learner, known, range(len(learner.source)))
    for event in events:
        learner.replay([_with_known(learner, known, event) if "outcomes" in event else event])
        if event["kind"] in ("add", "cancel", "retract"):
            _skip_off_limits(learner, known, event["ids"])


def _with_known(learner: Learner, known: list[Goal], event: Event) -> Event:
    used = event.get("inputs")
    rows = as_frame(from_plain(used)) if used else _rows(learner, event["ids"])
    outcomes = dict(event["outcomes"])
    told = [any(cells[at] is not None for cells in outcomes.values()) for at in range(len(rows))]
    for goal in known:
        values = zip(rows[goal.name].cast(float).fill_nan(None), told, strict=True)
        outcomes[goal.name] = [value if is_told else None for value, is_told in values]
    return event | {"outcomes": outcomes}


def _skip_off_limits(learner: Learner, known: list[Goal], ids: Sequence[int]) -> None:
    outside = np.array(ids, dtype=np.intp)[~beforehand.meets_limits(known, _rows(learner, ids))]
    learner.replay([{"kind": "skip", "ids": outside.tolist()}])


def _rows(learner: Learner, ids: Sequence[int]) -> pl.DataFrame:
    source: Any = learner.source
    return as_frame(source.table(np.array(ids, dtype=np.intp)))


def _forget(events: Iterable[Event]) -> None:
    for event in events:
        for key in ("state", "notes", "warm"):
            event.pop(key, None)


def _forget_other_defaults(learner: Learner, settings: Settings, events: list[Event]) -> None:
    """Another release may have had another model or strategy under the same name."""
    model, strategies = repr(learner.model), map(repr, (learner.strategy, opening(learner.task)))
    if not isinstance(settings.model, dict) and not isinstance(settings.strategy, dict):
        own = {(model, strategy) for strategy in strategies}
        _forget(e for e in events if e["kind"] == "ask" and (e["model"], e["strategy"]) not in own)


def _given(what: str, saved: Any, objects: dict[str, Any]) -> Any:
    if not isinstance(saved, dict):
        return saved
    if objects.get(what) is None:
        raise InputError(
            f"This study's {what} is a Python object, {saved['object']:.200}, which a file cannot "
            f"hold. Pass it again, as in Study(path, {what}=...), or change to a named {what} "
            f"with 'whichnext edit STUDY --{what} NAME'."
        )
    return objects[what]


def read_only(events: list[Event]) -> None:
    raise InputError("This learner is only for reading. Ask and tell through the study.")
