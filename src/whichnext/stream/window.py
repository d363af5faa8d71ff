"""The rows that a stream keeps: the latest labelled ones, and those that await a label."""

import itertools
from collections import Counter, OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np

from whichnext.arrays import Positions
from whichnext.features.containers import Table, joined
from whichnext.goals import Goal

SPARED = 5  # rows of each class, or best rows, that outlast the window


class Window:
    """The latest `size` labelled rows."""

    def __init__(self, size: int, goal: Goal) -> None:
        self.size, self._goal = size, goal
        self.labels: dict[int, Any] = {}  # by id, oldest first
        self._parts: list[Table] = []

    def extend(self, ids: list[int], rows: Table, labels: Sequence[Any]) -> None:
        self.labels.update(zip(ids, labels, strict=True))
        self._parts.append(rows)

    def rows(self, ids: list[int]) -> Table:
        places = {i: place for place, i in enumerate(self.labels)}
        return joined(self._parts)[np.array([places[i] for i in ids])]

    def trimmed(self, size: int | None = None) -> tuple[Positions, Table, list[Any]]:
        """Drops the rows that have aged out, and gives the ids, rows and labels of the rest."""
        labels, table = list(self.labels.values()), joined(self._parts)
        if (extra := len(labels) - (size or self.size)) > 0:
            spared = self._spared(labels, extra)
            for i in np.delete(list(itertools.islice(self.labels, extra)), spared).tolist():
                del self.labels[i]
            table = table[np.concatenate([spared, np.arange(extra, len(labels))])]
            labels = list(self.labels.values())
        self._parts = [table]
        return np.fromiter(self.labels, np.intp), table, labels

    def cut(self, since: int) -> None:
        if since in self.labels:
            self.trimmed(len(self.labels) - list(self.labels).index(since))

    def _spared(self, labels: list[Any], aged: int) -> Positions:
        """Those of the first `aged` rows that stay: of a rare class, or the results to beat."""
        goal = self._goal
        if goal.has_classes:
            counts, places = Counter(labels[aged:]), []
            rare = {label for label in set(labels[:aged]) if counts[label] < SPARED}
            for place in reversed(range(aged if rare else 0)):
                if counts[labels[place]] < SPARED:
                    counts[labels[place]] += 1
                    places.append(place)
            return np.array(places[::-1], dtype=np.intp)
        values = np.array(labels)
        merit = -np.abs(values - goal.target) if goal.kind == "match" else goal.sign * values
        best = np.argsort(-merit)[: SPARED * goal.optimises]
        return np.sort(best[best < aged])


class Waiting:
    """Bought rows by id, until their labels come. Past `most`, the oldest are given up."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.places: OrderedDict[int, tuple[Table, int]] = OrderedDict()
        self.checks: set[int] = set()  # those whose labels are to test the model

    def extend(self, ids: list[int], rows: Table) -> None:
        for place, i in enumerate(ids):
            self.places[i] = rows, place
        for _ in range(len(self.places) - self.most):
            self.checks.discard(self.places.popitem(last=False)[0])

    def take(self, ids: list[int]) -> Table:
        self.checks.difference_update(ids)
        parts = []
        for _, run in itertools.groupby(map(self.places.pop, ids), lambda held: id(held[0])):
            tables, places = zip(*run, strict=True)
            parts.append(tables[0][np.array(places)])
        return joined(parts)
