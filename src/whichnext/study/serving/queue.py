"""Rows that have been asked for ahead of the labellers, and who is looking at which.

The queue is in the study's file, so no two people are given one row, through whichever server.
"""

import random
import time
from collections.abc import Iterable

from whichnext.errors import InputError
from whichnext.study import picks
from whichnext.study.changes.entry import Entry
from whichnext.study.file.log import Log
from whichnext.study.learning import untried
from whichnext.study.study import Study

LEASE_SECONDS = 30 * 60  # an open page renews it
ACTION = "queue"


def refill(study: Study, n: int) -> list[int]:
    """Ask for n more rows and queue them. Gives spares, for when those run out."""
    picks.suggest(study, n, action=ACTION, also=_enqueue)
    settings = study.settings  # spares would override a strategy that the user has named
    return [] if settings.space or settings.strategy else untried.spares(study.learner())


def audit(study: Study, n: int) -> int:
    """Queue n rows drawn at random. Gives how many there were."""
    return len(picks.suggest(study, n, audit=True, action=ACTION, also=_enqueue))


def _enqueue(log: Log, ids: list[int]) -> None:
    log.db.executemany("INSERT INTO queue (id) VALUES (?)", zip(ids))


def ready(log: Log) -> int:
    """How many queued rows nobody holds."""
    return log.one("SELECT count(*) FROM queue WHERE until < ?", time.time())


def take(log: Log, holder: str) -> int | None:
    """The row that this person holds, or else the oldest that nobody does."""
    i = log.one("SELECT id FROM queue WHERE holder = ?", holder)
    if i is None:
        i = log.one("SELECT id FROM queue WHERE until < ? ORDER BY place", time.time())
    return None if i is None else lease(log, i, holder)


def take_first(log: Log, ids: Iterable[int], holder: str, author: str) -> int | None:
    """The first of these rows that is open. A budget is spent only on rows that were asked for."""
    if log.settings.budget is not None or log.settings.space is not None:
        return None
    i = next((i for i in ids if log.states([i])[i].status == "open"), None)
    return None if i is None else claim(log, i, holder, author)


def at_random(log: Log) -> list[int]:
    return random.sample(range(len(log)), min(len(log), 50))


def released(log: Log) -> list[int]:
    """The rows that a server last gave back."""
    last = "SELECT max(call) FROM calls WHERE author = ? AND action = 'release'"
    return log.column(f"SELECT id FROM earlier WHERE call = ({last})", ACTION)


def claim(log: Log, i: int, holder: str, author: str) -> int:
    """A row that the person has picked, if it is free."""
    entry = Entry(log)
    status = entry.before[entry.recall([i])[0]].status
    if status == "open":
        entry.mark("hold", [i])
        entry.store(author, ACTION)
    elif status == "pending" and not log.one(
        "SELECT 1 FROM queue WHERE id = ? AND (holder = ? OR until < ?)", i, holder, time.time()
    ):
        raise InputError("Someone else is working on that row.")
    return lease(log, i, holder) if status in ("open", "pending") else i


def lease(log: Log, i: int, holder: str) -> int:
    """Give a pending row to a person, who lets go of any other."""
    let_go(log, [holder])
    log.db.execute(
        "INSERT INTO queue (id, holder, until) VALUES (?1, ?2, ?3) "
        "ON CONFLICT (id) DO UPDATE SET holder = ?2, until = ?3",
        (i, holder, time.time() + LEASE_SECONDS),
    )
    return i


def let_go(log: Log, holders: Iterable[str]) -> None:
    log.db.executemany("UPDATE queue SET holder = NULL, until = 0 WHERE holder = ?", zip(holders))


def release(log: Log) -> None:
    """Give back the rows that nobody holds. Those of an audit stay, or it would not be random."""
    free = log.states(log.column("SELECT id FROM queue WHERE until < ?", time.time()))
    entry = Entry(log)
    entry.mark("cancel", [i for i, state in free.items() if not state.audit])
    entry.store(ACTION, "release")
