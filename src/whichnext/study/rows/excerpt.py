"""A few of a study's rows as a source of their own, at a cost that the rest do not add to."""

from __future__ import annotations

import json
from functools import lru_cache
from typing import Any

import numpy as np

from whichnext.arrays import Positions
from whichnext.candidates.pool import Pool
from whichnext.features.containers import Table
from whichnext.features.encoding import Encoding
from whichnext.study.file import blocks
from whichnext.study.file.log import Log
from whichnext.study.file.settings import Settings
from whichnext.study.file.states import State, joined


@lru_cache(maxsize=4)
def _space(text: str) -> Any:
    from whichnext.candidates.space import Space

    return Space.from_plain(json.loads(text))


def space_of(settings: Settings) -> Any:
    return None if settings.space is None else _space(json.dumps(settings.space))


class Excerpt:
    """The rows `ids`, in ascending order. `states` holds those of them that events have named."""

    def __init__(self, log: Log, ids: Any, states: dict[int, State]) -> None:
        self.ids = np.sort(np.asarray(ids, dtype=np.intp))
        settings = log.settings
        self.source: Any
        self.is_space = settings.space is not None
        if self.is_space:
            self.source = space_of(settings).as_source()
        else:
            costs = settings.costs if isinstance(settings.costs, str) else None
            own = blocks.load(log, "candidates", self.ids)
            self.source = Pool(own, Encoding(**settings.encoding), costs)
        if added := [states[i].added or {} for i in self.ids[self.ids >= log.given].tolist()]:
            self.source.append(joined(added))
        self.suggested: Table = self.table()  # before any inputs were changed
        if used := {i: state.used for i, state in states.items() if state.used}:
            self.source.replace(self.places(list(used)), joined(list(used.values())))

    def places(self, ids: Any) -> Positions:
        return np.searchsorted(self.ids, ids)

    def table(self) -> Table:
        return self.source.table(np.arange(len(self.ids)))
