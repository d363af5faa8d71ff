"""A learner's state: an append-only log of plain-data events, and what they add up to.

Every event has a `kind` and `ids`. Lists in an event run parallel to its ids.

    add       rows: new rows, which take these ids
    ask       scores, notes; state, warm, model, strategy, audit; late: ids that another
              process answered while the ask was being computed
    hold      running, though not through an ask; bought: those of the ids that are paid for
    answer    outcomes and noise: {result: values, None where not measured}; inputs really used
    correct   the same, where an id had an answer already
    fail      the run failed
    cancel    no longer pending; may be offered again
    skip      never to be offered
    retract   the answer, failure or skip is withdrawn; may be offered again
"""

from collections.abc import Iterable
from typing import Any

import numpy as np

from whichnext.arrays import Positions
from whichnext.errors import InputError

type Event = dict[str, Any]
CHANGES_DATA = frozenset({"add", "answer", "correct", "fail", "retract"})


def sorted_ids(ids: Iterable[int]) -> Positions:
    return np.sort(np.fromiter(ids, dtype=np.intp))


class History:
    def __init__(self) -> None:
        self.events: list[Event] = []
        self.answers: dict[int, dict[str, Any]] = {}
        self.noise: dict[int, dict[str, float]] = {}
        self.pending: set[int] = set()
        self.failed: set[int] = set()
        self.skipped: set[int] = set()
        self.audit: set[int] = set()  # drawn at random to measure quality; never trained on
        self.bought: set[int] = set()  # asked for and not given back, so their cost is spent
        self.asks = 0
        self.revision = 0  # counts the events that outdate a fitted model
        self.state: Any = None  # the strategy's own
        self.notes: dict[int, Any] = {}  # on picks whose answer the strategy has not yet seen
        self.warm: dict[str, Any] = {}
        # An ask's hyperparameters apply only once the data change. Until then, a replayed
        # learner must repeat the fit that the live one still holds.
        self._next_warm: dict[str, Any] = {}

    @property
    def closed(self) -> set[int]:
        return self.answers.keys() | self.pending | self.failed | self.skipped

    def labelled(self, name: str) -> Positions:
        """The ids that train the model of this result."""
        ids = [i for i, row in self.answers.items() if name in row]
        return sorted_ids(set(ids) - self.audit if self.audit else ids)

    def incomplete(self, names: Iterable[str]) -> list[int]:
        """Rows that were asked for and came back without a result that earlier rows gave."""
        wanted, given, ids = set(names), set[str](), []
        for i, row in self.answers.items():
            if i in self.bought and not given <= row.keys():
                ids.append(i)
            given |= wanted & row.keys()
        return ids

    def append(self, event: Event) -> None:
        kind, ids = event["kind"], event["ids"]
        if kind == "ask":
            self._ask(event)
        elif kind == "hold":
            self.pending.update(ids)
            self.skipped.difference_update(ids)
            self.bought.update(event.get("bought", ()))
        elif kind in ("answer", "correct"):
            self._answer(event)
        elif kind in ("fail", "cancel", "skip", "retract"):
            self._withdraw(kind, ids)
        elif kind != "add":
            raise InputError(f"The history holds an unknown event, {kind!r}.")
        if kind in CHANGES_DATA:
            self.revision += 1
            self.warm = self._next_warm
        self.events.append(event)

    def _ask(self, event: Event) -> None:
        self.asks += 1
        self.pending.update(event["ids"])
        self.bought.update(event["ids"])
        if event.get("audit"):
            self.audit.update(event["ids"])
            return
        self.audit.difference_update(event["ids"])
        self.state = event.get("state")
        self._next_warm = event.get("warm") or {}
        late = set(event.get("late", ()))
        self.notes = {i: n for i, n in self.notes.items() if i not in self.answers or i in late}
        self.notes.update(zip(event["ids"], event.get("notes") or (), strict=False))

    def _answer(self, event: Event) -> None:
        """A result that is left out never erases one that is known."""
        ids = event["ids"]
        for known, columns in (
            (self.answers, event["outcomes"]),
            (self.noise, event.get("noise") or {}),
        ):
            for name, values in columns.items():
                for i, value in zip(ids, values, strict=True):
                    if value is not None:
                        known.setdefault(i, {})[name] = value
        for group in (self.pending, self.failed, self.skipped):
            group.difference_update(ids)

    def _withdraw(self, kind: str, ids: list[int]) -> None:
        for group in (self.pending, self.failed, self.skipped):
            group.difference_update(ids)
        for i in ids:
            self.notes.pop(i, None)
            if kind in ("fail", "retract"):
                self.answers.pop(i, None)
                self.noise.pop(i, None)
        if kind == "fail":
            self.failed.update(ids)
            return
        self.bought.difference_update(ids)
        if kind == "skip":
            self.skipped.update(ids)
        elif kind == "cancel":
            self.audit.difference_update(ids)
