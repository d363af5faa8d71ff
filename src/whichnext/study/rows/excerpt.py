"""A few of a study's rows as a source of their own, at a cost that the rest do not add to."""

import json
from functools import cached_property, lru_cache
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
        self._settings, self._given, self._states = log.settings, log.given, states
        self._own = blocks.fetch(log, "candidates", self.ids)
        self.is_space = log.settings.space is not None

    @cached_property
    def source(self) -> Any:
        source = self._as_suggested()
        if used := {i: state.used for i, state in self._states.items() if state.used}:
            source.replace(self.places(list(used)), joined(list(used.values())))
        return source

    def places(self, ids: Any) -> Positions:
        return np.searchsorted(self.ids, ids)

    def table(self, as_suggested: bool = False) -> Table:
        """With the inputs that were really used, or as they were before any was changed."""
        is_same = not as_suggested or not any(state.used for state in self._states.values())
        return (self.source if is_same else self._as_suggested()).table(np.arange(len(self.ids)))

    def _as_suggested(self) -> Any:
        settings = self._settings
        if self.is_space:
            source = space_of(settings).as_source()
        else:
            costs = settings.costs if isinstance(settings.costs, str) else None
            source = Pool(self._own(), Encoding(**settings.encoding), costs)
        later = self.ids[self.ids >= self._given].tolist()
        if added := [self._states[i].added or {} for i in later]:
            source.append(joined(added))
        return source
