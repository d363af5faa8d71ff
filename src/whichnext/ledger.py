"""The half of a learner that needs no model: it checks answers and records them."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from whichnext import answers
from whichnext.arrays import Positions
from whichnext.candidates.source import Source
from whichnext.errors import InputError
from whichnext.features.containers import plain_length
from whichnext.goals import Goal
from whichnext.history import Event, History, sorted_ids


class Ledger:
    """Each call takes effect whole or not at all."""

    def __init__(self, goals: Sequence[Goal], source: Source, record: Sequence[str] = ()) -> None:
        self.goals, self.source, self.record = tuple(goals), source, tuple(record)
        self.history = History()
        # Sees each call's events before they take effect, and may veto them by raising.
        self.journal: Callable[[list[Event]], None] | None = None

    def tell(self, ids: Any, outcomes: Any, inputs: Any = None, noise: Any = None) -> None:
        """Record answers by id, in any order. A second answer for an id corrects the first.

        `outcomes` has a value for each id, or a table of named results; "failed" in place of a
        number marks a failed run. `inputs` are the values really used, where they differ from
        the row's. `noise` is the known standard deviation of each measurement.
        """
        ids = answers.read_ids(ids, len(self.source))
        if len(ids):
            self._commit(self._answer_events(ids, outcomes, inputs, noise))

    def add(self, rows: Any, outcomes: Any = None, noise: Any = None) -> Positions:
        """Append rows, which take the next ids. Without outcomes they are new candidates."""
        ids, event = self._add_event(rows)
        told = [] if outcomes is None else self._answer_events(ids, outcomes, None, noise)
        self._commit([event, *told] if len(ids) else [])
        return ids

    def fail(self, ids: Any) -> None:
        """These runs failed, which teaches the search where not to go."""
        self._mark("fail", ids)

    def hold(self, ids: Any) -> None:
        """These rows are running though never asked for, so treat them as pending."""
        self._mark("hold", ids, lambda i: not self._is_settled(i), "has an answer")

    def cancel(self, ids: Any) -> None:
        """These pending rows will not be answered now. They may be offered again."""
        self._mark("cancel", ids, self.history.pending.__contains__, "is not pending")

    def skip(self, ids: Any) -> None:
        """Never offer these rows."""
        self._mark("skip", ids, lambda i: not self._is_settled(i), "has an answer")

    def retract(self, ids: Any) -> None:
        """Withdraw the answer, failure or skip of these rows. The history still shows it."""
        settled = lambda i: self._is_settled(i) or i in self.history.skipped  # noqa: E731
        self._mark("retract", ids, settled, "has no answer")

    def replay(self, events: Iterable[Event]) -> None:
        """Take on events from `history.events` of a learner with the same candidates."""
        for event in events:
            ids = np.array(event["ids"], dtype=np.intp)
            if event["kind"] == "add":
                self.source.append(event["rows"])
            elif event.get("inputs") or event["kind"] == "retract":
                self.source.replace(ids, event.get("inputs"))
            self.history.append(event)

    @property
    def pending(self) -> Positions:
        return sorted_ids(self.history.pending)

    def _add_event(self, rows: Any) -> tuple[Positions, Event]:
        plain = self.source.plain(rows)
        ids = len(self.source) + np.arange(plain_length(plain))
        return ids, {"kind": "add", "ids": ids.tolist(), "rows": plain}

    def _answer_events(self, ids: Positions, outcomes: Any, inputs: Any, noise: Any) -> list[Event]:
        columns, failed = answers.read_outcomes(outcomes, ids, self.goals, self.record)
        kind = "correct" if any(map(self._is_settled, ids.tolist())) else "answer"
        event = {"kind": kind, "ids": ids.tolist(), "outcomes": columns}
        if inputs is not None:
            event["inputs"] = self.source.plain(inputs, ids)
        if noise is not None:
            event["noise"] = answers.read_noise(noise, ids, self.goals)
        return [event, {"kind": "fail", "ids": ids[failed].tolist()}] if any(failed) else [event]

    def _mark(
        self, kind: str, ids: Any, allowed: Callable[[int], bool] | None = None, why: str = ""
    ) -> None:
        listed = answers.read_ids(ids, len(self.source)).tolist()
        for i in listed:
            if allowed is not None and not allowed(i):
                raise InputError(f"Cannot {kind} the row with id {i}: it {why}.")
        self._commit([{"kind": kind, "ids": listed}] if listed else [])

    def _commit(self, events: list[Event]) -> None:
        if events and self.journal is not None:
            self.journal(events)
        self.replay(events)

    def _is_settled(self, i: int) -> bool:
        return i in self.history.answers or i in self.history.failed
