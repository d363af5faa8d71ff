"""Where each row stands, so that one row can be read or answered without replaying the rest."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from whichnext.history import Event, History

STATUSES = ("answered", "failed", "pending", "skipped", "open")
OWN_KINDS = ("settings", "note")  # events that a learner has no use for

_NOTED = ("cells", "told", "origin")


@dataclass
class State:
    status: str = "open"
    outcomes: dict[str, Any] = field(default_factory=dict)
    noise: dict[str, float] = field(default_factory=dict)
    audit: bool = False
    place: int = 0  # in the batch that last held it
    about: dict[str, Any] | None = None  # why it was last asked for, and what was expected
    added: dict[str, Any] | None = None  # the row, if it came after the candidates
    used: dict[str, Any] | None = None  # the row as it was really run
    cells: dict[str, str | None] = field(default_factory=dict)  # the user's own spelling, and notes
    # Digests of the lines of sheets that last answered it and that added it: each counts once.
    told: str | None = None
    origin: str | None = None

    def to_plain(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value}


def recall(history: History, states: dict[int, State]) -> History:
    """Let a history know where these rows stand, without their events."""
    groups = {"pending": history.pending, "failed": history.failed, "skipped": history.skipped}
    for i, state in states.items():
        groups.get(state.status, set()).add(i)
        for known, values in ((history.answers, state.outcomes), (history.noise, state.noise)):
            if values:
                known[i] = dict(values)
        if state.audit:
            history.audit.add(i)
    return history


def after(before: dict[int, State], events: Iterable[Event]) -> dict[int, State]:
    """The states of these rows once the events have happened."""
    history, states = recall(History(), before), {i: State(**vars(s)) for i, s in before.items()}
    for event in events:
        if event["kind"] not in OWN_KINDS:
            history.append(event)
        for at, i in enumerate(event["ids"]):
            _amend(states[i], event, at)
    groups: list[Container[int]]
    groups = [history.answers, history.failed, history.pending, history.skipped, states]
    for i, state in states.items():
        state.status = next(s for s, group in zip(STATUSES, groups, strict=True) if i in group)
        state.outcomes, state.noise = history.answers.get(i, {}), history.noise.get(i, {})
        state.audit = i in history.audit
    return states


def restoring(i: int, now: State, before: State) -> list[Event]:
    """Events that put a row back as it was. A row that did not exist stays, and is skipped."""
    if now.added and not before.added:
        before = State("open" if now.status == "pending" else "skipped", cells=now.cells)
    ids = [i]
    events: list[Event] = []
    if now.status != "open":
        events.append({"kind": "cancel" if now.status == "pending" else "retract", "ids": ids})
    if before.outcomes or before.used:
        told = {"outcomes": _columns(before.outcomes), "noise": _columns(before.noise)}
        events.append({"kind": "answer", "ids": ids, **told, "inputs": before.used})
    if before.status == "pending":
        events.append({"kind": "hold", "ids": ids, "bought": ids})
    elif before.status in ("failed", "skipped"):
        events.append({"kind": "fail" if before.status == "failed" else "skip", "ids": ids})
    if now.cells != before.cells or now.told or before.told or now.origin != before.origin:
        events.append(note({i: before}))
    return events


def note(states: dict[int, State]) -> Event:
    """The event that gives rows these cells and digests."""
    lists = {name: [getattr(state, name) for state in states.values()] for name in _NOTED}
    return {"kind": "note", "ids": list(states), **lists}


def _amend(state: State, event: Event, at: int) -> None:
    """What a history leaves to the candidates."""
    if event["kind"] == "add":
        state.added = _one_row(event["rows"], at)
    elif event["kind"] == "ask":
        state.place, state.about = at, event["about"][at] if "about" in event else None
    elif event["kind"] == "note":
        state.cells, state.told, state.origin = (event[name][at] for name in _NOTED)
    elif event["kind"] == "retract":
        state.used = state.told = None
    elif event.get("inputs"):
        state.used = _one_row(event["inputs"], at)


def _one_row(rows: dict[str, Any], at: int) -> dict[str, Any]:
    if "columns" in rows:
        return {"columns": {name: [cells[at]] for name, cells in rows["columns"].items()}}
    if "matrix" in rows:
        return {"matrix": [rows["matrix"][at]]}
    values, columns, starts = rows["sparse"]
    part = slice(starts[at], starts[at + 1])
    return {
        "sparse": [values[part], columns[part], [0, part.stop - part.start]],
        "shape": [1, rows["shape"][1]],
    }


def joined(rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Single rows as one piece of plain data again."""
    if "columns" in rows[0]:
        names = {name: None for row in rows for name in row["columns"]}
        return {"columns": {n: [row["columns"].get(n, [None])[0] for row in rows] for n in names}}
    if "matrix" in rows[0]:
        return {"matrix": [row["matrix"][0] for row in rows]}
    values, columns = ([x for row in rows for x in row["sparse"][part]] for part in (0, 1))
    starts = [0, *accumulate(len(row["sparse"][0]) for row in rows)]
    return {"sparse": [values, columns, starts], "shape": [len(rows), rows[0]["shape"][1]]}


def _columns(row: dict[str, Any]) -> dict[str, list[Any]]:
    return {name: [value] for name, value in row.items()}
