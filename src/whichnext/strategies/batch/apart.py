"""Keeps the rows of a batch from being as good as copies of each other, or of pending rows."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from whichnext.arrays import Array, Features, Positions, Scorer, squared_distances, stack
from whichnext.models.scaling import Standard
from whichnext.strategies.context import Context

# Shares of the typical distance between candidates: to the model, and in the inputs as given.
NEAR_COPY, SAME_INPUTS = 0.005, 1e-4
BLOCK = 256


class Apart:
    """The rows taken so far, beginning with the pending ones."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._taken = [context.pending] if context.pending.shape[0] else []

    def take(self, order: Positions, n: int) -> Positions:
        """Take the first n places in `order`. Near-copies come last, if there is nothing else."""
        candidates = self._context.candidates
        kept = np.zeros(len(order), dtype=bool)
        if n > 1 or self._taken:
            size = min(BLOCK, 16 * n)
            for start in range(0, len(order), size):
                rows = candidates[order[start : start + size]]
                if len(fresh := self._fresh(rows)[: n - kept.sum()]):
                    kept[start + fresh] = True
                    self._taken.append(candidates[order[start + fresh]])
                if kept.sum() == n:
                    return np.flatnonzero(kept)
        places = np.argsort(~kept, kind="stable")[:n]
        self._taken.append(candidates[order[places]])
        return places

    def _fresh(self, rows: Features) -> Positions:
        free: Any = np.ones(rows.shape[0], dtype=bool)
        if self._taken:
            self._taken = [stack(self._taken)]
            free = ~self._near(rows, self._taken[0]).any(axis=1)
        near = self._near(rows, rows)
        for i in range(len(free)):
            if free[i]:
                free[i + 1 :] &= ~near[i, i + 1 :]
        return np.flatnonzero(free)

    def _near(self, A: Features, B: Features) -> Array:
        return np.any([squared_distances(f(A), f(B)) <= reach for f, reach in self._views], axis=0)

    @cached_property
    def _views(self) -> list[tuple[Callable[[Features], Features], float]]:
        """A model that reads ranks pulls near rows apart, so the inputs are compared as well."""
        context = self._context
        shares: list[tuple[Callable[[Features], Features], float]] = [(context.embed, NEAR_COPY)]
        if context.domain.encode is None:
            shares.append((Standard.of(context.domain), SAME_INPUTS))
        return [(view, share**2 * _typical(context, view)) for view, share in shares]


def repulsion(context: Context) -> Scorer:
    """A weight that falls to 0 at pending rows. A conditioned model needs it only very close by."""
    pending = context.embed(context.pending)
    share = NEAR_COPY**2 if context.can_condition else 1 / (16 + 2 * pending.shape[0])
    reach = max(_typical(context, context.embed), 1e-12) * share
    return lambda X: -np.expm1(-squared_distances(context.embed(X), pending).min(axis=1) / reach)


def _typical(context: Context, view: Callable[[Features], Features]) -> float:
    """The median squared distance between candidates."""
    count = len(context.candidates)
    Z = view(context.candidates[np.arange(0, count, -(-count // 64))])
    return float(np.median(squared_distances(Z, Z)))
