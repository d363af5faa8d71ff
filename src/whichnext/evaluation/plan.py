"""How long a replay runs, and how often."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from whichnext.arrays import Positions
from whichnext.errors import InputError, check_count

MOST_REPEATS = 10_000
EACH_CLASS = "each-class"


@dataclass(frozen=True)
class Plan:
    start: int  # shared first labels; with 0 every learner opens for itself
    batches: tuple[int, ...]  # the last size repeats
    budget: int  # labels in all, the start included
    repeats: int

    @classmethod
    def of(
        cls, searching: bool, rows: float, start: Any, batch: Any, budget: Any, repeats: Any
    ) -> Plan:
        """Fill in what is None. A search goes one at a time; a model learns in about 20 steps."""
        if start is not None and start != 0:
            start = check_count("start", start)
        if budget is None:
            budget = min(50 if searching else 200, max(rows // 2, min(rows, 10)))
            budget = budget if start is None or start < budget else start + budget
        budget = int(min(check_count("budget", budget), rows))
        if start is None:
            start = min(5 if searching else 10, max(budget // 4, 1))
        if start >= budget:
            raise InputError(
                f"The start of {start} labels leaves nothing to choose out of {budget}. "
                "Lower the start, or raise the budget if there are rows for it."
            )
        if batch is None:
            batch = 1 if searching else max(budget // 20, 1)
        if check_count("repeats", repeats) > MOST_REPEATS:
            raise InputError(f"repeats can be {MOST_REPEATS:,} at most, not {repeats:,}.")
        sizes = batch if isinstance(batch, list | tuple) and batch else [batch]
        return cls(int(start), tuple(check_count("batch", n) for n in sizes), budget, int(repeats))

    @property
    def labels(self) -> Positions:
        """The counts at which quality is measured."""
        listed = np.cumsum([self.start, *self.batches])
        counts = np.append(listed[:-1], np.arange(listed[-1], self.budget, self.batches[-1]))
        return np.append(counts[(counts > 0) & (counts < self.budget)], self.budget)

    def __str__(self) -> str:
        opening = f"a shared random start of {self.start}, then " if self.start else ""
        sizes = " to ".join(map(str, sorted({min(self.batches), max(self.batches)})))
        repeats = f"{self.repeats} repeat{'s' * (self.repeats > 1)}"
        return f"{repeats} of {self.budget} labels: {opening}{sizes} at a time"
