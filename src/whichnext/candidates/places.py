"""Where each id's row is kept: among the user's own rows, or among the extra ones after them."""

from typing import Any

import numpy as np

from whichnext.arrays import Positions
from whichnext.features.containers import joined


class Places:
    """An added row, and the inputs that were really used in place of a row's own, are extra."""

    def __init__(self, given: int) -> None:
        self.given, self._end = given, given
        self._added: list[int] = []
        self._changed: dict[int, int] = {}

    def __len__(self) -> int:
        """How many ids exist."""
        return self.given + len(self._added)

    def add(self, count: int) -> None:
        self._added.extend(self._next(count))

    def change(self, ids: Positions) -> None:
        self._changed.update(zip(map(int, ids), self._next(len(ids)), strict=True))

    def restore(self, ids: Positions) -> bool:
        """Whether any of them had been changed."""
        return bool([self._changed.pop(int(i)) for i in ids if i in self._changed])

    def of(self, ids: Positions) -> Positions:
        places = np.array(ids, dtype=np.intp)
        if self._added:
            added = places >= self.given
            places[added] = np.asarray(self._added)[places[added] - self.given]
        for at in np.flatnonzero(np.isin(ids, list(self._changed))) if self._changed else ():
            places[at] = self._changed[int(ids[at])]
        return places

    def are_own(self, ids: Positions) -> bool:
        return bool((self.of(ids) < self.given).all())

    def gather(self, own: Any, extra: Any, ids: Positions) -> Any:
        """These ids' rows, from the two parts in any one form."""
        places = self.of(ids)
        beyond = places >= self.given
        if not beyond.any():
            return own[places]
        both = joined([own[places[~beyond]], extra[places[beyond] - self.given]])
        return both[np.argsort(np.argsort(beyond, kind="stable"))]

    def _next(self, count: int) -> range:
        self._end += count
        return range(self._end - count, self._end)
