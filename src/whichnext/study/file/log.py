"""The study's tables, as seen inside one transaction."""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from whichnext.errors import InputError
from whichnext.history import Event
from whichnext.study.file import states
from whichnext.study.file.database import StorageError
from whichnext.study.file.settings import Settings
from whichnext.study.file.states import STATUSES, State

_JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def dumps(value: Any) -> str:
    try:
        return _JSON.encode(value)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"A study holds text, finite numbers and lists of them, so nothing was saved: {error}"
        ) from error


def loads(text: str) -> Any:
    try:
        return json.loads(text)
    except (TypeError, ValueError) as error:
        raise StorageError("The study is damaged. Keep it, and go back to a copy.") from error


class Log:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db

    def one(self, query: str, *values: Any) -> Any:
        """The first value that a query finds, or None."""
        row = self.db.execute(query, values).fetchone()
        return None if row is None else row[0]

    def column(self, query: str, *values: Any) -> list[Any]:
        return [row[0] for row in self.db.execute(query, values)]

    @cached_property
    def settings(self) -> Settings:
        body = self.one("SELECT body FROM events WHERE kind = 'settings' ORDER BY seq DESC")
        return Settings(**loads(body)["settings"])

    @property
    def path(self) -> Path:
        return Path(self.db.execute("PRAGMA database_list").fetchone()[2])

    @cached_property
    def given(self) -> int:
        """How many candidates the study began with."""
        return self.rows_in("candidates")

    def rows_in(self, name: str) -> int:
        query = "SELECT first + count FROM blocks WHERE name = ? ORDER BY first DESC"
        return self.one(query, name) or 0

    def __len__(self) -> int:
        return max(self.given, self.one("SELECT max(id) + 1 FROM states") or 0)

    def mark(self, call: int | None = None) -> tuple[int, str]:
        """A call (by default the last) and its time, which differ between diverged copies."""
        call = call or self.one("SELECT max(call) FROM calls")
        return call, self.one("SELECT time FROM calls WHERE call = ?", call)

    @property
    def identity(self) -> str:
        """When the study was made, to the microsecond."""
        return self.mark(1)[1]

    def states(self, ids: Iterable[int]) -> dict[int, State]:
        query = "SELECT state FROM states WHERE id = ?"
        return {i: load_state(self.one(query, i) or "{}") for i in ids}

    def all_states(self) -> dict[int, State]:
        """Of every row that an event has named."""
        return self.latest()[0]

    def latest(
        self, ids: list[int] | None = None
    ) -> tuple[dict[int, State], dict[int, dict[str, str]]]:
        """For those of the rows that an event has named: their states, and their last calls."""
        query = "SELECT id, state, author, time, action FROM states JOIN calls USING (call)"
        among = f"{query} WHERE id IN (SELECT value FROM json_each(?))"
        rows = self.db.execute(*((query,) if ids is None else (among, [dumps(ids)]))).fetchall()
        calls = {i: {"by": by, "time": time, "action": action} for i, _, by, time, action in rows}
        return {i: load_state(text) for i, text, *_ in rows}, calls

    def counts(self) -> dict[str, int]:
        """How many rows have each status, and how many of the answers are for the audit."""
        tally = self.tally("status")
        counts = {name: tally.get(name, 0) for name in (*STATUSES, "audit")}
        counts["open"] = len(self) - sum(counts[name] for name in STATUSES if name != "open")
        return counts

    def classes(self) -> dict[Any, int]:
        """How many answers each class has. Their order is kept, since labellers learn the keys."""
        return {k: n for k, n in self.tally("class").items() if n or k in self.settings.classes}

    def tally(self, kind: str) -> dict[Any, int]:
        query = "SELECT value, count FROM tallies WHERE kind = ? ORDER BY rowid"
        return {loads(value): count for value, count in self.db.execute(query, (kind,))}

    def append(
        self, events: list[Event], author: str, action: str, undoes: int | None = None
    ) -> int:
        """Store one call's events, and bring the states of their rows up to date."""
        time = datetime.now(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")
        row = (time, author, action, undoes)
        call = self.db.execute("INSERT INTO calls VALUES (NULL, ?, ?, ?, ?)", row).lastrowid or 0
        self.db.executemany(
            "INSERT INTO events VALUES (NULL, ?, ?, ?)",
            [(call, event["kind"], dumps(event)) for event in events],
        )
        if any(event["kind"] == "settings" for event in events):
            self.__dict__.pop("settings", None)
            self.db.execute("UPDATE tallies SET count = 0")
            declared = zip(map(dumps, self.settings.classes))
            self.db.executemany("INSERT OR IGNORE INTO tallies VALUES ('class', ?, 0)", declared)
            self._count(self.all_states().values(), ())
        before = self.states({i: None for event in events for i in event["ids"]})
        self._restate(call, before, states.after(before, events))
        return call

    def _restate(self, call: int, before: dict[int, State], now: dict[int, State]) -> None:
        self.db.executemany(
            "INSERT INTO earlier VALUES (?, ?, ?)",
            ((i, call, dumps(state.to_plain())) for i, state in before.items()),
        )
        self.db.executemany(
            "INSERT OR REPLACE INTO states VALUES (?, ?, ?, ?, ?)",
            ((i, call, s.status, s.origin, dumps(s.to_plain())) for i, s in now.items()),
        )
        self.db.executemany(
            "DELETE FROM queue WHERE id = ?",
            ((i,) for i, state in before.items() if state.status == "pending" != now[i].status),
        )
        self._count(now.values(), before.values())

    def _count(self, gained: Iterable[State], lost: Iterable[State]) -> None:
        change = Counter(key for state in gained for key in self._tallied(state))
        change.subtract(key for state in lost for key in self._tallied(state))
        self.db.executemany(
            "INSERT INTO tallies VALUES (?, ?, ?) "
            "ON CONFLICT (kind, value) DO UPDATE SET count = count + excluded.count",
            [(kind, dumps(value), count) for (kind, value), count in change.items() if count],
        )

    def _tallied(self, state: State) -> Iterator[tuple[str, Any]]:
        goal = self.settings.goals[0]
        if state.status != "open":
            yield "status", state.status
        if state.audit and state.outcomes:
            yield "status", "audit"
        if goal.has_classes and goal.name in state.outcomes:
            value = state.outcomes[goal.name]
            yield "class", int(value) if isinstance(value, float) and value.is_integer() else value


def load_state(text: str) -> State:
    return State(**loads(text))
