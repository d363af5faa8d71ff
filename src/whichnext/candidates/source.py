"""What the learner needs of a pool or a space."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from whichnext.arrays import Features, Positions, Scores
from whichnext.candidates.rows import Rows
from whichnext.features.containers import Plain
from whichnext.features.domain import Domain


class Source(Protocol):
    """Rows by id. It knows nothing of answers; the learner replays its history into it."""

    def __len__(self) -> int:
        """How many ids exist."""

    @property
    def domain(self) -> Domain: ...

    def encode(self, rows: Any) -> Features:
        """Features of a user's rows, with columns matched by name."""

    def features(self, ids: Positions) -> Features: ...

    def rows(self, ids: Positions) -> Any:
        """The rows as the user knows them."""

    def plain(self, rows: Any, ids: Positions | None = None) -> Plain:
        """A user's rows, checked, as plain data. Columns left out come from the rows `ids`."""

    def append(self, rows: Plain) -> None:
        """Give these rows the next ids."""

    def replace(self, ids: Positions, rows: Plain | None) -> None:
        """Record the inputs that were really used; None restores the original ones."""

    def offer(
        self,
        closed: Positions,
        n: int,
        rng: np.random.Generator,
        fixed: Mapping[str, Any],
        promising: Positions,
        price_limit: float,
    ) -> Rows:
        """Candidates for a batch of n: allowed, distinct, affordable, with the `fixed` values.

        `closed` are the ids that are answered, pending, failed or skipped. `promising` are the
        best so far, best first, around which a space looks more closely.
        """

    def costs(self, ids: Positions) -> Scores | None:
        """The price of each of these ids; None if there are no prices."""

    def claim(self, offer: Rows, positions: Positions) -> tuple[Positions, Plain | None]:
        """Ids for the chosen positions, and the rows to append if those ids are new."""
