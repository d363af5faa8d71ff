"""What the learner needs of a pool or a space."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from whichnext.arrays import Features, Positions, Scores
from whichnext.candidates.rows import Rows
from whichnext.features.containers import Plain
from whichnext.features.domain import Domain


@dataclass(frozen=True)
class Wanted:
    """What an ask needs of the candidates."""

    n: int
    closed: Positions  # the ids that are answered, pending, failed or skipped; sorted
    fixed: Mapping[str, Any]
    price_limit: float
    promising: Positions  # the best so far, around which a space looks more closely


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

    def offer(self, wanted: Wanted, rng: np.random.Generator) -> Rows:
        """Candidates for a batch: open, distinct, affordable and with the fixed values."""

    def costs(self, ids: Positions) -> Scores | None:
        """The price of each of these ids; None if there are no prices."""

    def claim(self, offer: Rows, positions: Positions) -> tuple[Positions, Plain | None]:
        """Ids for the chosen positions, and the rows to append if those ids are new."""
