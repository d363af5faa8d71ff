"""One call's events as they are put together, checked by a ledger of only the rows it touches."""

import os
from pathlib import Path
from typing import Any, cast

from whichnext import answers
from whichnext.arrays import Positions
from whichnext.candidates.source import Source
from whichnext.errors import InputError
from whichnext.features.containers import Plain, plain_length
from whichnext.history import Event
from whichnext.ledger import Ledger
from whichnext.study.file import states
from whichnext.study.file.log import Log
from whichnext.study.rows.excerpt import Excerpt
from whichnext.study.rows.layout import Layout


class Entry:
    def __init__(self, log: Log) -> None:
        self.log = log
        self.events: list[Event] = []
        self.before: dict[int, states.State] = {}
        settings = log.settings
        self.ledger = Ledger(settings.goals, cast(Source, _Checker(log)), settings.record)
        self.ledger.journal = self.events.extend

    def recall(self, ids: Any) -> list[int]:
        """Check ids, and let the ledger know where they stand."""
        listed: list[int] = answers.read_ids(ids, len(self.ledger.source)).tolist()
        new = self.log.states(i for i in listed if i not in self.before)
        self.before |= new
        states.recall(self.ledger.history, new)
        return listed

    def tell(self, ids: Any, outcomes: Any, inputs: Any = None, noise: Any = None) -> None:
        self.ledger.tell(self.recall(ids), outcomes, inputs, noise)

    def mark(self, verb: str, ids: Any) -> None:
        """Fail, hold, cancel, skip or retract."""
        getattr(self.ledger, verb)(self.recall(ids))

    def store(self, author: str, action: str) -> None:
        if self.events:
            self.log.append(self.events, author, action)
        self.events.clear()


class _Checker:
    """As much of a source as a ledger uses. It tries each row out, so that all of them replay."""

    def __init__(self, log: Log) -> None:
        self._log, self._count = log, len(log)

    def __len__(self) -> int:
        return self._count

    def plain(self, rows: Any, ids: Positions | None = None) -> Plain:
        listed = [] if ids is None else ids.tolist()
        excerpt = Excerpt(self._log, listed, self._log.states(listed))
        plain = excerpt.source.plain(rows, None if ids is None else excerpt.places(ids))
        if plain_length(plain):
            excerpt.source.append(plain)
        settings = self._log.settings
        for name in Layout(settings).named("image"):  # a missing one would stop every later ask
            encoding = settings.encoding_beside(self._log.path)
            for cell in filter(None, plain["columns"][name]):
                if not os.path.isfile(Path(encoding.folder, cell)):  # noqa: PTH113
                    raise InputError(f"There is no image {cell!r:.80} in {encoding.folder}.")
        return plain

    def append(self, rows: Plain) -> None:
        self._count += plain_length(rows)

    def replace(self, ids: Positions, rows: Plain | None) -> None:
        """The log keeps each row's inputs."""
