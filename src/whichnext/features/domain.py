"""What a model may know of the inputs before any answer: their layout, range and spread."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from whichnext.arrays import Array, Features, Packed, dense, divided, is_sparse, take
from whichnext.seeds import generator

SAMPLE_ROWS = 5000


@dataclass(frozen=True)
class Group:
    """The feature columns that one of the user's columns became.

    A "number" has one column, a "category" one for each level, and "missing" flags a number's
    empty cells. The columns of "words" (TF-IDF, or a user's sparse matrix) and of an "embedding"
    share a unit, so they are never scaled one by one.
    """

    name: str
    kind: Literal["number", "missing", "category", "words", "embedding"]
    start: int
    stop: int

    @property
    def columns(self) -> slice:
        return slice(self.start, self.stop)


@dataclass(frozen=True)
class Domain:
    """Models scale by the pool or the bounds, since measured rows may not yet vary in a column."""

    groups: tuple[Group, ...]
    # Both are called on first use: a pass over a large pool is wasted on a model that needs none.
    find_range: Callable[[], tuple[Array, Array]]
    draw_sample: Callable[[], Features]
    is_space: bool = False
    # Only where a model is given the user's raw rows: turns them into this domain's features.
    encode: Callable[[Any], Features] | None = None

    @classmethod
    def of(cls, X: Features) -> Domain:
        """The domain of a bare matrix, for a model fitted outside a learner."""
        return cls(
            matrix_groups(X),
            lambda: column_range(X),
            lambda: take(X, sample_positions(X.shape[0])),
        )

    @property
    def width(self) -> int:
        return self.groups[-1].stop

    @cached_property
    def sample(self) -> Features:
        """Up to SAMPLE_ROWS encoded rows, labelled or not, spread as the candidates are."""
        return self.draw_sample()

    @cached_property
    def scaling(self) -> tuple[Array, Array]:
        """(low, span) for each column: 0 and 1 except for numbers that vary."""
        low, high = self.find_range()
        numbers = self.mask("number")
        return np.where(numbers, low, 0.0), np.where(numbers & (high > low), high - low, 1.0)

    def mask(self, *kinds: str) -> Array:
        """Which feature columns are of these kinds."""
        sizes = [group.stop - group.start for group in self.groups]
        return np.repeat([group.kind in kinds for group in self.groups], sizes)

    def unit(self, X: Features) -> Features:
        """X free of the user's units: numbers span 0..1. Sparse rows are scaled but not shifted."""
        low, span = self.scaling
        if self.encode is not None:
            X = self.encode(X)
        return divided(X, span) if is_sparse(X) else (X - low) / span


def matrix_groups(X: Features) -> tuple[Group, ...]:
    if is_sparse(X):
        return (Group("features", "words", 0, X.shape[1]),)
    return tuple(Group(f"x{i}", "number", i, i + 1) for i in range(X.shape[1]))


def column_range(X: Features) -> tuple[Array, Array]:
    X = X.cells if isinstance(X, Packed) else X
    return dense(X.min(axis=0)).ravel().astype(float), dense(X.max(axis=0)).ravel().astype(float)


def sample_positions(count: int) -> Array:
    """Which of `count` rows stand for them all. It depends on the count alone."""
    if count <= SAMPLE_ROWS:
        return np.arange(count)
    return np.sort(generator(0, "sample").choice(count, SAMPLE_ROWS, replace=False))
