"""A learner that keeps up with the file, and whose asks are written to it."""

from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any

from whichnext.asking import Batch
from whichnext.history import Event
from whichnext.learner import Learner
from whichnext.study.file.database import Database, StorageError
from whichnext.study.file.log import Log, loads
from whichnext.study.file.states import OWN_KINDS
from whichnext.study.learning.replay import Replay, catch_up, read_only

ATTEMPTS = 100
PATIENT_ATTEMPTS = 3  # after these, a slow ask no longer yields to a stream of quick ones
Also = Callable[[Log, list[int]], None]  # gets the ids in the ask's transaction, and may veto it


@dataclass(frozen=True)
class Request:
    ask: Callable[[Learner], Batch]
    action: str
    # Plain data on each pick, to keep in the history. It is called before the file is locked.
    explain: Callable[[Learner, list[Event]], list[Any]] | None = None
    also: Also | None = None


class _Overtaken(Exception):
    """While this ask was being worked out, another writer did something that it depends on."""


class Follower:
    def __init__(self, database: Database, objects: dict[str, Any]) -> None:
        self._database, self._objects = database, objects
        self._learner: Learner | None = None
        self._mark = (0, "")  # the last call that the learner has seen

    def learner(self) -> Learner:
        """Up to date. The file is held only while it is read, never during a replay or a fit."""
        learner, self._learner = self._learner, None  # an interrupted replay must not be kept
        with self._database.transaction() as db:
            log = Log(db)
            news = None if learner is None else self._news(log)
            replay = Replay(log) if news is None else None
            self._mark, settings = log.mark(), log.settings
        if replay is not None:
            learner = replay.learner(self._objects)
        assert learner is not None
        if news:
            catch_up(learner, settings, news)
        self._learner = learner
        return learner

    def ask(self, request: Request, author: str) -> Batch:
        """Work the batch out with no lock held, then store it unless it has been overtaken."""
        for attempt in range(ATTEMPTS):
            with suppress(_Overtaken):
                return self._attempt(request, author, attempt < PATIENT_ATTEMPTS)
        raise StorageError("Other writers kept taking the rows that were chosen. Ask again.")

    def _attempt(self, request: Request, author: str, patient: bool) -> Batch:
        learner = self.learner()
        logs: list[Log] = []

        def journal(events: list[Event]) -> None:
            if request.explain is not None:
                events[-1]["about"] = request.explain(learner, events)
            log = Log(stack.enter_context(self._database.transaction(write=True)))
            news = self._news(log)
            if news is None or _clash(events, news, patient or learner.budget is not None):
                raise _Overtaken
            if late := [i for event in news if "outcomes" in event for i in event["ids"]]:
                events[-1]["late"] = late
            self._learner = None  # from here until the commit it is ahead of the file
            catch_up(learner, log.settings, news)
            log.append(events, author, request.action)
            self._mark = log.mark()
            logs.append(log)

        # The transaction ends after the learner has taken the events on, so they do replay.
        learner.journal = journal
        try:
            with ExitStack() as stack:
                batch = request.ask(learner)
                if request.also is not None:
                    request.also(logs[0], batch.ids.tolist())
        finally:
            learner.journal = read_only
        self._learner = learner
        return batch

    def _news(self, log: Log) -> list[Event] | None:
        """The events that the learner lacks, or None if it has to be made afresh."""
        call = self._mark[0]
        if log.mark(call) != self._mark:  # the file was replaced by another copy
            return None
        rows = log.db.execute("SELECT call, body FROM events ORDER BY seq DESC")
        events = []
        for at, body in rows:
            if at <= call:
                break
            events.append(loads(body))
        rows.close()
        if any(event["kind"] == "settings" for event in events):
            return None
        return [event for event in reversed(events) if event["kind"] not in OWN_KINDS]


def _clash(own: list[Event], news: list[Event], patient: bool) -> bool:
    """Another ask moves the strategy on, and may have taken these rows or rows much like them."""
    taken = {i for event in own for i in event["ids"]}
    return any((patient and e["kind"] == "ask") or taken.intersection(e["ids"]) for e in news)
