"""The half of a study that needs no model: answers in, and the record out."""

from __future__ import annotations

import getpass
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from whichnext.errors import InputError
from whichnext.goals import Goal
from whichnext.study.changes import undoing
from whichnext.study.file.database import Database, is_study
from whichnext.study.file.log import Log, loads
from whichnext.study.file.settings import Settings
from whichnext.study.rows.progress import Progress

if TYPE_CHECKING:
    import polars as pl

    from whichnext.arrays import Positions
    from whichnext.study.changes.entry import Entry
    from whichnext.study.changes.told import Told
    from whichnext.study.rows.layout import Layout
    from whichnext.study.rows.view import View
    from whichnext.tables.options import Reading
    from whichnext.tables.reader import Source

UNDOABLE = ("tell", "add", "fail", "hold", "cancel", "skip", "retract", "ask")


def default_author() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # a container's user may have no name
        return "unknown"


class Book:
    """Each call is on the disk when it returns, or has changed nothing."""

    def __init__(self, path: str | Path, by: str | None = None) -> None:
        self._database = Database(path)
        self.path = self._database.path
        self.by = by or default_author()

    @contextmanager
    def reading(self) -> Iterator[Log]:
        with self._database.transaction() as db:
            yield Log(db)

    @contextmanager
    def writing(self) -> Iterator[Log]:
        with self._database.transaction(write=True) as db:
            yield Log(db)

    @contextmanager
    def entering(self, action: str) -> Iterator[Entry]:
        """Several answers and changes that are stored, and undone, as one call."""
        from whichnext.study.changes.entry import Entry

        with self.writing() as log:
            entry = Entry(log)
            yield entry
            entry.store(self.by, action)

    @property
    def settings(self) -> Settings:
        with self.reading() as log:
            return log.settings

    @property
    def goals(self) -> tuple[Goal, ...]:
        return self.settings.goals

    @property
    def size(self) -> int:
        """How many ids exist."""
        with self.reading() as log:
            return len(log)

    def tell(self, ids: Any, outcomes: Any, inputs: Any = None, noise: Any = None) -> None:
        """As `Learner.tell`."""
        with self.entering("tell") as entry:
            entry.tell(ids, outcomes, inputs, noise)

    def add(self, rows: Any, outcomes: Any = None, noise: Any = None) -> Positions:
        """As `Learner.add`."""
        with self.entering("add") as entry:
            return entry.ledger.add(rows, outcomes, noise)

    def tell_sheet(self, file: Source, reading: Reading | None = None, name: str = "") -> Told:
        """Take a filled-in sheet of ids, whole or not at all. A line told before is passed over."""
        return self._enter_sheet("tell", file, reading, name)

    def add_sheet(self, file: Source, reading: Reading | None = None, name: str = "") -> Told:
        """Append a file's rows: new candidates, and results where the goal is filled in."""
        return self._enter_sheet("add", file, reading, name)

    def _enter_sheet(self, action: str, file: Source, reading: Reading | None, name: str) -> Told:
        from whichnext.study.changes import telling

        table = telling.read_sheet(self.layout, file, reading, name)
        with self.entering(action) as entry:
            columns = telling.keep_columns(entry.log, self.by, table)
            told = telling.tell_sheet(entry, table, adding=action == "add")
        return replace(told, new_columns=columns)

    def tell_cells(self, cells: Mapping[int, Mapping[str, Any]]) -> Told:
        """Answers, inputs really used and notes as people type them: text by id and column."""
        from whichnext.study.changes.telling import tell_cells

        with self.entering("tell") as entry:
            return tell_cells(entry, cells)

    def fail(self, ids: Any) -> None:
        """These runs failed, which teaches the search where not to go."""
        self.mark("fail", ids)

    def hold(self, ids: Any) -> None:
        """These rows are running though never asked for."""
        self.mark("hold", ids)

    def cancel(self, ids: Any) -> None:
        """These pending rows will not be answered now. They may be offered again."""
        self.mark("cancel", ids)

    def skip(self, ids: Any) -> None:
        """Never offer these rows."""
        self.mark("skip", ids)

    def retract(self, ids: Any) -> None:
        """Withdraw the answer, failure or skip of these rows. The history still shows it."""
        self.mark("retract", ids)

    def mark(self, verb: str, ids: Any) -> None:
        with self.entering(verb) as entry:
            entry.mark(verb, ids)

    def undo(self) -> tuple[str, list[int]]:
        """Reverse this author's last call that still stands. Gives its verb and its ids."""
        with self.writing() as log:
            return undoing.undo(log, self.by, UNDOABLE)

    def asked_by(self, action: str) -> list[int]:
        """The ids that calls with this action asked for, oldest first."""
        query = "SELECT body FROM events JOIN calls USING (call) WHERE kind = 'ask' AND action = ?"
        with self.reading() as log:
            bodies = log.column(f"{query} ORDER BY seq", action)
        return list(dict.fromkeys(i for body in bodies for i in loads(body)["ids"]))

    @property
    def layout(self) -> Layout:
        from whichnext.study.rows.layout import Layout

        return Layout(self.settings)

    def progress(self) -> Progress:
        """How far the study has come. It reads no rows and fits nothing."""
        with self.reading() as log:
            return Progress.of(log)

    def view(self, ids: Iterable[int] | None = None) -> View:
        from whichnext.study.rows.view import View

        with self.reading() as log:
            return View(log, ids)

    def name_of(self, i: int) -> str:
        """The study's id for a row, and the user's own name for it."""
        view = self.view([i])
        own = [view.cells[name][0] for name in view.layout.named("id")[:1]]
        return f"id {i}" + "".join(f" ({cell})" for cell in own if cell is not None)

    def table(self, details: bool = False) -> pl.DataFrame:
        """The user's rows and columns with the answers filled in. `details` adds who and when."""
        view = self.view()
        return (view.detailed() if details else view.cells).filter(view.real())

    def journal(self) -> pl.DataFrame:
        """The history, with a line for each row of each event."""
        from whichnext.study.rows.journal import journal

        with self.reading() as log:
            return journal(log)

    def target(self, path: str | Path) -> Path:
        """A path to write to, refused if it is a study."""
        if is_study(path):
            raise InputError(f"{path} is a study, and is never replaced. Choose a new name.")
        return Path(path)

    def export_target(self, path: str | Path) -> Path:
        """`target`, refused too if it holds an answer that the study has never had."""
        from whichnext.study.changes.replacing import check_export_target

        path = self.target(path)
        with self.reading() as log:
            check_export_target(log, path)
        return path
