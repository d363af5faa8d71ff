"""A study at which several people label, one row at a time, while the model keeps up."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from whichnext.errors import InputError, WhichnextError
from whichnext.study.changes import undoing
from whichnext.study.changes.entry import Entry
from whichnext.study.changes.sheet_lines import known_class
from whichnext.study.file.log import Log
from whichnext.study.rows.view import View
from whichnext.study.serving import queue
from whichnext.study.serving.supply import Supply
from whichnext.study.serving.worker import Worker
from whichnext.study.study import Study
from whichnext.tables import limits


class Desk:
    """A `session` is one person at one screen. Each method gives what to show them next."""

    def __init__(self, path: Path, worker: Worker) -> None:
        self._study = Study(path)
        with self._study.reading() as log:
            self._supply = Supply(worker, queue.released(log))
        self._sessions: set[str] = set()

    def next(self, session: str, by: str, wanted: int | None = None) -> dict[str, Any]:
        """The row that they hold, or a new one; or the one `wanted`, to label or correct."""
        with self._study.writing() as log:
            i = None if wanted is None else queue.claim(log, wanted, session, by)
            return self._show(log, session, by, i)

    def label(self, session: str, by: str, i: int, value: Any) -> dict[str, Any]:
        """None skips the row. Sending an answer twice stores it once."""
        with self._study.writing() as log:
            entry, goal = Entry(log), log.settings.goals[0]
            state = entry.before[entry.recall([i])[0]]
            if value is None and state.status != "skipped":
                entry.mark("retract", [i] * (state.status in ("answered", "failed")))
                entry.mark("skip", [i])
            elif value is not None:
                value = _class(log, value) if goal.has_classes else value
                if state.outcomes.get(goal.name) != value:
                    entry.tell([i], {goal.name: [value]})
            entry.store(by, "skip" if value is None else "tell")
            self._supply.took(session)
            return self._show(log, session, by)

    def undo(self, session: str, by: str) -> dict[str, Any]:
        """Take back their last label or skip, and show that row again."""
        with self._study.writing() as log:
            _, ids = undoing.undo(log, by, ("tell", "skip"))
            if len(ids) > 1:
                raise InputError(f"Your last change was to {len(ids)} rows. Undo it under Batch.")
            if log.states(ids)[ids[0]].status == "pending":
                return self._show(log, session, by, queue.lease(log, ids[0], session))
            return self._show(log, session, by, queue.claim(log, ids[0], session, by))

    def leave(self, session: str) -> None:
        with self._study.writing() as log:
            queue.let_go(log, [session])

    def close(self) -> None:
        """Give back the rows that were asked for ahead. Failing that, the next start uses them."""
        with suppress(WhichnextError):
            if self._sessions:
                with self._study.writing() as log:
                    queue.let_go(log, self._sessions)
                    queue.release(log)

    def _show(self, log: Log, session: str, by: str, i: int | None = None) -> dict[str, Any]:
        supply = self._supply
        self._sessions.add(session)
        i = queue.take(log, session) if i is None else i
        i = queue.take_first(log, supply.spares, session, by) if i is None else i
        if at_random := i is None and supply.is_late:
            i = queue.take_first(log, queue.at_random(log), session, by)
        counts = log.counts()
        is_over = supply.exhausted or not (counts["open"] or log.settings.space)
        if counts["open"] or log.settings.space:
            supply.top_up(queue.ready(log))
        return {
            "item": None if i is None else View(log, [i]).items()[0],
            "state": "ready" if i is not None else "done" if is_over else "busy",
            "at_random": at_random and i is not None,
            "refitting": supply.busy,
            "problem": supply.problem,
            "counts": counts,
            "classes": list(log.classes().items()),
        }


def _class(log: Log, value: Any) -> Any:
    classes = log.classes()
    value = known_class(value, classes)
    limits.check("The study", "classes", len({*classes, value}), limits.CLASSES, "Join some.")
    return value
